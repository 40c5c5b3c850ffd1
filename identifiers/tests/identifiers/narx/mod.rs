//! The automatic NARX fit, on synthetic systems.

mod closed_loop;
mod hostile_data;
mod measured;
mod running;
mod structure;

use dynid_identifiers::{Family, Fit, FitOptions, Horizon, Record, fit, validate};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn noise(seed: u64, rows: usize) -> Vec<f64> {
    ChaCha8Rng::seed_from_u64(seed).sample_iter(StandardNormal).take(rows).collect()
}

/// Levels in (−1, 1), each held for `hold` rows.
fn steps(seed: u64, rows: usize, hold: usize) -> Vec<f64> {
    let levels = noise(seed, rows);
    (0..rows).map(|row| (100.0 * levels[row / hold]).sin()).collect()
}

/// Runs y[k] = `plant`(y, u) from rest. Both arguments give the value at a lag.
fn respond(u: &[f64], plant: impl Fn(Past<'_>, Past<'_>) -> f64) -> Vec<f64> {
    let mut y = vec![0.0; u.len()];
    for k in 0..u.len() {
        let at = |values: &[f64], lag: usize| k.checked_sub(lag).map_or(0.0, |row| values[row]);
        y[k] = plant(&|lag| at(&y, lag), &|lag| at(u, lag));
    }
    y
}

type Past<'a> = &'a dyn Fn(usize) -> f64;

fn bilinear(y: Past<'_>, u: Past<'_>) -> f64 {
    0.8 * y(1) + 0.4 * u(1) + 0.15 * u(2) * u(2) - 0.1 * y(1) * u(1)
}

fn plus(values: &[f64], size: f64, other: &[f64]) -> Vec<f64> {
    values.iter().zip(other).map(|(value, other)| value + size * other).collect()
}

fn record(u: &[f64], y: &[f64]) -> Record {
    Record::new(vec![u.to_vec()], vec![y.to_vec()]).unwrap()
}

/// A record of `plant` under steps, with white noise of deviation `size` on its output.
fn experiment(
    seed: u64,
    rows: usize,
    size: f64,
    plant: impl Fn(Past<'_>, Past<'_>) -> f64,
) -> Record {
    let u = steps(seed, rows, 3);
    record(&u, &plus(&respond(&u, plant), size, &noise(seed + 100, rows)))
}

fn options() -> FitOptions {
    FitOptions { family: Family::Narx, ..FitOptions::default() }
}

fn fitted(record: Record) -> Fit {
    fit(&[record], &options()).unwrap()
}

/// The worst output's free-run NRMSE.
fn free_run(fit: &Fit, test: Record) -> f64 {
    let validation = validate(&fit.model, &[test], Horizon::Free, 50).unwrap();
    validation.outputs.iter().map(|output| output.errors.nrmse).fold(0.0, f64::max)
}
