//! Differential evolution.

use crate::error::{self, Error};
use crate::kernel::{lowest, row, vectorized};
use crate::random::Draw;
use crate::{Factory, Generator, Optimizer, Plan};
use rand::RngExt;

/// The member that a difference is added to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Donor {
    /// A uniformly drawn one, which explores more.
    Random,
    /// The best, which converges sooner.
    Best,
}

/// Differential evolution with binomial crossover.
///
/// For each member z, the mutant is v = a + F·(b − c), from three other members. A coordinate of v that leaves the
/// box goes halfway from z to the bound. The trial mixes v and z, and replaces z if it is no worse.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DifferentialEvolution {
    /// How a is chosen: [`Donor::Random`].
    pub donor: Donor,
    /// F, in (0, 2]: 0.5.
    pub weight: f64,
    /// Each round adds a uniform draw from 0 to this, at most 1, to F: 0.
    pub dither: f64,
    /// The chance that the trial takes a coordinate from v; one is always taken: 0.9.
    pub crossover: f64,
}

impl Default for DifferentialEvolution {
    fn default() -> Self {
        Self { donor: Donor::Random, weight: 0.5, dither: 0.0, crossover: 0.9 }
    }
}

impl Factory for DifferentialEvolution {
    fn build(&self, plan: &Plan) -> Result<Box<dyn Optimizer>, Error> {
        error::require(
            self.weight > 0.0 && self.weight <= 2.0,
            "weight",
            "in (0, 2]",
            self.weight,
        )?;
        error::rate("dither", self.dither)?;
        error::rate("crossover", self.crossover)?;
        let numbers = plan.population * plan.dimension;
        Ok(Box::new(Evolution {
            constants: *self,
            dimension: plan.dimension,
            members: vec![0.0; numbers],
            values: vec![f64::INFINITY; plan.population],
            coins: vec![0; numbers],
        }))
    }
}

struct Evolution {
    constants: DifferentialEvolution,
    dimension: usize,
    members: Vec<f64>,
    values: Vec<f64>,
    /// One for each coordinate of each trial. It takes the mutant's if its coin is at most the threshold.
    coins: Vec<u16>,
}

impl Optimizer for Evolution {
    fn ask(&mut self, _: usize, rng: &mut Generator, points: &mut [f64]) {
        let (d, count) = (self.dimension, self.values.len());
        let weight = self.constants.weight + self.constants.dither * rng.uniform();
        let threshold = (self.constants.crossover * f64::from(u16::MAX)) as u16;
        let best = (self.constants.donor == Donor::Best).then(|| lowest(&self.values));
        rng.fill(&mut self.coins[..]);
        let (members, coins) = (&self.members[..], &mut self.coins[..]);
        vectorized!({
            for (i, trial) in points.chunks_exact_mut(d).enumerate() {
                let b = rng.below_except(count, [i]);
                let c = rng.below_except(count, [i, b]);
                let a = best.unwrap_or_else(|| rng.below_except(count, [i, b, c]));
                coins[i * d + rng.below(d)] = 0;
                let donors =
                    row(members, a, d).iter().zip(row(members, b, d)).zip(row(members, c, d));
                for (z, ((a, b), c)) in trial.iter_mut().zip(donors) {
                    *z = a + weight * (b - c);
                }
            }
            for ((trial, &z), &coin) in points.iter_mut().zip(members).zip(&*coins) {
                let inside =
                    if trial.abs() > 1.0 { (z + 1_f64.copysign(*trial)) / 2.0 } else { *trial };
                *trial = if coin <= threshold { inside } else { z };
            }
        });
    }

    fn tell(&mut self, _: usize, points: &[f64], values: &[f64]) {
        let members = self.members.chunks_exact_mut(self.dimension).zip(&mut self.values);
        for ((member, kept), (trial, &value)) in
            members.zip(points.chunks_exact(self.dimension).zip(values))
        {
            if value <= *kept {
                member.copy_from_slice(trial);
                *kept = value;
            }
        }
    }
}
