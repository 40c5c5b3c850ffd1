//! Conditioning a Gaussian on a measurement.

use super::{Gaussian, Matrix};
use crate::Error;
use crate::simd::{Block, Isa, LANES, Quad, flat, vectorized, zeros};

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
    innovation: Vec<Block>,
    /// D⁻¹·L⁻¹·ν.
    weights: Vec<f64>,
    /// The present column of L.
    factors: Vec<Block>,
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
            innovation: zeros(measurements),
            weights: vec![0.0; measurements],
            factors: zeros(measurements),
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
        let rounding = f64::EPSILON * (2.0 + 0.25 * (prior.covariance.rows + s.rows) as f64);
        let (mut nis, mut exact) = (0.0, false);
        self.reduced.copy_from(s);
        for (copy, block) in self.innovation.iter_mut().zip(&innovation.mean) {
            *copy = isa.load(block).block();
        }
        for (j, (given, saved_pivot)) in given.iter().zip(&mut self.pivots).enumerate() {
            let (mut innovation, mut precision) = (0.0, 0.0);
            *saved_pivot = f64::NAN;
            if !given.is_nan() {
                let (margin, noiseless) = (rounding * s.get(j, j), noise.get(j, j) == 0.0);
                let pivot = self.reduced.get(j, j) + margin;
                if pivot <= if noiseless { 8.0 * margin } else { 0.0 } {
                    return Err(Error::Singular { index: j });
                }
                exact |= noiseless;
                (innovation, precision, *saved_pivot) =
                    (flat(&self.innovation)[j], 1.0 / pivot, pivot);
            }
            self.weights[j] = innovation * precision;
            nis += innovation * self.weights[j];
            for panel in j / LANES..s.panels() {
                let factors = isa.load(self.reduced.block(j, panel)) * isa.splat(precision);
                self.factors[panel] = factors.block();
                self.innovation[panel] = isa
                    .load(&self.innovation[panel])
                    .sub_product(factors, isa.splat(innovation))
                    .block();
            }
            let factors = &flat(&self.factors)[j + 1..s.rows];
            for panel in j / LANES..s.panels() {
                eliminate(isa, &mut self.reduced.panel_mut(panel)[j..], factors);
            }
            for panel in 0..prior.mean.len() {
                let row = eliminate(isa, &mut self.cross.panel_mut(panel)[j..], factors);
                *self.scaled.block_mut(j, panel) = (row * isa.splat(-precision)).block();
            }
        }
        for (panel, (out, mean)) in posterior.mean.iter_mut().zip(&prior.mean).enumerate() {
            let mut mean = isa.load(mean);
            for (row, &weight) in self.cross.panel(panel).iter().zip(&self.weights) {
                mean = mean.add_product(isa.load(row), isa.splat(weight));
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

/// Takes multiples of the first row, which it returns, from the others.
#[inline(always)]
fn eliminate<I: Isa>(isa: I, rows: &mut [Block], factors: &[f64]) -> I::Quad {
    let first = isa.load(&rows[0]);
    for (row, &factor) in rows[1..].iter_mut().zip(factors) {
        *row = isa.load(row).sub_product(isa.splat(factor), first).block();
    }
    first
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
