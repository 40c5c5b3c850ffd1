//! The algebra that every Kalman filter here shares: carry a Gaussian through a function, then condition on it.

mod cholesky;
mod correction;
mod linear;
mod matrix;
mod sigma;

pub(crate) use correction::Correction;
pub(crate) use linear::LinearMap;
pub(crate) use matrix::Matrix;
pub use sigma::SigmaPoints;
pub(crate) use sigma::UnscentedMap;

use crate::simd::{Block, flat, flat_mut, zeros};

#[derive(Clone, Debug)]
pub(crate) struct Gaussian {
    mean: Vec<Block>,
    pub covariance: Matrix,
}

impl Gaussian {
    pub fn zeros(size: usize) -> Self {
        Self { mean: zeros(size), covariance: Matrix::zeros(size, size) }
    }

    #[inline]
    pub fn mean(&self) -> &[f64] {
        &flat(&self.mean)[..self.covariance.rows]
    }

    #[inline]
    pub fn mean_mut(&mut self) -> &mut [f64] {
        &mut flat_mut(&mut self.mean)[..self.covariance.rows]
    }
}
