//! Independent trials, each known by a key, run on all threads.

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::data::table::table_row;
use crate::statistics::median;

table_row! {
    /// How long one task took. It is the only table that differs between two runs with one seed.
    Timing in "timings.parquet" {
        paper: String,
        task: String,
        /// What the time is for: a tuning `run`, a `training sample` or a `prediction`.
        per: String,
        seconds: f64,
    }
}

impl Timing {
    /// The median of repeated timings of one task.
    pub fn new(paper: &str, task: &str, per: &str, seconds: impl IntoIterator<Item = f64>) -> Self {
        Self {
            paper: paper.to_owned(),
            task: task.to_owned(),
            per: per.to_owned(),
            seconds: median(seconds),
        }
    }

    /// The seconds of a task, or NaN if it was not timed.
    pub fn find(timings: &[Self], task: &str, per: &str) -> f64 {
        timings
            .iter()
            .find(|row| row.task == task && row.per == per)
            .map_or(f64::NAN, |row| row.seconds)
    }
}

/// A seed that depends on the study's seed and the trial's key alone, not on which other trials there are.
pub fn trial_seed(study_seed: u64, key: &str) -> u64 {
    // FNV-1a, because the standard hasher may change between Rust releases.
    let fold = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let mut stream = ChaCha8Rng::seed_from_u64(study_seed);
    stream.set_stream(key.bytes().fold(0xcbf2_9ce4_8422_2325, fold));
    stream.next_u64()
}

/// Runs `trial` on each key with its setting, and returns the outcomes in the same order.
pub fn run<Setting: Send, Outcome: Send>(
    stage: &'static str,
    keyed: impl IntoIterator<Item = (String, Setting)>,
    progress: &ProgressBar,
    trial: impl Fn(&str, Setting) -> Result<Outcome> + Sync,
) -> Result<Vec<Outcome>> {
    let keyed: Vec<_> = keyed.into_iter().collect();
    progress.reset();
    progress.set_message(stage);
    progress.set_length(keyed.len() as u64);
    let counted = |(key, setting): (String, Setting)| {
        let outcome = trial(&key, setting).with_context(|| format!("{stage}: {key}"));
        progress.inc(1);
        outcome
    };
    // Trials differ a hundredfold in cost, so threads take them one at a time.
    let outcomes: Vec<_> = keyed.into_par_iter().with_max_len(1).map(counted).collect();
    outcomes.into_iter().collect()
}

/// What `work` returns, and the seconds that it took.
pub fn timed<Outcome>(work: impl FnOnce() -> Result<Outcome>) -> Result<(Outcome, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
