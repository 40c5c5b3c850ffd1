//! The two papers' experiments. Each turns a [`Request`] into tables, and its tables into verdicts.

pub mod arm;
pub mod claim;
pub mod logs;
pub mod pendulum;
pub mod results;
pub mod trials;

use logs::Logs;

/// How to run a paper's experiment.
#[derive(Default)]
pub struct Request {
    pub seed: u64,
    /// Fewer records, runs and iterations.
    pub quick: bool,
    /// A user's measurements, in place of the simulated rig.
    pub logs: Option<Logs>,
}

#[cfg(test)]
#[track_caller]
fn assert_within(name: &str, value: f64, (low, high): (f64, f64)) {
    assert!((low..=high).contains(&value), "{name} is {value}, outside {low} to {high}");
}
