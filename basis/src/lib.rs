//! Volterra, Chebyshev and sigmoid-product expansions with readable terms.
