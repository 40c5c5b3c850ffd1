//! A direct-drive arm with two links in a vertical plane, driven in open loop.
//!
//! Masses, lengths and inertias are from Table I of Guerra, Garcia-Hernandez and Llama. Friction, torque limits and
//! the sampling period are those of public simulations of the same arm. The input and the noise are assumed.
//!
//! States and measurements are `[q1, q2, v1, v2]` in radians and rad/s. The inputs are the two torques.

mod plant;

pub use plant::{Link, TwoLinkArm};

use crate::{Controller, Error, GaussianNoise, Record, Rig, Simulator, SplitMix64};
use libm::{exp, sin};

/// The default input in N·m at `t` seconds: on each joint, a smooth step and two sines.
///
/// ```text
/// u₁ = 32·(1 − exp(−0.8t))  + 56·sin(16t + 0.1)  + 12·sin(20t + 0.15)
/// u₂ = 1.2·(1 − exp(−1.8t)) +  8·sin(26t + 0.08) +  2·sin(12t + 0.34)
/// ```
pub fn torque(t: f64) -> [f64; 2] {
    [
        32.0 * (1.0 - exp(-0.8 * t)) + 56.0 * sin(16.0 * t + 0.1) + 12.0 * sin(20.0 * t + 0.15),
        1.2 * (1.0 - exp(-1.8 * t)) + 8.0 * sin(26.0 * t + 0.08) + 2.0 * sin(12.0 * t + 0.34),
    ]
}

/// The whole rig. Change any field of the default, then call [`record`](Self::record) or [`rig`](Self::rig).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Setup {
    /// The mechanics.
    pub plant: TwoLinkArm,
    /// Standard deviation of each state's measurement: 0.001 rad and 0.01 rad/s.
    pub noise: [f64; 4],
    /// The first state: hanging at rest.
    pub start: [f64; 4],
    /// Time between samples: 0.0025 s.
    pub period: f64,
    /// The fewest Runge-Kutta steps per sample: 10.
    pub substeps: usize,
}

impl Default for Setup {
    fn default() -> Self {
        let noise = [0.001, 0.001, 0.01, 0.01];
        Self { plant: TwoLinkArm::default(), noise, start: [0.0; 4], period: 0.0025, substeps: 10 }
    }
}

impl Setup {
    /// The loop under `controller`, for feedback, for stepping it or for changing the plant in mid-run.
    pub fn rig<C>(
        &self,
        controller: C,
    ) -> Result<Rig<TwoLinkArm, GaussianNoise<4>, C, 4, 4, 2>, Error>
    where
        C: Controller<4, 2>,
    {
        let simulator = Simulator::new(self.plant, self.start, self.period, self.substeps)?;
        Rig::new(simulator, GaussianNoise(self.noise), controller)
    }

    /// A record under the default [`torque`], with noise from [`SplitMix64`].
    ///
    /// N steps are N + 1 samples. The paper's reproduction takes 2,001 samples with the seed 1.
    pub fn record(&self, samples: usize, seed: u64) -> Result<Record<4, 4, 2>, Error> {
        self.record_with(torque, samples, seed)
    }

    /// As [`record`](Self::record), with another function from time to torques.
    pub fn record_with(
        &self,
        mut torque: impl FnMut(f64) -> [f64; 2],
        samples: usize,
        seed: u64,
    ) -> Result<Record<4, 4, 2>, Error> {
        self.rig(|time, _: &[f64; 4]| torque(time))?.record(samples, &mut SplitMix64::new(seed))
    }
}
