//! Records of the arm, simulated or measured, and the network's fixed weights for them.

use anyhow::Result;
use dynid_plants::Record;
use dynid_plants::arm::Setup;
use libm::{exp, sin};

use crate::papers::logs::Log;
use crate::statistics::covariance;

/// 2,000 steps.
pub const SAMPLES: usize = 2001;
/// Every run sees one record, whatever the study's seed.
const NOISE_SEED: u64 = 1;

/// The fixed weights w′ of the simulated arm: its period for the positions, and about that over each joint's inertia.
pub const SIMULATED_FIXED_WEIGHTS: [f64; 4] = [0.0025, 0.0025, 0.001, 0.025];

/// States are `[q1, q2, v1, v2]`, as measured.
#[derive(Clone)]
pub struct Recording {
    pub period: f64,
    pub torques: Vec<[f64; 2]>,
    pub states: Vec<[f64; 4]>,
}

impl Recording {
    /// The record that is tuned on, with its sensor noise multiplied by `noise_factor`.
    pub fn simulate(noise_factor: f64) -> Result<Self> {
        let setup = Setup {
            noise: Setup::default().noise.map(|noise| noise_factor * noise),
            ..Setup::default()
        };
        Ok(setup.record(SAMPLES, NOISE_SEED)?.into())
    }

    /// A record with other noise, and torques of like size at other frequencies.
    pub fn simulate_unseen() -> Result<Self> {
        let torque = |t: f64| {
            [
                -24.0 * (1.0 - exp(-1.2 * t))
                    + 45.0 * sin(11.0 * t + 0.6)
                    + 20.0 * sin(23.0 * t + 1.1),
                -(1.0 - exp(-t)) + 6.0 * sin(19.0 * t + 0.5) + 3.0 * sin(31.0 * t + 0.9),
            ]
        };
        Ok(Setup::default().record_with(torque, SAMPLES, NOISE_SEED + 1)?.into())
    }

    /// Each state with its torques, and the state that followed.
    pub fn steps(&self) -> impl Iterator<Item = ([f64; 4], [f64; 2], [f64; 4])> {
        self.states
            .windows(2)
            .zip(&self.torques)
            .map(|(pair, torques)| (pair[0], *torques, pair[1]))
    }
}

impl From<Record<4, 4, 2>> for Recording {
    fn from(record: Record<4, 4, 2>) -> Self {
        Self { period: record.period, torques: record.inputs, states: record.measurements }
    }
}

impl From<&Log> for Recording {
    fn from(log: &Log) -> Self {
        let torques =
            (0..log.rows()).map(|row| [0, 1].map(|role| log.columns[role][row])).collect();
        let states =
            (0..log.rows()).map(|row| [2, 3, 4, 5].map(|role| log.columns[role][row])).collect();
        Self { period: log.period, torques, states }
    }
}

/// The fixed weights of a measured arm: the period for a position, the least-squares slope of Δv on u for a velocity.
pub fn measured_fixed_weights(recordings: &[Recording], period: f64) -> [f64; 4] {
    let slope = |joint: usize| {
        let steps = recordings.iter().flat_map(Recording::steps);
        let (torques, changes): (Vec<f64>, Vec<f64>) = steps
            .map(|(state, torques, next)| (torques[joint], next[2 + joint] - state[2 + joint]))
            .unzip();
        covariance(&torques, &changes) / covariance(&torques, &torques)
    };
    [period, period, slope(0), slope(1)]
}
