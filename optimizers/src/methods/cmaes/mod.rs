//! The covariance matrix adaptation evolution strategy.

mod rates;
mod shape;

use super::population::Population;
use crate::error::{self, Error};
use crate::random::Draw;
use crate::{Generator, Optimizer, Plan};
use rand::RngExt;
use rand_distr::StandardNormal;
use rates::Rates;
use shape::Shape;

const MAX_DIMENSION: usize = 2000;
const FIRST_STEP_SIZE: f64 = 0.6;

pub(super) struct Cmaes {
    rates: Rates,
    shape: Shape,
    guess: Option<Vec<f64>>,
    mean: Vec<f64>,
    /// σ.
    step_size: f64,
    /// p_σ.
    step_path: Vec<f64>,
    /// p_c.
    shape_path: Vec<f64>,
    /// Since the last restart.
    updates: usize,
    parents: Population,
    /// Each parent's y = (z − mean)/σ, then room for one more vector.
    steps: Vec<f64>,
    /// Room for N vectors: the normal draws in `ask`, and the whitened steps in `tell`.
    white: Vec<f64>,
}

impl Cmaes {
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        let d = plan.dimension;
        error::count("the number of free coordinates for cmaes", d, 1, MAX_DIMENSION)?;
        let rates = Rates::new(d, plan.population);
        Ok(Self {
            shape: Shape::identity(d),
            guess: plan.guess.clone(),
            mean: vec![0.0; d],
            step_size: FIRST_STEP_SIZE,
            step_path: vec![0.0; d],
            shape_path: vec![0.0; d],
            updates: 0,
            parents: Population::new(&Plan { population: rates.weights.len(), ..plan.clone() }),
            steps: vec![0.0; (rates.weights.len() + 1) * d],
            white: vec![0.0; plan.population * d],
            rates,
        })
    }

    fn restart(&mut self, rng: &mut Generator) {
        match self.guess.take() {
            Some(guess) => self.mean = guess,
            None => self.mean.fill_with(|| rng.symmetric()),
        }
        self.shape.reset();
        self.step_path.fill(0.0);
        self.shape_path.fill(0.0);
        (self.step_size, self.updates) = (FIRST_STEP_SIZE, 0);
    }

    fn sample(&mut self, rng: &mut Generator, points: &mut [f64]) {
        self.white.fill_with(|| rng.sample(StandardNormal));
        self.shape.colour(&self.white, points);
        for point in points.chunks_exact_mut(self.mean.len()) {
            point.iter_mut().zip(&self.mean).for_each(|(z, mean)| *z = mean + self.step_size * *z);
        }
    }

    /// Fills `steps` with each parent's y and then ȳ = Σ wᵢ·yᵢ, and the start of `white` with A⁻¹·ȳ.
    fn measure_steps(&mut self) {
        let d = self.mean.len();
        let (steps, mean_step) = self.steps.split_at_mut(self.parents.points.len());
        let white = &mut self.white[..steps.len()];
        let parents = self.parents.points.chunks_exact(d);
        let per_step = self.step_size.recip();
        for (step, parent) in steps.chunks_exact_mut(d).zip(parents.clone()) {
            step.iter_mut()
                .zip(parent)
                .zip(&self.mean)
                .for_each(|((y, z), mean)| *y = (z - mean) * per_step);
        }
        // Clipping can turn a step into a direction that C makes very unlikely, which would blow σ up.
        let touches_bound =
            |point: &[f64]| point.iter().fold(false, |touches, z| touches | (z.abs() == 1.0));
        if touches_bound(&self.parents.points) {
            self.shape.whiten(steps, white);
            for ((step, white), parent) in
                steps.chunks_exact_mut(d).zip(white.chunks_exact(d)).zip(parents)
            {
                if touches_bound(parent) {
                    scale(step, (self.rates.longest_step / length(white)).min(1.0));
                }
            }
        }
        mean_step.fill(0.0);
        for (step, &weight) in steps.chunks_exact(d).zip(&self.rates.weights) {
            blend(mean_step, 1.0, weight, step);
        }
        self.shape.whiten(mean_step, &mut white[..d]);
    }
}

impl Optimizer for Cmaes {
    fn start(&mut self, rng: &mut Generator, points: &mut [f64]) {
        self.restart(rng);
        self.sample(rng, points);
    }

    fn ask(&mut self, _: usize, rng: &mut Generator, points: &mut [f64]) {
        if self.updates.is_multiple_of(self.rates.decomposition_gap) {
            let reach = self.shape.decompose().map(|deviation| self.step_size * deviation);
            if !reach.is_some_and(|reach| reach > 1e-12 && reach < 1e3) {
                self.restart(rng);
            }
        }
        self.sample(rng, points);
    }

    fn tell(&mut self, _: usize, points: &[f64], values: &[f64]) {
        self.parents.replace(points, values);
        self.measure_steps();
        self.updates += 1;
        let (d, rates) = (self.mean.len(), &self.rates);
        let (steps, last) = self.steps.split_at_mut(self.parents.points.len());
        let gain = |rate: f64| (rate * (2.0 - rate) * rates.parents).sqrt();

        blend(&mut self.mean, 1.0, self.step_size, last);
        blend(&mut self.step_path, 1.0 - rates.step_path, gain(rates.step_path), &self.white[..d]);
        let travel = length(&self.step_path) / rates.normal_length;
        let warm_up = (1.0 - libm::pow(1.0 - rates.step_path, 2.0 * self.updates as f64)).sqrt();
        // While σ is growing fast, p_c pauses, so that C does not grow with it.
        let steady = f64::from(travel / warm_up < 1.4 + 2.0 / (d as f64 + 1.0));
        blend(&mut self.shape_path, 1.0 - rates.shape_path, steady * gain(rates.shape_path), last);

        for (step, weight) in steps.chunks_exact_mut(d).zip(&rates.weights) {
            scale(step, (rates.rank_many * weight).sqrt());
        }
        blend(last, 0.0, rates.rank_one.sqrt(), &self.shape_path);
        let paused = (1.0 - steady) * rates.rank_one * rates.shape_path * (2.0 - rates.shape_path);
        self.shape.update(1.0 - rates.rank_one - rates.rank_many + paused, &self.steps);
        self.step_size *= libm::exp((rates.step_path / rates.damping * (travel - 1.0)).min(1.0));
    }
}

/// v ← `keep`·v + `gain`·`other`.
fn blend(vector: &mut [f64], keep: f64, gain: f64, other: &[f64]) {
    vector.iter_mut().zip(other).for_each(|(entry, other)| *entry = keep * *entry + gain * other);
}

fn scale(vector: &mut [f64], factor: f64) {
    vector.iter_mut().for_each(|entry| *entry *= factor);
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().map(|entry| entry * entry).sum::<f64>().sqrt()
}
