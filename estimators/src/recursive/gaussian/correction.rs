//! Conditioning a Gaussian on a measurement.

use alloc::vec;
use alloc::vec::Vec;

use super::product::Transposed;
use super::simd::{Isa, Padded, Vector};
use super::tiles::{Side, Tiling, tiled};
use super::{Gaussian, Layout, Matrix, Real};
use crate::Error;

/// The update x ← x + K·ν and P ← P − K·S·Kᵀ, with K = C·S⁻¹.
///
/// The components of the measurement are eliminated one by one, which factors S as L·D·Lᵀ and lets a missing
/// component simply be passed over. Each variance is rounded up by a bound on the update's own rounding error, so
/// that cancellation cannot make P indefinite however precise the measurement.
#[derive(Clone, Debug)]
pub(crate) struct Correction {
    /// Cᵀ, the covariance of measurement with state. The caller sets it, and `apply` consumes it.
    pub cross: Matrix,
    /// D⁻¹, with 0 for a missing component.
    precisions: Vec<Real>,
    /// D⁻¹·L⁻¹·ν.
    weights: Vec<Real>,
    /// The present row of S.
    multipliers: Padded,
    /// D, with NaN for a missing component.
    pub pivots: Vec<Real>,
    /// The rows of S, as the elimination leaves them.
    reduced: Matrix,
    /// −D⁻¹·L⁻¹·Cᵀ.
    scaled: Matrix,
}

impl Correction {
    pub fn new(layout: Layout, states: usize, measurements: usize) -> Self {
        Self {
            cross: Matrix::zeros(layout, measurements, states),
            precisions: vec![0.0; measurements],
            weights: vec![0.0; measurements],
            multipliers: Padded::zeros(measurements),
            pivots: vec![0.0; measurements],
            reduced: Matrix::zeros(layout, measurements, measurements),
            scaled: Matrix::zeros(layout, measurements, states),
        }
    }

    /// Sets `posterior`, given ν, with NaN for a missing component, its covariance S, and the part `noise` of S
    /// that is R. Returns νᵀS⁻¹ν, which is +∞ if ν is too large to use.
    pub fn apply(
        &mut self,
        prior: &Gaussian,
        innovation: &Gaussian,
        noise: &Matrix,
        posterior: &mut Gaussian,
    ) -> Result<Real, Error> {
        tiled!(noise.layout, [noise.rows, prior.covariance.rows], any second, |tiling, sides| {
            self.apply_with((tiling, sides), prior, innovation, noise, posterior)
        })
    }

    #[inline(always)]
    fn apply_with<const N: usize, I: Isa<N>>(
        &mut self,
        (tiling, [measurements, states]): (Tiling<N, I>, [Side; 2]),
        prior: &Gaussian,
        innovation: &Gaussian,
        noise: &Matrix,
        posterior: &mut Gaussian,
    ) -> Result<Real, Error> {
        let (isa, size) = (tiling.isa, measurements.len);
        let s = tiling.read_as(&innovation.covariance, measurements, measurements);
        let noise = tiling.read_as(noise, measurements, measurements);
        let mut reduced = tiling.write_as(&mut self.reduced, measurements, measurements);
        let mut cross = tiling.write_as(&mut self.cross, measurements, states);
        let mut scaled = tiling.write_as(&mut self.scaled, measurements, states);
        let rounding = Real::EPSILON * (2.0 + 0.25 * (prior.covariance.rows + s.rows) as Real);
        let (given, pivots) = (&innovation.mean[..size], &mut self.pivots[..size]);
        let (precisions, weights) = (&mut self.precisions[..size], &mut self.weights[..size]);

        reduced.copy_upper(&s);
        let (mut exact, mut pivot) = (false, s.get(0, 0));
        for j in 0..size {
            let mut precision = 0.0;
            pivots[j] = Real::NAN;
            if !given[j].is_nan() {
                let (margin, noiseless) = (rounding * s.get(j, j), noise.get(j, j) == 0.0);
                if pivot + margin <= if noiseless { 8.0 * margin } else { 0.0 } {
                    return Err(Error::Singular { index: j });
                }
                exact |= noiseless;
                (pivots[j], precision) = (pivot + margin, 1.0 / (pivot + margin));
            }
            precisions[j] = precision;
            pivot = reduced.eliminate(j, precision, &mut self.multipliers);
        }

        // Column j of what is left of S, above the diagonal, holds the multiples of the earlier components in this one.
        let reduced = reduced.shared();
        let multiples =
            |j: usize| reduced.panel(reduced.panel_of(j))[..j].iter().map(move |row| row[j % N]);
        let mut nis = 0.0;
        for j in 0..size {
            let given = if given[j].is_nan() { 0.0 } else { given[j] };
            let news = multiples(j)
                .zip(&*weights)
                .fold(given, |news, (multiple, weight)| news - multiple * weight);
            weights[j] = news * precisions[j];
            nis += news * weights[j];
        }
        for (panel, mean) in posterior.mean.blocks_mut()[..cross.panels].iter_mut().enumerate() {
            let (rows, scaled) = (cross.panel_mut(panel), scaled.panel_mut(panel));
            let mut sum = isa.load(&prior.mean.blocks()[panel]);
            for j in 0..size {
                let mut row = isa.load(&rows[j]);
                for (multiple, earlier) in multiples(j).zip(&*scaled) {
                    row = row.add_product(isa.splat(multiple), isa.load(earlier));
                }
                (rows[j], scaled[j]) = (row.block(), (row * isa.splat(-precisions[j])).block());
                sum = sum.add_product(row, isa.splat(weights[j]));
            }
            *mean = sum.block();
        }
        let finite = tiling.write_as(&mut posterior.covariance, states, states).set_symmetric(
            (1.0, &tiling.read_as(&prior.covariance, states, states)),
            &Transposed(cross.shared()),
            &scaled.shared(),
            -rounding,
        );
        if exact {
            clear_known_states(&prior.covariance, &mut posterior.covariance, 8.0 * rounding);
        }
        // `min` turns a NaN into +∞.
        if finite { Ok(nis.min(Real::INFINITY)) } else { Err(Error::Overflow) }
    }
}

/// After a measurement without noise, a variance that is only rounding error is 0, and so are its covariances.
#[cold]
fn clear_known_states(prior: &Matrix, posterior: &mut Matrix, tolerance: Real) {
    for i in 0..prior.rows {
        if posterior.get(i, i) <= tolerance * prior.get(i, i) {
            for j in 0..prior.rows {
                posterior.set(i, j, 0.0);
                posterior.set(j, i, 0.0);
            }
        }
    }
}
