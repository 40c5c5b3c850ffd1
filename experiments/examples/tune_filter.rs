//! Finds Q and R for a filter on your own `System`, by maximising the log-likelihood of a record.
//!
//! The prediction error alone would only give their ratio. The likelihood also asks that the filter's stated
//! uncertainty be right, which fixes both.

use anyhow::{Context, Result};
use dynid_estimators::{ExtendedKalmanFilter, Filter, FilterSettings, System};
use dynid_optimizers::{Bounds, Budget, Method, Settings, minimize};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A level that wanders, and a sensor that reads it.
struct Level;

impl System for Level {
    fn states(&self) -> usize {
        1
    }

    fn measurements(&self) -> usize {
        1
    }

    fn transition(&self, x: &[f64], _u: &[f64], _dt: f64, next: &mut [f64]) {
        next[0] = x[0];
    }

    fn measure(&self, x: &[f64], z: &mut [f64]) {
        z[0] = x[0];
    }
}

/// The log-likelihood of all readings but the first, from which the filter starts.
fn log_likelihood(readings: &[f64], q: f64, r: f64) -> Result<f64> {
    let settings = FilterSettings {
        state: vec![readings[0]],
        covariance: vec![r],
        process_noise: vec![q],
        measurement_noise: vec![r],
    };
    let mut filter = ExtendedKalmanFilter::new(Level, &settings)?;
    readings[1..].iter().try_fold(0.0, |sum, &reading| {
        filter.predict(&[], 1.0)?;
        filter.update(&[reading])?;
        Ok(sum + filter.log_likelihood())
    })
}

/// The likeliest Q and R, each sought over eight decades.
pub fn tune(readings: &[f64]) -> Result<[f64; 2]> {
    let bounds = Bounds::cube(2, 1e-6, 1e2)?.with_log_scale([0, 1])?;
    let settings =
        Settings { population: 8, budget: Budget::Evaluations(320), ..Settings::default() };
    let cost = |x: &[f64]| log_likelihood(readings, x[0], x[1]).map_or(f64::NAN, |value| -value);
    let best = minimize(&Method::Cmaes, &bounds, &settings, cost)?
        .best
        .context("no setting gave a finite likelihood")?;
    Ok([best.point[0], best.point[1]])
}

/// 10,000 readings of a level whose steps have the variance `q`, with noise of the variance `r`.
pub fn simulate(q: f64, r: f64, seed: u64) -> Vec<f64> {
    let (mut random, mut level) = (ChaCha8Rng::seed_from_u64(seed), 0.0);
    let mut noise = |variance: f64| variance.sqrt() * random.sample::<f64, _>(StandardNormal);
    let reading = |_| {
        level += noise(q);
        level + noise(r)
    };
    (0..10_000).map(reading).collect()
}

fn main() -> Result<()> {
    let (q, r) = (0.004, 0.04);
    let [found_q, found_r] = tune(&simulate(q, r, 1))?;
    println!("Q = {found_q:.5} (true: {q})\nR = {found_r:.4} (true: {r})");
    Ok(())
}
