//! The Ant Lion Optimizer, by its paper and by its author's program.

mod walk;

use super::population::Population;
use crate::kernel::{lowest, row};
use crate::random::Draw;
use crate::{Generator, Optimizer, Plan};
use rand::Rng;
use walk::Walks;

/// s(t) = 10ʷ·t/T, the factor by which the traps have shrunk in round t of T. It is 0 in the first tenth of a run.
fn shrinkage(round: usize, rounds: usize) -> f64 {
    let passed = |&(percent, _): &(u128, f64)| 100 * round as u128 > percent * rounds as u128;
    let stage = [(95, 1e6), (90, 1e5), (75, 1e4), (50, 1e3), (10, 1e2)].into_iter().find(passed);
    stage.map_or(0.0, |(_, factor)| factor * round as f64 / rounds as f64)
}

pub(super) struct Alo {
    antlions: Population,
    dimension: usize,
    rounds: usize,
    /// For each ant, d walks around its antlion and then d around the elite.
    walks: Vec<f64>,
}

impl Alo {
    pub fn new(plan: &Plan) -> Self {
        let walks = vec![0.0; 2 * plan.population * plan.dimension];
        Self {
            antlions: Population::new(plan),
            dimension: plan.dimension,
            rounds: plan.rounds,
            walks,
        }
    }
}

/// A rank r below N, with odds N − r: of the N·(N + 1) pairs, 2·(N − r) have the minimum r.
fn rank_roulette(count: usize, rng: &mut Generator) -> usize {
    rng.below(count).min(rng.below(count + 1))
}

impl Optimizer for Alo {
    fn ask(&mut self, round: usize, rng: &mut Generator, points: &mut [f64]) {
        let d = self.dimension;
        let radius = 1.0 / shrinkage(round, self.rounds).max(1.0);
        Walks::new(round - 1, self.rounds).fill(rng, &mut self.walks);
        let elite = self.antlions.point(0);
        for (ant, walks) in points.chunks_exact_mut(d).zip(self.walks.chunks_exact(2 * d)) {
            let antlion = self.antlions.point(rank_roulette(self.antlions.values.len(), rng));
            let walks = walks.iter().zip(&walks[d..]);
            for ((z, (antlion, elite)), (first, second)) in
                ant.iter_mut().zip(antlion.iter().zip(elite)).zip(walks)
            {
                *z = (antlion + elite) / 2.0 + (first + second - 1.0) * radius;
            }
        }
    }

    fn tell(&mut self, _: usize, points: &[f64], values: &[f64]) {
        self.antlions.merge(points, values);
    }
}

/// The author's program departs from the paper in four ways, all kept here: a roulette on 1/value, antlions that
/// keep the values of round 1 for ever, traps made of the raw bounds, and random signs on those bounds.
pub(super) struct AuthorsAlo {
    base: Alo,
    origin: Vec<f64>,
    first_values: Vec<f64>,
    /// The running maximum of the sums of 1/value. It first exceeds a number where the sums do, and it is sorted even
    /// when values are negative.
    wheel: Vec<f64>,
    wheel_total: f64,
    elite: Vec<f64>,
    elite_value: f64,
}

impl AuthorsAlo {
    pub fn new(plan: &Plan) -> Self {
        Self {
            base: Alo::new(plan),
            origin: plan.origin.clone(),
            first_values: Vec::new(),
            wheel: Vec::new(),
            wheel_total: 0.0,
            elite: vec![0.0; plan.dimension],
            elite_value: f64::INFINITY,
        }
    }

    fn set_wheel(&mut self) {
        let mut highest = f64::NEG_INFINITY;
        for value in &self.first_values {
            self.wheel_total += 1.0 / value;
            highest = highest.max(self.wheel_total);
            self.wheel.push(highest);
        }
    }
}

/// The first rank whose sum exceeds `pointer`, or the elite's if none does.
fn spin(wheel: &[f64], pointer: f64) -> usize {
    let rank = wheel.partition_point(|&sum| sum <= pointer);
    if rank < wheel.len() { rank } else { 0 }
}

