//! Black-box minimisation in a box, through ask and tell.
