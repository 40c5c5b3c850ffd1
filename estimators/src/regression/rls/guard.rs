//! The wind-up guard: a cap on each entry of D. [`evidence`](super::evidence) says when to lift one.

use super::evidence::Windows;
use super::factors::Work;
use crate::simd::{Block, Isa, LANES, Quad};

/// How far D may grow above the lowest level to which data have pushed it.
pub(super) const GROWTH: f64 = 1e3;
/// The cap stays between these, over the regressor's mean square.
const LOWEST_CAP: f64 = 10.0;
pub(super) const HIGHEST_CAP: f64 = 1e10;
/// A square counts as at most this many mean squares, so that one outlier cannot set the scale.
const CLIP: f64 = 100.0;

/// What the guard knows of four regressors, or of one.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Watch<T = Block> {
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
    watches: Vec<Watch>,
    pub windows: Windows,
}

impl Guard {
    pub fn new(size: usize, forgetting: f64, initial_variance: Option<f64>) -> Self {
        let watch =
            Watch { lowest: Block([initial_variance.unwrap_or(0.0); LANES]), ..Watch::default() };
        Self { watches: vec![watch; size.div_ceil(LANES)], windows: Windows::new(forgetting) }
    }

    pub fn resize(&mut self, size: usize) {
        self.watches.resize(size.div_ceil(LANES), Watch::default());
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
    pub fn observe<I: Isa>(
        &mut self,
        isa: I,
        work: &[Work],
        diagonal: &[Block],
        growth: I::Quad,
    ) -> bool {
        let (watches, mut excess) = (&mut self.watches[..work.len()], isa.splat(0.0));
        for ((watch, work), old) in watches.iter_mut().zip(work).zip(diagonal) {
            let (x, grown) = (isa.load(&work.x), isa.load(&work.shrunk) * growth);
            let (count, mean) =
                (isa.load(&watch.count) + isa.splat(1.0), isa.load(&watch.mean_square));
            let mean = mean
                .add_product((x * x).min(isa.splat(CLIP) * mean) - mean, isa.splat(1.0) / count);
            let lowest = isa
                .load(old)
                .if_above(grown, grown, isa.splat(f64::MAX))
                .min(isa.load(&watch.lowest));
            (watch.count, watch.mean_square, watch.lowest) =
                (count.block(), mean.block(), lowest.block());
            let over_highest = isa.splat(-HIGHEST_CAP).add_product(grown, mean);
            excess = excess.max(grown.sub_product(isa.splat(GROWTH), lowest).max(over_highest));
        }
        excess.any_above(isa.splat(0.0))
    }

    /// Takes back the forgetting that has passed a cap. Returns whether the evidence calls for a review.
    #[inline(always)]
    pub fn hold<I: Isa>(
        &mut self,
        isa: I,
        work: &[Work],
        diagonal: &mut [Block],
        error: f64,
    ) -> bool {
        let (zero, one) = (isa.splat(0.0), isa.splat(1.0));
        let mut review = false;
        for ((watch, work), d) in self.watches.iter_mut().zip(work).zip(diagonal) {
            let (grown, mean) = (isa.load(d), isa.load(&watch.mean_square));
            let (usual, unit) = (isa.splat(GROWTH) * isa.load(&watch.lowest), one / mean);
            let clamped =
                usual.max(isa.splat(LOWEST_CAP) * unit).min(isa.splat(HIGHEST_CAP) * unit);
            let cap = mean.if_above(zero, clamped, usual);
            if grown.any_above(cap) {
                *d = grown.min(cap.max(isa.load(&work.shrunk))).block();
                review |=
                    watch.gather(isa, self.windows, grown.if_above(cap, one, zero), work, error);
            }
        }
        review
    }

    /// What the guard knows of one regressor.
    pub fn of(&self, index: usize) -> Watch<f64> {
        let (mut one, mut four) = (Watch::default(), self.watches[index / LANES]);
        one.fields()
            .into_iter()
            .zip(four.fields())
            .for_each(|(value, block)| *value = block.0[index % LANES]);
        one
    }

    pub fn set(&mut self, index: usize, mut one: Watch<f64>) {
        let four = &mut self.watches[index / LANES];
        one.fields()
            .into_iter()
            .zip(four.fields())
            .for_each(|(value, block)| block.0[index % LANES] = *value);
    }
}