impl Optimizer for AuthorsAlo {
    fn ask(&mut self, round: usize, rng: &mut Generator, points: &mut [f64]) {
        let Alo { antlions, dimension, rounds, walks } = &mut self.base;
        let d = *dimension;
        let radius = 1.0 / (1.0 + shrinkage(round, *rounds));
        Walks::new(round - 1, *rounds).fill(rng, walks);
        for (ant, walks) in points.chunks_exact_mut(d).zip(walks.chunks_exact(2 * d)) {
            let antlion = antlions.point(spin(&self.wheel, rng.uniform() * self.wheel_total));
            let coins = rng.next_u64();
            let signs: [f64; 4] = std::array::from_fn(|bit| (coins >> bit & 1) as f64 * 2.0 - 1.0);
            let centres = antlion.iter().zip(&self.elite).zip(&self.origin);
            for ((z, ((antlion, elite), origin)), (first, second)) in
                ant.iter_mut().zip(centres).zip(walks.iter().zip(&walks[d..]))
            {
                let (lower, upper) = (-1.0 - origin, 1.0 - origin);
                let offset = |walk: f64, sign: usize| {
                    (1.0 - walk) * signs[sign] * lower + walk * signs[sign + 1] * upper
                };
                *z = (antlion + elite + (offset(*first, 0) + offset(*second, 2)) * radius) / 2.0;
            }
        }
    }

    fn tell(&mut self, round: usize, points: &[f64], values: &[f64]) {
        self.base.antlions.merge(points, values);
        if round == 1 {
            self.first_values.clone_from(&self.base.antlions.values);
            self.set_wheel();
        }
        let leader = lowest(values);
        if round == 1 || values[leader] < self.elite_value {
            self.elite.copy_from_slice(row(points, leader, self.base.dimension));
            self.elite_value = values[leader];
        }
        self.base.antlions.values.copy_from_slice(&self.first_values);
        self.base.antlions.points[..self.elite.len()].copy_from_slice(&self.elite);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    fn plan() -> Plan {
        Plan { dimension: 1, population: 4, rounds: 25, guess: None, origin: vec![0.0] }
    }

    #[test]
    fn traps_shrink_on_the_published_schedule() {
        assert_eq!(
            [2, 3, 12, 13, 19, 23, 24].map(|t| shrinkage(t, 25)),
            [0.0, 12.0, 48.0, 520.0, 7600.0, 92e3, 96e4]
        );
    }

    #[test]
    fn only_the_authors_antlions_keep_stale_values() {
        let (mut paper, mut author) = (Alo::new(&plan()), AuthorsAlo::new(&plan()));
        for (round, values) in
            (1..).zip([[1.0, 2.0, 3.0, 4.0], [0.1, 0.2, 0.3, 0.4], [0.5, 0.6, 0.7, 0.8]])
        {
            paper.tell(round, &values, &values);
            author.tell(round, &values, &values);
        }
        assert_eq!(paper.antlions.points, [0.1, 0.2, 0.3, 0.4]);
        assert_eq!(author.base.antlions.points, [0.1, 0.6, 0.7, 0.8]);
    }

    #[test]
    fn the_authors_roulette_follows_inverse_values_and_falls_back_on_the_elite() {
        let picks = |values: [f64; 4]| {
            let mut author = AuthorsAlo::new(&plan());
            author.tell(1, &[0.0; 4], &values);
            [0.1, 0.6, 0.8, 0.9].map(|share| spin(&author.wheel, share * author.wheel_total))
        };
        assert_eq!(picks([1.0, 2.0, 4.0, 4.0]), [0, 1, 2, 3]);
        for values in [[0.0, 1.0, 2.0, 3.0], [-4.0, -3.0, -2.0, -1.0], [f64::INFINITY; 4]] {
            assert_eq!(picks(values), [0; 4], "{values:?}");
        }
    }

    #[test]
    fn the_rank_roulette_has_linear_odds() {
        let mut rng = Generator::seed_from_u64(0);
        let mut counts = [0_u32; 4];
        (0..100_000).for_each(|_| counts[rank_roulette(4, &mut rng)] += 1);
        for (count, expected) in counts.into_iter().zip([40_000, 30_000, 20_000, 10_000]) {
            assert!(count.abs_diff(expected) < 600, "{counts:?}");
        }
    }
}
