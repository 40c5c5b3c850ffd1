//! A covariance through a linear map.

use super::Matrix;
use crate::simd::{Isa, vectorized};

/// A matrix J, and room for its products with a covariance.
#[derive(Clone, Debug)]
pub(crate) struct LinearMap {
    /// Jᵀ.
    transposed: Matrix,
    /// P·Jᵀ.
    product: Matrix,
}

impl LinearMap {
    pub fn new(inputs: usize, outputs: usize) -> Self {
        Self { transposed: Matrix::zeros(inputs, outputs), product: Matrix::zeros(inputs, outputs) }
    }

    /// Takes J, row by row.
    pub fn set(&mut self, jacobian: &[f64]) {
        vectorized!(|isa| self.transposed.set_transposed(isa, jacobian));
    }

    /// Sets `out` to J·P·Jᵀ plus the weighted noise, and `cross` to J·P. Returns whether they are finite.
    pub fn carry(
        &mut self,
        p: &Matrix,
        noise: (f64, &Matrix),
        out: &mut Matrix,
        cross: Option<&mut Matrix>,
    ) -> bool {
        vectorized!(|isa| self.carry_with(isa, p, noise, out, cross))
    }

    #[inline(always)]
    fn carry_with<I: Isa>(
        &mut self,
        isa: I,
        p: &Matrix,
        noise: (f64, &Matrix),
        out: &mut Matrix,
        cross: Option<&mut Matrix>,
    ) -> bool {
        if let Some(cross) = cross {
            cross.set_product(isa, &self.transposed, p);
            self.product.set_transpose(isa, cross);
        } else {
            self.product.set_product(isa, p, &self.transposed);
        }
        out.set_symmetric(isa, noise, &self.transposed, &self.product, 0.0)
    }
}
