//! Conditioning a Gaussian on a measurement.

use super::cholesky::add_multiples;
use super::product::Transposed;
use super::tiles::{Tiling, tiled};
use super::{Gaussian, Layout, Matrix};
use crate::Error;
use crate::simd::{Isa, Padded, Vector};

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
    /// The present row of S.
    multipliers: Padded,
    /// D, with NaN for a missing component.
    pub pivots: Vec<f64>,
    /// The rows of S, as the elimination leaves them.
    reduced: Matrix,
    /// −D⁻¹·L⁻¹·Cᵀ.
    scaled: Matrix,
}

impl Correction {
    pub fn new(layout: Layout, states: usize, measurements: usize) -> Self {
        Self {
            cross: Matrix::zeros(layout, measurements, states),
            innovation: vec![0.0; measurements],
            multipliers: Padded::zeros(measurements),
            pivots: vec![0.0; measurements],
            reduced: Matrix::zeros(layout, measurements, measurements),
            scaled: Matrix::zeros(layout, measurements, states),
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
        tiled!(noise.layout, noise.rows, |tiling, size| self.apply_with(
            (tiling, size),
            prior,
            innovation,
            noise,
            posterior
        ))
    }

    #[inline(always)]
    fn apply_with<const N: usize, I: Isa<N>>(
        &mut self,
        (tiling, size): (Tiling<N, I>, usize),
        prior: &Gaussian,
        innovation: &Gaussian,
        noise: &Matrix,
        posterior: &mut Gaussian,
    ) -> Result<f64, Error> {
        let (isa, s, noise) = (tiling.isa, tiling.read(&innovation.covariance), tiling.read(noise));
        let (mut reduced, mut cross) = (
            tiling.write(&mut self.reduced).with_rows(size),
            tiling.write(&mut self.cross).with_rows(size),
        );
        let mut scaled = tiling.write(&mut self.scaled).with_rows(size);
        let rounding = f64::EPSILON * (2.0 + 0.25 * (prior.covariance.rows + s.rows) as f64);
        let (mut nis, mut exact, mut next_pivot) = (0.0, false, s.get(0, 0));
        let (given, left) = (&innovation.mean[..size], &mut self.innovation[..size]);
        left.copy_from_slice(given);
        for panel in 0..s.panels {
            for down in 0..=panel {
                reduced.store(down, panel, s.load(down, panel));
            }
        }
        let mean = &mut posterior.mean.blocks_mut()[..cross.panels];
        for (mean, prior) in mean.iter_mut().zip(&prior.mean.blocks()[..cross.panels]) {
            *mean = isa.load(prior).block();
        }
        for (j, (given, saved_pivot)) in given.iter().zip(&mut self.pivots[..size]).enumerate() {
            let (mut innovation, mut precision) = (0.0, 0.0);
            *saved_pivot = f64::NAN;
            if !given.is_nan() {
                let (margin, noiseless) = (rounding * s.get(j, j), noise.get(j, j) == 0.0);
                let pivot = next_pivot + margin;
                if pivot <= if noiseless { 8.0 * margin } else { 0.0 } {
                    return Err(Error::Singular { index: j });
                }
                exact |= noiseless;
                (innovation, precision, *saved_pivot) = (left[j], 1.0 / pivot, pivot);
            }
            next_pivot = reduced.eliminate(j, precision, &mut self.multipliers);
            let weight = innovation * precision;
            nis += innovation * weight;
            for (later, multiplier) in left[j + 1..].iter_mut().zip(&self.multipliers[j + 1..size])
            {
                *later -= multiplier * weight;
            }
            for (panel, mean) in mean.iter_mut().enumerate() {
                let (done, below) = cross.panel_mut(panel).split_at_mut(j + 1);
                let row = isa.load(&done[j]);
                add_multiples(
                    isa,
                    below,
                    &self.multipliers[j + 1..size],
                    row * isa.splat(-precision),
                );
                *scaled.block_mut(j, panel) = (row * isa.splat(-precision)).block();
                *mean = isa.load(mean).add_product(row, isa.splat(weight)).block();
            }
        }
        let finite = tiling.write(&mut posterior.covariance).set_symmetric(
            (1.0, &tiling.read(&prior.covariance)),
            &Transposed(cross.shared()),
            &scaled.shared(),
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
