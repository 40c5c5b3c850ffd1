//! Steps of random height and length.

use crate::MAX_SAMPLES;
use crate::error::{self, Error};
use crate::random::symmetric_uniform;
use rand::{Rng, RngExt};
use std::ops::RangeInclusive;

/// Levels that are uniform within ±amplitude, each held for a uniformly drawn number of samples.
///
/// It visits the whole range of the input, which a nonlinear model needs. Let the longest hold reach the plant's
/// settling time, so that the record shows static gains too.
#[derive(Debug, Clone)]
pub struct RandomSteps<R> {
    amplitude: f64,
    hold: RangeInclusive<usize>,
    rng: R,
    level: f64,
    samples_left: usize,
}

impl<R: Rng> RandomSteps<R> {
    /// Steps whose lengths in samples lie in `hold`.
    pub fn new(amplitude: f64, hold: RangeInclusive<usize>, rng: R) -> Result<Self, Error> {
        let (shortest, longest) = hold.into_inner();
        error::non_negative("amplitude", amplitude)?;
        error::count("the shortest hold", shortest, 1, MAX_SAMPLES)?;
        error::count("the longest hold", longest, shortest, MAX_SAMPLES)?;
        Ok(Self { amplitude, hold: shortest..=longest, rng, level: 0.0, samples_left: 0 })
    }
}

impl<R: Rng> Iterator for RandomSteps<R> {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        if self.samples_left == 0 {
            self.level = symmetric_uniform(self.amplitude, &mut self.rng);
            self.samples_left = self.rng.random_range(self.hold.clone());
        }
        self.samples_left -= 1;
        Some(self.level)
    }
}
