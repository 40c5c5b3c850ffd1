//! A cart-pendulum balanced by a fuzzy controller.
//!
//! It stands in for the GUNT RT 124 rig of Ronquillo Lomeli (2025), whose data are not public. The sampling period
//! and the kinds of sensor and controller are the paper's. Every other default is assumed.
//!
//! States and measurements are `[theta, x, theta_dot, x_dot]` in SI units. The input is the force on the cart.

mod fuzzy;
mod plant;
mod sensors;

pub use fuzzy::FuzzyController;
pub use plant::CartPendulum;
pub use sensors::Sensors;

use crate::error::require;
use crate::{Controller, Error, Record, Rig, Simulator};
use rand::Rng;

/// The whole rig. Change any field of the default, then call [`record`](Self::record) or [`rig`](Self::rig).
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Setup {
    /// The mechanics.
    pub plant: CartPendulum,
    /// The potentiometer and the encoder.
    pub sensors: Sensors,
    /// The first state: 0.01 rad and 0.25 m, at rest.
    pub start: [f64; 4],
    /// Time between samples: 0.01 s.
    pub period: f64,
    /// The fewest Runge-Kutta steps per sample: 5.
    pub substeps: usize,
    /// Amplitude of the uniform dither on the force: 2 N.
    pub dither: f64,
    /// Samples for which each dither level lasts: 5.
    pub dither_hold: usize,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            plant: CartPendulum::default(),
            sensors: Sensors::default(),
            start: [0.01, 0.25, 0.0, 0.0],
            period: 0.01,
            substeps: 5,
            dither: 2.0,
            dither_hold: 5,
        }
    }
}

impl Setup {
    /// The loop under `controller`, such as [`FuzzyController`], for stepping it or changing the plant in mid-run.
    pub fn rig<C: Controller<4, 1>>(
        &self,
        controller: C,
    ) -> Result<Rig<CartPendulum, Sensors, C, 4, 4, 1>, Error> {
        let simulator = Simulator::new(self.plant, self.start, self.period, self.substeps)?;
        let [theta, x, ..] = self.start;
        require(
            theta.abs() <= self.plant.angle_limit,
            "the starting angle",
            "within angle_limit",
            theta,
        )?;
        require(
            x.abs() <= self.plant.position_limit,
            "the starting position",
            "within position_limit",
            x,
        )?;
        Rig::new(simulator, self.sensors, controller)?.with_dither([self.dither], self.dither_hold)
    }

    /// A record under the [`FuzzyController`]. The paper's has 7,500 samples.
    pub fn record(&self, samples: usize, rng: &mut impl Rng) -> Result<Record<4, 4, 1>, Error> {
        self.rig(FuzzyController)?.record(samples, rng)
    }
}
