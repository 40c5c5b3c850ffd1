//! The cart-pendulum's instruments.

use crate::error::{self, Error};
use crate::{Sensor, quantize, standard_normal};
use rand::Rng;

/// A noisy potentiometer for the angle and an encoder for the position. Rates are differences of their readings.
///
/// ```text
/// theta[k] = quantize(θ + noise)    theta_dot[k] = (theta[k] − theta[k−1])/T
/// x[k]     = quantize(x)            x_dot[k]     = a·x_dot[k−1] + (1 − a)·(x[k] − x[k−1])/T
/// ```
///
/// Both rates read 0 at the first sample.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Sensors {
    /// Standard deviation of the angle's noise: 0.00015 rad.
    pub angle_noise: f64,
    /// One count of the angle, or 0 for no rounding: 0.0005 rad.
    pub angle_resolution: f64,
    /// One count of the position, or 0 for no rounding: 0.001 m.
    pub position_resolution: f64,
    /// a, the pole of the filter on the cart's speed: 0.75.
    pub speed_smoothing: f64,
}

impl Default for Sensors {
    fn default() -> Self {
        Self {
            angle_noise: 0.00015,
            angle_resolution: 0.0005,
            position_resolution: 0.001,
            speed_smoothing: 0.75,
        }
    }
}

impl Sensor<4, 4> for Sensors {
    fn measure(
        &self,
        state: &[f64; 4],
        previous: Option<&[f64; 4]>,
        period: f64,
        rng: &mut dyn Rng,
    ) -> [f64; 4] {
        let theta =
            quantize(state[0] + self.angle_noise * standard_normal(rng), self.angle_resolution);
        let x = quantize(state[1], self.position_resolution);
        let Some(&[last_theta, last_x, _, last_x_dot]) = previous else {
            return [theta, x, 0.0, 0.0];
        };
        let x_dot = self.speed_smoothing * last_x_dot
            + (1.0 - self.speed_smoothing) * (x - last_x) / period;
        [theta, x, (theta - last_theta) / period, x_dot]
    }

    fn validate(&self) -> Result<(), Error> {
        error::non_negative("angle_noise", self.angle_noise)?;
        error::non_negative("angle_resolution", self.angle_resolution)?;
        error::non_negative("position_resolution", self.position_resolution)?;
        error::require(
            (0.0..1.0).contains(&self.speed_smoothing),
            "speed_smoothing",
            "in [0, 1)",
            self.speed_smoothing,
        )
    }
}
