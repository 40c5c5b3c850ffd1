//! One record of the cart-pendulum, split for training and validation.

use std::ops::Range;

use anyhow::Result;
use dynid_plants::Record;
use dynid_plants::pendulum::Setup;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::LAGS;
use super::tables::RecordRow;
use crate::papers::logs::Log;
use crate::papers::trials::trial_seed;
use crate::statistics::deviation;

/// The paper's 75 s.
pub const SAMPLES: usize = 7500;
/// Start-up errors have died away after this many samples.
const START_UP: usize = 500;

/// The noise and dither of the record with this `seed`.
pub fn noise(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(trial_seed(seed, "pendulum record"))
}

pub struct Recording {
    pub seed: u64,
    pub period: f64,
    pub force: Vec<f64>,
    pub outputs: [Vec<f64>; 4],
    pub train_rows: usize,
    pub validation: Range<usize>,
    /// The largest angle and position.
    reach: [f64; 2],
}

impl Recording {
    pub fn simulate(seed: u64, samples: usize) -> Result<Self> {
        Ok(Self::from_rig(seed, &Setup::default().record(samples, &mut noise(seed))?))
    }

    pub fn from_rig(seed: u64, record: &Record<4, 4, 1>) -> Self {
        let outputs =
            [0, 1, 2, 3].map(|output| record.measurements.iter().map(|row| row[output]).collect());
        let reach = [0, 1].map(|state| largest(record.states.iter().map(|row| row[state])));
        Self { reach, ..Self::split(seed, record.period, record.inputs.concat(), outputs) }
    }

    /// Validates on `test` if there is one, and then trains on all of `log`.
    pub fn from_log(seed: u64, log: &Log, test: Option<&Log>) -> Self {
        let joined = |role: usize| {
            [log]
                .into_iter()
                .chain(test)
                .flat_map(|part| part.columns[role].iter().copied())
                .collect()
        };
        let mut recording = Self::split(seed, log.period, joined(0), [1, 2, 3, 4].map(joined));
        if test.is_some() {
            recording.train_rows = log.rows();
            // The test file's first rows only fill the lags, so that none reaches back into the other file.
            recording.validation.start = log.rows() + LAGS[1];
        }
        recording
    }

    /// Trains on the first four fifths.
    fn split(seed: u64, period: f64, force: Vec<f64>, outputs: [Vec<f64>; 4]) -> Self {
        let train_rows = force.len() * 4 / 5;
        let reach = [0, 1].map(|output| largest(outputs[output].iter().copied()));
        Self {
            seed,
            period,
            train_rows,
            validation: train_rows..force.len(),
            reach,
            force,
            outputs,
        }
    }

    /// The training rows after the start-up.
    pub fn settled(&self) -> Range<usize> {
        START_UP.min(self.train_rows / 3)..self.train_rows
    }

    pub fn row(&self) -> RecordRow {
        RecordRow {
            seed: self.seed,
            period: self.period,
            train_rows: self.train_rows,
            validation_rows: self.validation.len(),
            settled_from: self.settled().start,
            largest_angle: self.reach[0],
            largest_position: self.reach[1],
            force_deviation: deviation(&self.force[self.settled().start..]),
        }
    }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).fold(0.0, f64::max)
}
