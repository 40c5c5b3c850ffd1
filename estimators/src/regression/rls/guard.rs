//! The wind-up guard: a cap on each entry of D. [`evidence`](super::evidence) says when to lift one.

use super::evidence::Windows;
use super::factors::Work;
use crate::simd::{Isa, Padded, Vector};

/// How far D may grow above the lowest level to which data have pushed it.
pub(super) const GROWTH: f64 = 1e3;
/// The cap stays between these, over the regressor's mean square.
const LOWEST_CAP: f64 = 10.0;
pub(super) const HIGHEST_CAP: f64 = 1e10;
/// A square counts as at most this many mean squares, so that one outlier cannot set the scale.
const CLIP: f64 = 100.0;

/// What the guard knows of one regressor, of a block of them or of all.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Watch<T> {
    pub mean_square: T,
    pub count: T,
    /// The lowest level to which data have pushed D; P₀ while the regressor has only been 0.
    pub lowest: T,
    // The evidence, gathered while a cap acts: fading sums of 1, f·e, (f·e)² and f²,
    pub age: T,
    pub products: T,
    pub product_squares: T,
    pub squares: T,
    // and short averages of the last two.
    pub recent_product_square: T,
    pub recent_square: T,
}

/// A [`Watch`] of an expression in each field of another.
macro_rules! each_field {
    ($watch:expr, |$field:ident| $value:expr) => {
        each_field!($watch, |$field| $value; mean_square count lowest age products product_squares squares
            recent_product_square recent_square)
    };
    ($watch:expr, |$field:ident| $value:expr; $($name:ident)*) => {{
        let Watch { $($name),* } = $watch;
        Watch { $($name: { let $field = $name; $value }),* }
    }};
}

impl<T> Watch<T> {
    pub fn fields(&mut self) -> [&mut T; 9] {
        [
            &mut self.mean_square,
            &mut self.count,
            &mut self.lowest,
            &mut self.age,
            &mut self.products,
            &mut self.product_squares,
            &mut self.squares,
            &mut self.recent_product_square,
            &mut self.recent_square,
        ]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Guard {
    watch: Watch<Padded>,
    pub windows: Windows,
}

impl Guard {
    pub fn new(size: usize, forgetting: f64, initial_variance: Option<f64>) -> Self {
        let mut guard = Self { watch: Watch::default(), windows: Windows::new(forgetting) };
        guard.resize(size);
        guard.watch.lowest.fill(initial_variance.unwrap_or(0.0));
        guard
    }

    pub fn resize(&mut self, size: usize) {
        self.watch.fields().into_iter().for_each(|values| values.resize(size));
    }

    /// Lets a regressor's mean square find its level afresh, starting from `square` if it has none.
    pub fn restart(&mut self, index: usize, square: f64) {
        let watch = self.of(index);
        let (mean_square, lowest) = if watch.mean_square > 0.0 {
            (watch.mean_square, watch.lowest)
        } else {
            (square, f64::MAX)
        };
        self.set(index, Watch { mean_square, lowest, count: 0.0, ..watch });
    }

    /// Takes note of a sample, before `diagonal` becomes its shrunk value times `growth`. Returns whether that may
    /// pass a cap.
    #[inline(always)]
    pub fn observe<const N: usize, I: Isa<N>>(
        &mut self,
        isa: I,
        work: &Work<N>,
        diagonal: &[[f64; N]],
        growth: I::Vector,
    ) -> bool {
        let panels = work.x.len();
        let Watch { mean_square, count, lowest, .. } = &mut self.watch;
        let means = &mut mean_square.blocks_mut()[..panels];
        let counts = &mut count.blocks_mut()[..panels];
        let lows = &mut lowest.blocks_mut()[..panels];
        let mut excess = isa.splat(0.0);
        for panel in 0..panels {
            let (x, grown) = (isa.load(&work.x[panel]), isa.load(&work.shrunk[panel]) * growth);
            let (count, mean) =
                (isa.load(&counts[panel]) + isa.splat(1.0), isa.load(&means[panel]));
            let mean = mean
                .add_product((x * x).min(isa.splat(CLIP) * mean) - mean, isa.splat(1.0) / count);
            let lowest = isa
                .load(&diagonal[panel])
                .if_above(grown, grown, isa.splat(f64::MAX))
                .min(isa.load(&lows[panel]));
            (counts[panel], means[panel], lows[panel]) =
                (count.block(), mean.block(), lowest.block());
            let over_highest = isa.splat(-HIGHEST_CAP).add_product(grown, mean);
            excess = excess.max(grown.sub_product(isa.splat(GROWTH), lowest).max(over_highest));
        }
        excess.any_above(isa.splat(0.0))
    }

    /// Takes back the forgetting that has passed a cap. Returns whether the evidence calls for a review.
    #[inline(always)]
    pub fn hold<const N: usize>(
        &mut self,
        isa: impl Isa<N>,
        work: &Work<N>,
        diagonal: &mut [[f64; N]],
        error: f64,
    ) -> bool {
        let (zero, one) = (isa.splat(0.0), isa.splat(1.0));
        let mut review = false;
        for (panel, d) in diagonal[..work.x.len()].iter_mut().enumerate() {
            let watch = each_field!(&mut self.watch, |values| &mut values.blocks_mut()[panel]);
            let (grown, mean) = (isa.load(d), isa.load(watch.mean_square));
            let (usual, unit) = (isa.splat(GROWTH) * isa.load(watch.lowest), one / mean);
            let clamped =
                usual.max(isa.splat(LOWEST_CAP) * unit).min(isa.splat(HIGHEST_CAP) * unit);
            let cap = mean.if_above(zero, clamped, usual);
            if grown.any_above(cap) {
                *d = grown.min(cap.max(isa.load(&work.shrunk[panel]))).block();
                let sample = [isa.load(&work.x[panel]), isa.load(&work.f[panel])];
                review |=
                    watch.gather(isa, self.windows, grown.if_above(cap, one, zero), sample, error);
            }
        }
        review
    }

    /// What the guard knows of one regressor.
    pub fn of(&self, index: usize) -> Watch<f64> {
        each_field!(&self.watch, |values| values[index])
    }

    pub fn set(&mut self, index: usize, mut one: Watch<f64>) {
        for (values, value) in self.watch.fields().into_iter().zip(one.fields()) {
            values[index] = *value;
        }
    }
}
