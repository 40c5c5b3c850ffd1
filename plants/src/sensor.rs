//! From true states to measurements.

use crate::error::{self, Error};
use crate::standard_normal;
use rand::Rng;

/// Makes `Y` measurements of `X` states. A closure `|x| y` is a sensor without noise.
pub trait Sensor<const X: usize, const Y: usize> {
    /// Reads `state`. For filters and differences, `previous` is the reading of `period` seconds ago, if there was one.
    fn measure(
        &self,
        state: &[f64; X],
        previous: Option<&[f64; Y]>,
        period: f64,
        rng: &mut dyn Rng,
    ) -> [f64; Y];

    /// Checks the parameters. A [`Rig`](crate::Rig) calls it before it accepts the sensor.
    fn validate(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl<F: Fn(&[f64; X]) -> [f64; Y], const X: usize, const Y: usize> Sensor<X, Y> for F {
    fn measure(&self, state: &[f64; X], _: Option<&[f64; Y]>, _: f64, _: &mut dyn Rng) -> [f64; Y] {
        self(state)
    }
}

/// Measures every state with white Gaussian noise of these standard deviations, drawn in state order.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GaussianNoise<const X: usize>(pub [f64; X]);

impl<const X: usize> Sensor<X, X> for GaussianNoise<X> {
    fn measure(
        &self,
        state: &[f64; X],
        _: Option<&[f64; X]>,
        _: f64,
        rng: &mut dyn Rng,
    ) -> [f64; X] {
        std::array::from_fn(|i| state[i] + self.0[i] * standard_normal(rng))
    }

    fn validate(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|&deviation| error::non_negative("noise", deviation))
    }
}

/// Rounds `value` to the nearest multiple of `resolution`. A resolution of 0 leaves it as it is.
pub fn quantize(value: f64, resolution: f64) -> f64 {
    let counts = value / resolution;
    if counts.is_finite() { resolution * counts.round() } else { value }
}
