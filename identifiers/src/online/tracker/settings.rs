//! What the caller may fix about a tracker.

use crate::{Error, MAX_DEGREE, MAX_DELAY, MAX_LAGS};

/// The most rows by which an output may arrive late.
pub const MAX_OUTPUT_DELAY: usize = 10_000;

/// What learns the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Estimator {
    /// Recursive least squares with forgetting.
    #[default]
    Rls,
    /// The Kalman filter on weights that take a random walk.
    Kalman,
    /// The unscented filter on the same.
    Ukf,
}

/// The terms that past values are expanded into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Expansion {
    /// All products of the values.
    #[default]
    Volterra,
    /// Chebyshev polynomials of each value, with no cross terms.
    Chebyshev,
    /// All products of the values' sigmoids, as in a recurrent high-order neural network.
    Sigmoid,
}

/// The settings of a [`Tracker`](super::Tracker). `None` leaves a choice to it.
///
/// The variances are those of standardised signals, so they have no units. Only their ratios affect the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct TrackerSettings {
    /// What learns the weights.
    pub estimator: Estimator,
    /// Whether to add and drop terms, with an [`AdaptiveRls`](crate::online::AdaptiveRls).
    pub adapt: bool,
    /// The kind of terms; Volterra by default.
    pub basis: Option<Expansion>,
    /// The past values of each signal: 2 by default, or 4 with `adapt`.
    pub lags: Option<usize>,
    /// The highest degree of a term. By default it is 1, or 2 if a `basis` is named. With `adapt` it is the highest
    /// up to 3 that gives at most 1,000 candidates.
    pub degree: Option<usize>,
    /// The rows that pass before an input acts: 1 by default, or 0 for an output that is seldom measured.
    pub delay: Option<usize>,
    /// How many rows before its own an output's value was sampled.
    pub output_delay: usize,
    /// RLS's λ. By default the memory is 100 values, or 5 for each weight if that is more.
    pub forgetting: Option<f64>,
    /// P₀. By default it is 10⁶·R, or R for the weights of a fitted model or of an output that is seldom measured.
    pub initial_variance: Option<f64>,
    /// The filters' Q. By default it is 10⁻⁴·R.
    pub drift_variance: Option<f64>,
    /// The filters' R. By default, and for RLS, it is 1.
    pub noise_variance: Option<f64>,
}

impl TrackerSettings {
    /// Refuses a value that is out of range, and a setting that the estimator does not have.
    pub fn check(&self) -> Result<(), Error> {
        let counts = [
            ("the number of lags", self.lags, 0..=MAX_LAGS),
            ("the degree", self.degree, 1..=MAX_DEGREE),
            ("the delay", self.delay, 0..=MAX_DELAY),
            ("the output delay", Some(self.output_delay), 0..=MAX_OUTPUT_DELAY),
        ];
        for (name, value, range) in counts {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(Error::setting(
                    name,
                    format!("from {} to {}", range.start(), range.end()),
                    value,
                ));
            }
        }
        let is_rls = self.estimator == Estimator::Rls;
        let numbers = [
            ("the forgetting factor", self.forgetting, 0.01..=1.0, is_rls),
            ("the initial variance P0", self.initial_variance, 1e-30..=1e30, true),
            ("the drift variance Q", self.drift_variance, 0.0..=1e30, !is_rls),
            ("the noise variance R", self.noise_variance, 1e-30..=1e30, !is_rls),
        ];
        for (name, value, range, applies) in numbers {
            let Some(value) = value else { continue };
            if !applies {
                let owner = if is_rls { "kalman or ukf" } else { "rls" };
                return Err(Error::setting(
                    name,
                    format!("left out unless the estimator is {owner}"),
                    value,
                ));
            }
            if !range.contains(&value) {
                return Err(Error::setting(
                    name,
                    format!("from {:?} to {:?}", range.start(), range.end()),
                    value,
                ));
            }
        }
        if self.adapt && !is_rls {
            let estimator = format!("{:?}", self.estimator).to_lowercase();
            return Err(Error::setting("the estimator", "rls to adapt the structure", estimator));
        }
        Ok(())
    }
}
