//! The default recursive least squares.

mod factors;
mod guard;

use factors::Factors;
use guard::{Levels, NEGLIGIBLE};

use super::{COUNT, INITIAL_VARIANCE, REGRESSORS, Regression, STARTING_WEIGHTS, refusal};
use crate::simd::{Block, Isa, LANES, Quad, flat, flat_mut, padded, vectorized, zeros};
use crate::{Error, check};

/// Recursive least squares with exponential forgetting.
#[derive(Clone, Debug)]
pub struct Rls {
    size: usize,
    forgetting: f64,
    initial: f64,
    weights: Vec<Block>,
    factors: Factors,
    guard: Option<Vec<Levels>>,
    peaks: Vec<Block>,
    sample: Vec<Block>,
}

impl Rls {
    /// A learner.
    pub fn new(regressors: usize, forgetting: f64) -> Result<Self, Error> {
        check::size(COUNT, regressors)?;
        check::forgetting(forgetting)?;
        Ok(Self {
            size: regressors,
            forgetting,
            initial: 0.0,
            weights: zeros(regressors),
            factors: Factors::new(regressors),
            guard: Some(vec![Levels::default(); regressors.div_ceil(LANES)]),
            peaks: zeros(regressors),
            sample: zeros(regressors),
        })
    }

    /// Starts from P = `variance`·I, whatever the regressors' scales.
    pub fn with_initial_variance(mut self, variance: f64) -> Result<Self, Error> {
        check::positive(INITIAL_VARIANCE, variance)?;
        self.initial = variance;
        flat_mut(&mut self.factors.diagonal)[..self.size].fill(variance);
        self.peaks.fill(Block([f64::INFINITY; LANES]));
        Ok(self)
    }

    /// Forgets at the same rate whatever the data.
    pub fn without_guard(mut self) -> Self {
        self.guard = None;
        self
    }

    /// Starts from these weights in place of zeros.
    pub fn with_weights(mut self, weights: &[f64]) -> Result<Self, Error> {
        check::vector(STARTING_WEIGHTS, weights, self.size)?;
        self.weights = padded(weights);
        Ok(self)
    }

    /// P, row by row.
    pub fn covariance(&self) -> Vec<f64> {
        (0..self.size * self.size)
            .map(|k| self.factors.covariance(k / self.size, k % self.size))
            .collect()
    }

    #[inline(always)]
    fn step<I: Isa>(&mut self, isa: I, x: &[f64], target: f64) -> Option<f64> {
        let panels = self.sample.len();
        if !x.iter().all(|x| (x * x).is_finite()) || !(target * target).is_finite() {
            return None;
        }
        for (j, x) in x.iter().enumerate() {
            let peak = flat(&self.peaks)[j];
            if x * x > NEGLIGIBLE && x * x > 1e14 * peak {
                if peak > 0.0 {
                    self.factors.remove(j, &mut flat_mut(&mut self.weights)[..self.size]);
                }
                flat_mut(&mut self.factors.diagonal)[j] = 1e4 / (x * x);
            }
            flat_mut(&mut self.peaks)[j] = peak.max(x * x);
        }
        let mut prediction = isa.splat(0.0);
        for p in 0..panels {
            let x = isa.load_padded(x, p);
            self.sample[p] = x.block();
            prediction = prediction.add_product(x, isa.load(&self.weights[p]));
        }
        let error = target - prediction.sum();
        let total = self.factors.project(isa, &self.sample, self.forgetting);
        if !(total + error * error).is_finite() {
            return None;
        }
        self.factors.rotate(isa, panels);
        for p in 0..panels {
            let shrunk = isa.load(&self.factors.projections[p].shrunk);
            let mut grown = shrunk * isa.splat(1.0 / self.forgetting);
            if let Some(levels) = &mut self.guard {
                let old = isa.load(&self.factors.diagonal[p]);
                grown = levels[p].forget(
                    isa,
                    isa.load(&self.sample[p]),
                    [old, shrunk, grown],
                    self.initial,
                );
            }
            self.factors.diagonal[p] = grown.block();
            self.weights[p] = isa
                .load(&self.weights[p])
                .add_product(isa.load(&self.factors.gain[p]), isa.splat(error / total))
                .block();
        }
        Some(error)
    }
}

impl Regression for Rls {
    fn update(&mut self, regressors: &[f64], target: f64) -> Result<f64, Error> {
        check::length(REGRESSORS, regressors, self.size)?;
        vectorized!(|isa| self.step(isa, regressors, target))
            .ok_or_else(|| refusal(regressors, target))
    }

    fn weights(&self) -> &[f64] {
        &flat(&self.weights)[..self.size]
    }
}
