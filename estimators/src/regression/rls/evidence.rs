//! Telling a quiet plant that has changed from an idle one.
//!
//! The regressors look alike in both. But while a cap holds back the learning of a change, the errors e correlate
//! with that direction's decorrelated regressor f, and noise does not.

use super::guard::{GROWTH, Guard, HIGHEST_CAP, Watch};
use crate::simd::{Isa, Vector};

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

/// The time scales of the evidence.
#[derive(Clone, Copy, Debug)]
pub(super) struct Windows {
    /// The learner's memory in samples, but enough for a test.
    memory: f64,
    /// The sums fade over 20 memories,
    fading: f64,
    /// and the short averages over a quarter of one.
    recency: f64,
}

impl Windows {
    pub fn new(forgetting: f64) -> Self {
        let memory = (1.0 / (1.0 - forgetting)).max(100.0);
        Self { memory, fading: 1.0 - 0.05 / memory, recency: 4.0 / memory }
    }
}

impl<const N: usize> Watch<&mut [f64; N]> {
    /// Adds a sample to the evidence in the lanes where `held` is 1 and not 0. Returns whether it calls for a review.
    #[inline(always)]
    pub fn gather<I: Isa<N>>(
        self,
        isa: I,
        windows: Windows,
        held: I::Vector,
        [x, f]: [I::Vector; 2],
        error: f64,
    ) -> bool {
        let (zero, recency) = (isa.splat(0.0), isa.splat(windows.recency));
        let own = (f * f).if_above(isa.splat(BORROWED) * (x * x), zero, f * held);
        let f = (f * f).if_above(isa.splat(ROUNDING) * (x * x), own, zero);
        let product = (f * isa.splat(error)).min(isa.splat(HUGE)).max(isa.splat(-HUGE));
        let (product_square, square) = (product * product, (f * f).min(isa.splat(HUGE * HUGE)));
        let (recent, recent_square) =
            (isa.load(self.recent_product_square), isa.load(self.recent_square));
        let recent = recent.add_product(recency, product_square - recent);
        *self.recent_product_square = recent.block();

        // Sums from a time of much larger signals would drown all that follows.
        let (age, product_squares) = (isa.load(self.age), isa.load(self.product_squares));
        let fading = product_squares.if_above(
            isa.splat(STALE) * recent * age,
            zero,
            isa.splat(windows.fading),
        );
        let recent_square = fading.if_above(zero, recent_square, zero);
        *self.recent_square = recent_square.add_product(recency, square - recent_square).block();
        let age = held.add_product(fading, age);
        let products = product.add_product(fading, isa.load(self.products));
        let product_squares = product_square.add_product(fading, product_squares);
        *self.squares = square.add_product(fading, isa.load(self.squares)).block();
        (*self.age, *self.products, *self.product_squares) =
            (age.block(), products.block(), product_squares.block());
        let evidence = age.if_above(isa.splat(MATURE * windows.memory), products * products, zero);
        evidence.any_above(isa.splat(SIGNIFICANT) * product_squares)
    }
}

impl Guard {
    /// Lifts caps if the errors have a lasting and believable correlation with some f.
    ///
    /// A change in one weight also shows, faintly, in directions that are truly idle. So the cap that lifts is the
    /// one that need rise least, and with it go those of the directions that are about as well excited.
    #[cold]
    pub fn review(&mut self, diagonal: &mut [f64], weights: &[f64], peaks: &[f64]) {
        let signal: f64 =
            weights.iter().enumerate().map(|(j, w)| w * w * self.of(j).mean_square).sum();
        let (mut changed, mut least) = (false, f64::INFINITY);
        for (j, d) in diagonal.iter().enumerate() {
            let watch = self.of(j);
            if watch.age > MATURE * self.windows.memory && watch.shows(SIGNIFICANT) {
                if !(watch.lasts() && watch.is_believable(signal, peaks[j])) {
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
        Self {
            age: 0.0,
            products: 0.0,
            product_squares: 0.0,
            squares: 0.0,
            recent_square: 0.0,
            ..self
        }
    }
}
