//! The Firefly algorithm.

use super::population::Population;
use crate::error::{self, Error};
use crate::kernel::vectorized;
use crate::random::fraction;
use crate::{Factory, Generator, Optimizer, Plan};
use rand::RngExt;

/// Yang's Firefly algorithm, with one evaluation for each firefly in each round.
///
/// After round t of T, each firefly i moves towards every brighter one j in turn, brightest first, then takes one
/// more random step:
///
/// ```text
/// zᵢ ← zᵢ + β·exp(−γ·‖zⱼ − zᵢ‖²)·(zⱼ − zᵢ) + α·10^(−5t/T)·(2U − 1)
/// ```
///
/// Distances are those of the unit box [−1, 1]ᵈ. A round costs N²·d operations.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Firefly {
    /// β, in [0, 1]: 1.
    pub attraction: f64,
    /// γ: 1.
    pub absorption: f64,
    /// α, in [0, 1]: 1.
    pub randomness: f64,
}

impl Default for Firefly {
    fn default() -> Self {
        Self { attraction: 1.0, absorption: 1.0, randomness: 1.0 }
    }
}

impl Factory for Firefly {
    fn build(&self, plan: &Plan) -> Result<Box<dyn Optimizer>, Error> {
        error::rate("attraction", self.attraction)?;
        error::non_negative("absorption", self.absorption)?;
        error::rate("randomness", self.randomness)?;
        let numbers = plan.population * plan.dimension;
        Ok(Box::new(Fireflies {
            constants: *self,
            rounds: plan.rounds,
            dimension: plan.dimension,
            ranked: Population::new(plan),
            columns: vec![0.0; numbers],
            pulls: vec![0.0; plan.population],
            noise: vec![0; numbers],
        }))
    }
}

struct Fireflies {
    constants: Firefly,
    rounds: usize,
    dimension: usize,
    ranked: Population,
    /// One column for each coordinate, dimmest firefly first.
    columns: Vec<f64>,
    pulls: Vec<f64>,
    noise: Vec<i32>,
}

impl Optimizer for Fireflies {
    fn ask(&mut self, round: usize, rng: &mut Generator, points: &mut [f64]) {
        let (d, count) = (self.dimension, self.pulls.len());
        let Firefly { attraction, absorption, randomness } = self.constants;
        let step = randomness * libm::exp10(-5.0 * (round - 1) as f64 / self.rounds as f64);
        let jitter = |bits| step * (2.0 * fraction(bits) - 1.0);
        for (coordinate, column) in self.columns.chunks_exact_mut(count).enumerate() {
            column
                .iter_mut()
                .rev()
                .enumerate()
                .for_each(|(rank, z)| *z = self.ranked.point(rank)[coordinate]);
        }
        // The loops are exchanged: each firefly in turn settles and pulls all the dimmer ones at once. Every firefly
        // still makes the same moves in the same order, but those of one pass are independent and fill vectors.
        vectorized!({
            for (dimmer, bright) in (0..count).rev().zip(points.chunks_exact_mut(d)) {
                let (pulls, noise) =
                    (&mut self.pulls[..dimmer], &mut self.noise[..(dimmer + 1) * d]);
                rng.fill(noise);
                pulls.fill(0.0);
                for ((target, column), &bits) in
                    bright.iter_mut().zip(self.columns.chunks_exact(count)).zip(&*noise)
                {
                    let settled = column[dimmer] + jitter(bits);
                    *target = settled;
                    for (distance, z) in pulls.iter_mut().zip(column) {
                        *distance += (settled - z) * (settled - z);
                    }
                }
                for pull in &mut *pulls {
                    *pull = attraction * libm::exp(-absorption * *pull);
                }
                for (coordinate, (column, &target)) in
                    self.columns.chunks_exact_mut(count).zip(&*bright).enumerate()
                {
                    for ((z, pull), &bits) in
                        column.iter_mut().zip(&*pulls).zip(&noise[d + coordinate * dimmer..])
                    {
                        *z += pull * (target - *z) + jitter(bits);
                    }
                }
            }
        });
    }

    fn tell(&mut self, _: usize, points: &[f64], values: &[f64]) {
        self.ranked.replace(points, values);
    }
}
