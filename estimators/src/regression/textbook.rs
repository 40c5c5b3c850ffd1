//! Recursive least squares as textbooks print it.

use super::{COUNT, INITIAL_VARIANCE, REGRESSORS, Regression, dot, refusal};
use crate::simd::{Cpu, vectorized};
use crate::{Error, check, diagonal};

/// The covariance form of recursive least squares (Ronquillo 2025, eq. 9 to 12), to show how it fails. Use
/// [`Rls`](crate::Rls) for real work.
///
/// ```text
/// e = y − w·x      K = P x / (λ + xᵀP x)      w ← w + K e      P ← (P − K (xᵀP)) / λ
/// ```
///
/// P is never symmetrised, so rounding can make it indefinite, and nothing stops wind-up. Once P has overflowed,
/// every sample is refused. The paper's eq. 11 prints a minus in the gain's denominator.
#[derive(Clone, Debug)]
pub struct TextbookRls {
    forgetting: f64,
    weights: Vec<f64>,
    /// P, row by row.
    covariance: Vec<f64>,
    /// P x.
    column: Vec<f64>,
    /// xᵀP, which differs from P x by rounding.
    row: Vec<f64>,
}

impl TextbookRls {
    /// Starts from w = 0 and P = `initial_variance`·I.
    ///
    /// # Errors
    /// Unless there are 1 to 10,000 regressors, `forgetting` is in (0, 1] and `initial_variance` is positive.
    pub fn new(regressors: usize, forgetting: f64, initial_variance: f64) -> Result<Self, Error> {
        check::size(COUNT, regressors)?;
        check::forgetting(forgetting)?;
        check::positive(INITIAL_VARIANCE, initial_variance)?;
        let covariance = diagonal(&vec![initial_variance; regressors]);
        let zeros = vec![0.0; regressors];
        Ok(Self {
            forgetting,
            covariance,
            weights: zeros.clone(),
            column: zeros.clone(),
            row: zeros,
        })
    }

    /// P, row by row.
    pub fn covariance(&self) -> Vec<f64> {
        self.covariance.clone()
    }

    #[inline(always)]
    fn step(&mut self, x: &[f64], target: f64) -> Option<f64> {
        self.row.fill(0.0);
        for ((p_row, px), x_i) in self.covariance.chunks_exact(x.len()).zip(&mut self.column).zip(x)
        {
            *px = dot(p_row, x);
            for (xp, p) in self.row.iter_mut().zip(p_row) {
                *xp += x_i * p;
            }
        }
        let error = target - dot(&self.weights, x);
        let denominator = self.forgetting + dot(x, &self.column);
        if !(denominator.is_finite() && (error * error / denominator).is_finite()) {
            return None;
        }
        let rows = self.covariance.chunks_exact_mut(x.len());
        for ((p_row, px), weight) in rows.zip(&self.column).zip(&mut self.weights) {
            let gain = px / denominator;
            *weight += gain * error;
            for (p, xp) in p_row.iter_mut().zip(&self.row) {
                *p = (*p - gain * xp) / self.forgetting;
            }
        }
        Some(error)
    }
}

impl Regression for TextbookRls {
    fn update(&mut self, regressors: &[f64], target: f64) -> Result<f64, Error> {
        check::length(REGRESSORS, regressors, self.weights.len())?;
        vectorized!(Cpu::for_size(regressors.len()), |_isa| self.step(regressors, target))
            .ok_or_else(|| refusal(regressors, target))
    }

    fn weights(&self) -> &[f64] {
        &self.weights
    }
}
