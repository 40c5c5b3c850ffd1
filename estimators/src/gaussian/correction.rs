//! Conditioning a Gaussian on a measurement.

use super::{Gaussian, Matrix};
use crate::Error;
use crate::simd::{Isa, Quad, vectorized};

/// The update x ← x + K·ν and P ← P − K·S·Kᵀ, with K = C·S⁻¹.
///
/// The components of the measurement are eliminated one by one, which factors S as L·D·Lᵀ and lets a missing
/// component simply be passed over. Each variance is rounded up by a bound on the update's own rounding error, so
/// that cancellation cannot make P indefinite however precise the measurement.
#[derive(Clone, Debug)]
pub(crate) struct Correction {
    /// Cᵀ, the covariance of measurement with state. The caller sets it, and `apply` consumes it.
    pub cross: Matrix,
    /// L⁻¹·ν.
    innovation: Vec<f64>,
    /// D, with NaN for a missing component.
    pub pivots: Vec<f64>,
    /// The rows of S, as the elimination leaves them.
    reduced: Matrix,
    /// −D⁻¹·L⁻¹·Cᵀ.
    scaled: Matrix,
}

impl Correction {
    pub fn new(states: usize, measurements: usize) -> Self {
        Self {
            cross: Matrix::zeros(measurements, states),
            innovation: vec![0.0; measurements],
            pivots: vec![0.0; measurements],
            reduced: Matrix::zeros(measurements, measurements),
            scaled: Matrix::zeros(measurements, states),
        }
    }

    /// Sets `posterior`, given ν, with NaN for a missing component, its covariance S, and the part `noise` of S
    /// that is R. Returns νᵀS⁻¹ν.
    pub fn apply(
        &mut self,
        prior: &Gaussian,
        innovation: &Gaussian,
        noise: &Matrix,
        posterior: &mut Gaussian,
    ) -> Result<f64, Error> {
        vectorized!(|isa| self.apply_with(isa, prior, innovation, noise, posterior))
    }

    #[inline(always)]
    fn apply_with<I: Isa>(
        &mut self,
        isa: I,
        prior: &Gaussian,
        innovation: &Gaussian,
        noise: &Matrix,
        posterior: &mut Gaussian,
    ) -> Result<f64, Error> {
        let (given, s) = (innovation.mean(), &innovation.covariance);
        let (measurements, panels) = (s.rows, prior.mean.len());
        let rounding = f64::EPSILON * (2.0 + 0.25 * (prior.covariance.rows + measurements) as f64);
        let (mut nis, mut exact) = (0.0, false);
        for j in 0..measurements {
            let missing = given[j].is_nan();
            let (mut innovation, mut pivot) = (given[j], s.get(j, j) * (1.0 + rounding));
            // Column j of `reduced` becomes row j of L, once its entries have served as row j of L·D.
            for k in 0..j {
                if self.pivots[k].is_nan() {
                    self.reduced.set(k, j, 0.0);
                    self.reduced.set(j, k, 0.0);
                    continue;
                }
                let mut entry = s.get(j, k);
                for i in 0..k {
                    entry -= self.reduced.get(j, i) * self.reduced.get(i, k);
                }
                let factor = entry * self.reduced.get(k, k);
                self.reduced.set(j, k, entry);
                self.reduced.set(k, j, factor);
                pivot -= factor * entry;
                innovation -= factor * self.innovation[k];
            }
            let mut precision = 0.0;
            if missing {
                (innovation, pivot) = (0.0, f64::NAN);
            } else {
                let noiseless = noise.get(j, j) == 0.0;
                if pivot <= if noiseless { 8.0 * rounding * s.get(j, j) } else { 0.0 } {
                    return Err(Error::Singular { index: j });
                }
                exact |= noiseless;
                precision = 1.0 / pivot;
            }
            (self.innovation[j], self.pivots[j]) = (innovation, pivot);
            self.reduced.set(j, j, precision);
            nis += innovation * innovation * precision;
            for panel in 0..panels {
                let mut row = isa.load(self.cross.block(j, panel));
                for (k, earlier) in self.cross.panel(panel)[..j].iter().enumerate() {
                    row = row.sub_product(isa.splat(self.reduced.get(k, j)), isa.load(earlier));
                }
                *self.cross.block_mut(j, panel) = row.block();
                *self.scaled.block_mut(j, panel) = (row * isa.splat(-precision)).block();
            }
        }
        for (panel, (out, mean)) in posterior.mean.iter_mut().zip(&prior.mean).enumerate() {
            let mut mean = isa.load(mean);
            for (row, &innovation) in self.scaled.panel(panel).iter().zip(&self.innovation) {
                mean = mean.sub_product(isa.load(row), isa.splat(innovation));
            }
            *out = mean.block();
        }
        let finite = posterior.covariance.set_symmetric(
            isa,
            (1.0, &prior.covariance),
            &self.cross,
            &self.scaled,
            -rounding,
        );
        if exact {
            clear_known_states(&prior.covariance, &mut posterior.covariance, 8.0 * rounding);
        }
        if finite && nis.is_finite() { Ok(nis) } else { Err(Error::Overflow) }
    }
}

/// After a measurement without noise, a variance that is only rounding error is 0, and so are its covariances.
#[cold]
fn clear_known_states(prior: &Matrix, posterior: &mut Matrix, tolerance: f64) {
    for i in 0..prior.rows {
        if posterior.get(i, i) <= tolerance * prior.get(i, i) {
            for j in 0..prior.rows {
                posterior.set(i, j, 0.0);
                posterior.set(j, i, 0.0);
            }
        }
    }
}
