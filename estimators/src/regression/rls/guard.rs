//! The wind-up guard.

use crate::simd::{Block, Isa, LANES, Quad};

/// How far D may grow above the lowest level to which data have pushed it.
const GROWTH: f64 = 1e3;
/// The cap stays between these, over the regressor's mean square.
const LOWEST_CAP: f64 = 10.0;
const HIGHEST_CAP: f64 = 1e10;
/// A square counts as at most this many mean squares, so that one outlier cannot set the scale.
const CLIP: f64 = 100.0;
/// A square below this is taken as 0, since its reciprocal would soon overflow.
pub(super) const NEGLIGIBLE: f64 = 1e-200;

/// What the guard remembers of four regressors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Levels {
    mean_square: Block,
    count: Block,
    lowest: Block,
}

impl Default for Levels {
    fn default() -> Self {
        Self {
            mean_square: Block::default(),
            count: Block::default(),
            lowest: Block([f64::MAX; LANES]),
        }
    }
}

impl Levels {
    /// D after forgetting, for a sample `x` that took it from `old` to `shrunk`.
    #[inline(always)]
    pub fn forget<I: Isa>(
        &mut self,
        isa: I,
        x: I::Quad,
        [old, shrunk, grown]: [I::Quad; 3],
        unseen_cap: f64,
    ) -> I::Quad {
        let (zero, one) = (isa.splat(0.0), isa.splat(1.0));
        let (square, mean) = (x * x, isa.load(&self.mean_square));
        let count = mean.if_above(zero, isa.load(&self.count) + one, one);
        let first = square.if_above(isa.splat(NEGLIGIBLE), square, zero);
        let mean =
            mean.if_above(zero, mean + (square.min(isa.splat(CLIP) * mean) - mean) / count, first);
        let lowest = isa.load(&self.lowest);
        let lowest = old.if_above(grown, lowest.min(grown), lowest);
        *self = Self { mean_square: mean.block(), count: count.block(), lowest: lowest.block() };
        let unit = one / mean;
        let cap = (isa.splat(GROWTH) * lowest)
            .max(isa.splat(LOWEST_CAP) * unit)
            .min(isa.splat(HIGHEST_CAP) * unit);
        grown.min(shrunk.max(mean.if_above(zero, cap, isa.splat(GROWTH * unseen_cap))))
    }
}
