//! Kalman filters for the state of a [`System`].

mod core;
mod extended;
mod linear;
mod system;
mod unscented;

pub use extended::{ExtendedKalmanFilter, KalmanFilter, jacobian_error};
pub use linear::LinearSystem;
pub use system::{FnSystem, System, wrap};
pub use unscented::UnscentedKalmanFilter;

use crate::Error;

/// Where a filter starts, and the noise that it expects. Matrices are row by row, symmetric and positive
/// semidefinite; [`diagonal`] makes the usual kind.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FilterSettings {
    /// x₀, the starting estimate.
    pub state: Vec<f64>,
    /// P₀, its covariance.
    pub covariance: Vec<f64>,
    /// Q, the covariance that the process gains in unit time: a step adds Q·dt. For a model that counts in
    /// samples, dt is 1.
    pub process_noise: Vec<f64>,
    /// R, the covariance of the measurement's noise.
    pub measurement_noise: Vec<f64>,
}

/// The square matrix with these values on its diagonal, row by row.
pub fn diagonal(values: &[f64]) -> Vec<f64> {
    let mut matrix = vec![0.0; values.len() * values.len()];
    matrix
        .iter_mut()
        .step_by(values.len() + 1)
        .zip(values)
        .for_each(|(entry, value)| *entry = *value);
    matrix
}

/// Estimates the state of a [`System`]. `predict` and `update` may come in any order. No method but the two that
/// return a `Vec` allocates, and one that returns an error has changed nothing.
pub trait Filter {
    /// Moves the estimate a time `dt` ahead, under the input `u`.
    ///
    /// # Errors
    /// If `u` has the wrong length, `dt` is negative, or they or the system's results are not finite.
    fn predict(&mut self, u: &[f64], dt: f64) -> Result<(), Error>;

    /// Corrects the estimate with the measurement `z`, in which NaN marks a missing component.
    ///
    /// # Errors
    /// If `z` has the wrong length or an infinite value, if the system's results are not finite, or if a component
    /// without noise is already known exactly.
    fn update(&mut self, z: &[f64]) -> Result<(), Error>;

    /// The estimate x.
    fn state(&self) -> &[f64];

    /// Its covariance P, row by row.
    fn covariance(&self) -> Vec<f64>;

    /// The last update's innovation ν, the measurement less its prediction, with NaN where a component was missing.
    fn innovation(&self) -> &[f64];

    /// Its covariance S, row by row.
    fn innovation_covariance(&self) -> Vec<f64>;

    /// The last update's normalised innovation squared, νᵀS⁻¹ν. When the model is right, it is χ² with a degree of
    /// freedom for each component that was present.
    fn nis(&self) -> f64;

    /// The log-density of the last measurement, −½(νᵀS⁻¹ν + ln det 2πS), over the components that were present.
    /// Its sum over a record is the record's log-likelihood.
    fn log_likelihood(&self) -> f64;

    /// Replaces Q, for noise that varies or is not proportional to `dt`.
    ///
    /// # Errors
    /// Unless it is a covariance of the right size.
    fn set_process_noise(&mut self, q: &[f64]) -> Result<(), Error>;

    /// Replaces R.
    ///
    /// # Errors
    /// Unless it is a covariance of the right size.
    fn set_measurement_noise(&mut self, r: &[f64]) -> Result<(), Error>;
}
