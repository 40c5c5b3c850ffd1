//! The unscented transform.

use super::{Gaussian, Matrix};
use crate::simd::{Block, Isa, LANES, Quad, flat, flat_mut, vectorized, zeros};
use crate::{Error, check};

/// The scaled set of 2n + 1 sigma points: the mean, and the mean ± each column of the lower Cholesky factor of s·P.
///
/// ```text
/// s = α²(n + κ)      W₀ = 1 − n/s      W₀ᶜ = W₀ + 1 − α² + β      Wᵢ = Wᵢᶜ = 1/(2s)
/// ```
///
/// A β below −α²κ/n can give a negative variance, so it is raised to that value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SigmaPoints {
    /// The spread α, above 0. The default is 1.
    pub alpha: f64,
    /// The centre's extra weight β in covariances. The default, 2, suits a Gaussian.
    pub beta: f64,
    /// The second spread κ, above −n. The default is 0.
    pub kappa: f64,
}

impl Default for SigmaPoints {
    fn default() -> Self {
        Self { alpha: 1.0, beta: 2.0, kappa: 0.0 }
    }
}

/// Carries a Gaussian through a function by its sigma points.
///
/// All sums are over the offsets dᵢ of the points' images from the centre's. That keeps the digits that a large mean
/// or a small α would cancel, and lets angles wrap. With μ = Σ Wᵢdᵢ, the covariance is Σ Wᵢdᵢdᵢᵀ + (β − α²)μμᵀ.
#[derive(Clone, Debug)]
pub(crate) struct UnscentedMap {
    /// √s.
    spread: f64,
    /// (β − α²), after any repair.
    centre_weight: f64,
    /// Lᵀ.
    root: Matrix,
    /// The points mean + √s·Lⱼ and mean − √s·Lⱼ for each j in turn, a padded row each.
    points: Vec<Block>,
    /// The offsets dᵢ, likewise.
    images: Vec<Block>,
    /// (d₊ − d₋)/(2√s) for each pair, whose product with L is the cross-covariance.
    slopes: Matrix,
    /// The rows dᵢ and then μ, and the same rows times their weights.
    offsets: Matrix,
    weighted: Matrix,
}

impl UnscentedMap {
    pub fn new(
        inputs: usize,
        outputs: usize,
        SigmaPoints { alpha, beta, kappa }: SigmaPoints,
    ) -> Result<Self, Error> {
        let n = inputs as f64;
        check::positive("alpha", alpha)?;
        check::setting("beta", "finite", beta, beta.is_finite())?;
        check::setting(
            "kappa",
            "finite and above minus the number of states",
            kappa,
            kappa.is_finite() && kappa > -n,
        )?;
        let s = alpha * alpha * (n + kappa);
        check::setting(
            "alpha",
            "such that alpha²(n + kappa) neither vanishes nor overflows",
            alpha,
            s.is_normal(),
        )?;
        Ok(Self {
            spread: s.sqrt(),
            // Just inside the limit, where rounding cannot cross it.
            centre_weight: (beta - alpha * alpha).max(-(1.0 - 1e-12) * s / n),
            root: Matrix::zeros(inputs, inputs),
            points: zeros(2 * inputs * inputs.next_multiple_of(LANES)),
            images: zeros(2 * inputs * outputs.next_multiple_of(LANES)),
            slopes: Matrix::zeros(inputs, outputs),
            offsets: Matrix::zeros(2 * inputs + 1, outputs),
            weighted: Matrix::zeros(2 * inputs + 1, outputs),
        })
    }

    /// Sets `out` to the moments of `function` of `input`, plus the weighted noise, and `cross` to the covariance of
    /// output with input. `wrap` reduces a difference of outputs. Returns whether the moments are finite.
    #[inline]
    pub fn carry(
        &mut self,
        input: &Gaussian,
        function: impl Fn(&[f64], &mut [f64]),
        wrap: impl Fn(&mut [f64]),
        noise: (f64, &Matrix),
        out: &mut Gaussian,
        cross: Option<&mut Matrix>,
    ) -> bool {
        self.draw(input);
        let (inputs, outputs) = (self.slopes.rows, self.slopes.columns);
        let centre = out.mean_mut();
        function(input.mean(), centre);
        let points = flat(&self.points).chunks_exact(inputs.next_multiple_of(LANES));
        for (point, image) in
            points.zip(flat_mut(&mut self.images).chunks_exact_mut(outputs.next_multiple_of(LANES)))
        {
            let image = &mut image[..outputs];
            function(&point[..inputs], image);
            image.iter_mut().zip(&*centre).for_each(|(value, centre)| *value -= centre);
            wrap(image);
        }
        self.gather(noise, out, cross)
    }

    fn draw(&mut self, input: &Gaussian) {
        vectorized!(|isa| {
            self.root.set_cholesky(isa, &input.covariance);
            let (spread, panels) = (isa.splat(self.spread), input.mean.len());
            for (j, pair) in self.points.chunks_exact_mut(2 * panels).enumerate() {
                for (panel, mean) in input.mean.iter().enumerate() {
                    let column = isa.load(self.root.block(j, panel));
                    pair[panel] = isa.load(mean).add_product(spread, column).block();
                    pair[panels + panel] = isa.load(mean).sub_product(spread, column).block();
                }
            }
        });
    }

    fn gather(
        &mut self,
        noise: (f64, &Matrix),
        out: &mut Gaussian,
        cross: Option<&mut Matrix>,
    ) -> bool {
        vectorized!(|isa| {
            let (pairs, panels) = (self.slopes.rows, out.mean.len());
            let (weight, slope) =
                (isa.splat(0.5 / (self.spread * self.spread)), isa.splat(0.5 / self.spread));
            for (panel, mean) in out.mean.iter_mut().enumerate() {
                let mut sum = isa.splat(0.0);
                for (j, pair) in self.images.chunks_exact(2 * panels).enumerate() {
                    let (plus, minus) = (isa.load(&pair[panel]), isa.load(&pair[panels + panel]));
                    sum = sum + (plus + minus);
                    *self.slopes.block_mut(j, panel) = ((plus - minus) * slope).block();
                    for (row, offset) in [(2 * j, plus), (2 * j + 1, minus)] {
                        *self.offsets.block_mut(row, panel) = offset.block();
                        *self.weighted.block_mut(row, panel) = (offset * weight).block();
                    }
                }
                let shift = sum * weight;
                *self.offsets.block_mut(2 * pairs, panel) = shift.block();
                *self.weighted.block_mut(2 * pairs, panel) =
                    (shift * isa.splat(self.centre_weight)).block();
                *mean = (isa.load(mean) + shift).block();
            }
            if let Some(cross) = cross {
                cross.set_product(isa, &self.slopes, &self.root);
            }
            out.covariance.set_symmetric(isa, noise, &self.offsets, &self.weighted, 0.0)
        })
    }
}
