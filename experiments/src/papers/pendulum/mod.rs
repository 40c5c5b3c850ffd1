//! Ronquillo Lomeli (2025): Volterra against Chebyshev NARX networks, fitted by RLS on a cart-pendulum.

pub mod adaptation;
pub mod baselines;
pub mod cell;
pub mod change;
mod claims;
mod grid;
mod perceptron;
pub mod recording;
pub mod scores;
pub mod tables;
#[cfg(test)]
mod tests;

use anyhow::Result;
pub use claims::claims;
use indicatif::ProgressBar;
use recording::{Recording, SAMPLES};
pub use tables::Tables;

use super::Request;
use super::logs::Layout;
use super::results::Origin;

pub const PAPER: &str = "pendulum";
pub const LAYOUT: Layout = Layout {
    roles: &["u", "angle", "position", "angular_velocity", "velocity"],
    max_rows: 2_000_000,
};

pub const VOLTERRA: &str = "volterra";
pub const CHEBYSHEV: &str = "chebyshev";
pub const BASES: [&str; 2] = [VOLTERRA, CHEBYSHEV];
pub const VARIABLES: [&str; 4] = ["theta", "x", "theta_dot", "x_dot"];
pub const LAGS: [usize; 2] = [2, 4];
pub const ORDERS: [usize; 2] = [2, 3];
pub const FORGETTING: [f64; 2] = [0.99, 0.999];

const RECORDS: u64 = 10;

pub fn run(request: &Request, progress: &ProgressBar) -> Result<Tables> {
    // Each study seed has records of its own, and `dynid simulate --seed` writes any one of them.
    let (records, samples) = if request.quick { (1, SAMPLES / 3) } else { (RECORDS, SAMPLES) };
    let seeds: Vec<_> = (0..records)
        .map(|record| request.seed.wrapping_mul(RECORDS).wrapping_add(record))
        .collect();
    let (recordings, change, adaptation) = match &request.logs {
        None => {
            let recordings: Result<Vec<_>> =
                seeds.iter().map(|&seed| Recording::simulate(seed, samples)).collect();
            (recordings?, change::run(&seeds, progress)?, adaptation::run(&seeds, progress)?)
        }
        Some(logs) => {
            if logs.test.is_some() {
                logs.common_period()?;
            }
            let recording = |(log, place)| {
                Recording::from_log(request.seed.wrapping_add(place), log, logs.test.as_ref())
            };
            (logs.training.iter().zip(0..).map(recording).collect(), Vec::new(), Vec::new())
        }
    };
    let (baselines, timings) = baselines::run(&recordings, progress)?;
    Ok(Tables {
        origin: Origin::new(PAPER, request, request.quick && request.logs.is_none()),
        records: recordings.iter().map(Recording::row).collect(),
        errors: grid::errors(&recordings, progress)?,
        variants: grid::variants(&recordings, progress)?,
        signals: grid::signals(&recordings[0])?,
        published: tables::published()?,
        baselines,
        change,
        adaptation,
        timings,
    })
}
