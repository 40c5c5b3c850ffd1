//! The wind-up guard: a cap on each entry of D, lifted when the errors show that it holds back real learning.

use super::factors::{Factors, Work};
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
/// The squared t statistic that makes a direction a suspect, once another has shown a change.
const SUGGESTIVE: f64 = 9.0;
/// Directions whose caps fall short by factors within this ratio are let go together.
const ALIKE: f64 = 10.0;
/// Evidence counts once it spans this many memories.
const MATURE: f64 = 1.5;
/// It is dropped once its mean square is this many times the recent one.
const STALE: f64 = 10.0;
/// An f² below this fraction of x² is what rounding leaves of exactly collinear regressors.
const ROUNDING: f64 = 1e-16;
/// An f² above this multiple of x² comes from other regressors, and says nothing of this one.
const BORROWED: f64 = 100.0;
/// Keeps the sums of squares finite.
const HUGE: f64 = 1e140;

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
    watches: Vec<Watch>,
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
                Watch {
                    lowest: Block([initial_variance.unwrap_or(0.0); LANES]),
                    ..Watch::default()
                };
                size.div_ceil(LANES)
            ],
            memory,
            fading: 1.0 - 0.05 / memory,
            recency: 4.0 / memory,
        }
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

    /// Sets four entries of D to `grown`, their value after forgetting, as far as their caps allow.
    /// Returns whether the evidence calls for a [`review`](Self::review).
    #[inline(always)]
    pub fn forget<I: Isa>(
        &mut self,
        isa: I,
        panel: usize,
        [square, error, grown]: [I::Quad; 3],
        work: &Work,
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

        let usual_cap = isa.splat(GROWTH) * lowest;
        if !(grown - usual_cap)
            .max(isa.splat(-HIGHEST_CAP).add_product(grown, mean))
            .any_above(zero)
        {
            return false;
        }
        let unit = one / mean;
        let cap = mean.if_above(
            zero,
            usual_cap.max(isa.splat(LOWEST_CAP) * unit).min(isa.splat(HIGHEST_CAP) * unit),
            usual_cap,
        );
        if !grown.any_above(cap) {
            return false;
        }
        *diagonal = grown.min(cap.max(isa.load(&work.shrunk))).block();

        let held = grown.if_above(cap, one, zero);
        let f = isa.load(&work.f) * held;
        let f = (f * f).if_above(isa.splat(BORROWED) * square, zero, f);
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
            product_squares.if_above(isa.splat(STALE) * recent * age, zero, isa.splat(self.fading));
        let products = product.add_product(fading, isa.load(&watch.products));
        let product_squares = product_square.add_product(fading, product_squares);
        let age = held.add_product(fading, age);
        watch.age = age.block();
        watch.squares = f_square.add_product(fading, isa.load(&watch.squares)).block();
        (watch.products, watch.product_squares) = (products.block(), product_squares.block());
        let evidence =
            age.if_above(isa.splat(MATURE * self.memory), held * products * products, zero);
        evidence.any_above(isa.splat(SIGNIFICANT) * product_squares)
    }

    /// Lifts caps if the errors have a lasting and believable correlation with some f.
    ///
    /// A change in one weight also shows, faintly, in directions that are truly idle. So the cap that lifts is the
    /// one that need rise least, and with it go those of the directions that are about as well excited.
    #[cold]
    pub fn review(&mut self, factors: &mut Factors, weights: &[f64], peaks: &[Block]) {
        let diagonal = &mut flat_mut(&mut factors.diagonal)[..weights.len()];
        let signal: f64 =
            weights.iter().enumerate().map(|(j, w)| w * w * self.of(j).mean_square).sum();
        let (mut changed, mut least) = (false, f64::INFINITY);
        for (j, d) in diagonal.iter().enumerate() {
            let watch = self.of(j);
            if watch.age > MATURE * self.memory && watch.shows(SIGNIFICANT) {
                if !(watch.lasts() && watch.is_believable(signal, flat(peaks)[j])) {
                    self.set(j, watch.without_evidence());
                    continue;
                }
                changed = true;
            }
            if watch.shows(SUGGESTIVE) && watch.lasts() {
                least = least.min(watch.shortfall(*d));
            }
        }
        if !changed {
            return;
        }
        for (j, d) in diagonal.iter_mut().enumerate() {
            let mut watch = self.of(j);
            // The D at which a significant change would have been no surprise.
            let (level, shortfall) = (SIGNIFICANT / watch.squares, watch.shortfall(*d));
            if watch.age > SUGGESTIVE && shortfall <= ALIKE * least && level < HUGE * HUGE {
                *d = d.max(level * (least / shortfall).min(1.0));
                watch.lowest = *d;
                watch.mean_square = watch.mean_square.min(HIGHEST_CAP / (GROWTH * *d));
            }
            self.set(j, watch.without_evidence());
        }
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

impl Watch<f64> {
    /// Whether f and e correlate with a squared t statistic above `threshold`.
    fn shows(&self, threshold: f64) -> bool {
        self.products * self.products > threshold * self.product_squares
    }

    /// At a set point f and e both die away as λᵏ, which correlates them but shows nothing.
    fn lasts(&self) -> bool {
        self.recent_square * self.age >= 0.5 * self.squares
    }

    /// Offsets and drift correlate too, but only through an absurd change of weight that explains a small error.
    /// `signal` is the mean square of the model's terms, and `peak` the regressor's largest square.
    fn is_believable(&self, signal: f64, peak: f64) -> bool {
        let change = (self.products / self.squares).powi(2);
        let scale_is_an_outlier = peak > 0.5 * self.mean_square * self.count;
        change * self.mean_square <= 100.0 * signal
            || change * self.squares / self.age >= 0.1 * signal
            || scale_is_an_outlier
    }

    /// The samples that learning takes with this D.
    fn shortfall(&self, d: f64) -> f64 {
        self.age / (self.squares * d)
    }

    fn without_evidence(self) -> Self {
        Self { age: 0.0, products: 0.0, product_squares: 0.0, squares: 0.0, ..self }
    }
}
