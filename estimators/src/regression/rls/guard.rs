//! The wind-up guard: a cap on each entry of D, lifted when the errors show that it holds back real learning.

use super::factors::{Factors, Projection};
use crate::simd::{Block, Isa, LANES, Quad, flat, flat_mut};

/// How far D may grow above the lowest level to which data have pushed it.
const GROWTH: f64 = 1e3;
/// The cap stays between these, over the regressor's mean square.
const LOWEST_CAP: f64 = 10.0;
const HIGHEST_CAP: f64 = 1e10;
/// A square counts as at most this many mean squares, so that one outlier cannot set the scale.
const CLIP: f64 = 100.0;
/// The squared t statistic that lifts a cap. White noise passes it about once in 10⁸ independent tries.
const SIGNIFICANT: f64 = 33.0;
/// An f² below this fraction of x² is what rounding leaves of exactly collinear regressors.
const ROUNDING: f64 = 1e-16;
/// Keeps the sums of squares finite.
const HUGE: f64 = 1e140;

/// What the guard knows of four regressors, or of one.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Watch<T = Block> {
    pub mean_square: T,
    pub count: T,
    /// The lowest level to which data have pushed D.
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

#[cfg(feature = "serde")]
impl<T> Watch<T> {
    pub fn fields(&mut self) -> [&mut T; 9] {
        let Self {
            mean_square,
            count,
            lowest,
            age,
            products,
            product_squares,
            squares,
            recent_product_square,
            recent_square,
        } = self;
        [
            mean_square,
            count,
            lowest,
            age,
            products,
            product_squares,
            squares,
            recent_product_square,
            recent_square,
        ]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Guard {
    pub watches: Vec<Watch>,
    /// The cap for a regressor that has only been 0.
    unseen_cap: f64,
    /// The time scale of the evidence, in samples: the learner's memory, but enough for a test.
    memory: f64,
    /// The fading of the sums, and the gain of the short averages.
    fading: f64,
    recency: f64,
}

impl Guard {
    pub fn new(size: usize, forgetting: f64, initial_variance: Option<f64>) -> Self {
        let memory = (1.0 / (1.0 - forgetting)).max(100.0);
        Self {
            watches: vec![
                Watch { lowest: Block([f64::MAX; LANES]), ..Watch::default() };
                size.div_ceil(LANES)
            ],
            unseen_cap: GROWTH * initial_variance.unwrap_or(0.0),
            memory,
            fading: 1.0 - 0.05 / memory,
            recency: 4.0 / memory,
        }
    }

    /// Lets a regressor's mean square find its level afresh, starting from `square` if it has none.
    pub fn restart(&mut self, index: usize, square: f64) {
        let (watch, lane) = (&mut self.watches[index / LANES], index % LANES);
        if watch.mean_square.0[lane] == 0.0 {
            watch.mean_square.0[lane] = square;
        }
        watch.count.0[lane] = 0.0;
    }

    /// Sets four entries of D to `grown`, their value after forgetting, as far as their caps allow.
    /// Returns whether the evidence calls for a [`review`](Self::review).
    #[inline(always)]
    pub fn forget<I: Isa>(
        &mut self,
        isa: I,
        panel: usize,
        [square, error, grown]: [I::Quad; 3],
        projection: &Projection,
        diagonal: &mut Block,
    ) -> bool {
        let (zero, one) = (isa.splat(0.0), isa.splat(1.0));
        let watch = &mut self.watches[panel];
        let (count, mean, lowest) =
            (isa.load(&watch.count) + one, isa.load(&watch.mean_square), isa.load(&watch.lowest));
        let mean = mean + (square.min(isa.splat(CLIP) * mean) - mean) / count;
        let lowest = isa.load(diagonal).if_above(grown, lowest.min(grown), lowest);
        (watch.count, watch.mean_square, watch.lowest) =
            (count.block(), mean.block(), lowest.block());
        *diagonal = grown.block();

        let unit = one / mean;
        let cap = (isa.splat(GROWTH) * lowest)
            .max(isa.splat(LOWEST_CAP) * unit)
            .min(isa.splat(HIGHEST_CAP) * unit);
        let cap = mean.if_above(zero, cap, isa.splat(self.unseen_cap));
        if !grown.any_above(cap) {
            return false;
        }
        *diagonal = grown.min(cap.max(isa.load(&projection.shrunk))).block();

        let f = isa.load(&projection.f);
        let f = (f * f).if_above(isa.splat(ROUNDING) * square, f, zero);
        let product = (f * error).min(isa.splat(HUGE)).max(isa.splat(-HUGE));
        let (product_square, f_square) = (product * product, (f * f).min(isa.splat(HUGE * HUGE)));
        let (recent, recent_square) =
            (isa.load(&watch.recent_product_square), isa.load(&watch.recent_square));
        let recent = recent.add_product(isa.splat(self.recency), product_square - recent);
        watch.recent_product_square = recent.block();
        watch.recent_square =
            recent_square.add_product(isa.splat(self.recency), f_square - recent_square).block();

        // Sums from a time of much larger signals would drown all that follows, so they are dropped.
        let (age, product_squares) = (isa.load(&watch.age), isa.load(&watch.product_squares));
        let fading =
            product_squares.if_above(isa.splat(100.0) * recent * age, zero, isa.splat(self.fading));
        let products = product.add_product(fading, isa.load(&watch.products));
        let product_squares = product_square.add_product(fading, product_squares);
        watch.age = one.add_product(fading, age).block();
        watch.squares = f_square.add_product(fading, isa.load(&watch.squares)).block();
        (watch.products, watch.product_squares) = (products.block(), product_squares.block());
        grown
            .if_above(cap, products * products, zero)
            .any_above(isa.splat(SIGNIFICANT) * product_squares)
    }

    /// Lifts the cap of each direction in which the errors have a lasting and believable correlation with f.
    #[cold]
    pub fn review(&mut self, factors: &mut Factors, weights: &[f64], peaks: &[Block]) {
        let mean_squares = self.watches.iter().flat_map(|watch| watch.mean_square.0);
        let signal: f64 =
            weights.iter().zip(mean_squares).map(|(weight, mean)| weight * weight * mean).sum();
        for (index, d) in flat_mut(&mut factors.diagonal)[..weights.len()].iter_mut().enumerate() {
            let (watch, lane) = (&mut self.watches[index / LANES], index % LANES);
            let (age, products, squares) =
                (watch.age.0[lane], watch.products.0[lane], watch.squares.0[lane]);
            let significant = products * products > SIGNIFICANT * watch.product_squares.0[lane];
            // At a set point f and e both die away as λᵏ, which correlates them but shows nothing.
            let lasting =
                age >= 2.0 * self.memory && watch.recent_square.0[lane] * age >= 0.5 * squares;
            if !(significant && lasting) {
                continue;
            }
            // Offsets and drift correlate too, but only by an absurd change of weight that explains a small error.
            let (change, mean_square) = ((products / squares).powi(2), watch.mean_square.0[lane]);
            let scale_is_an_outlier = flat(peaks)[index] > 0.5 * mean_square * watch.count.0[lane];
            let believable =
                change * mean_square <= 100.0 * signal || change * squares / age >= 0.1 * signal;
            // The variance that would have made the change unsurprising.
            let level = SIGNIFICANT / squares;
            if (believable || scale_is_an_outlier) && level < HUGE * HUGE {
                *d = d.max(level);
                watch.lowest.0[lane] = *d;
                watch.mean_square.0[lane] = mean_square.min(HIGHEST_CAP / (GROWTH * *d));
            }
            for sum in [
                &mut watch.age,
                &mut watch.products,
                &mut watch.product_squares,
                &mut watch.squares,
            ] {
                sum.0[lane] = 0.0;
            }
        }
    }
}
