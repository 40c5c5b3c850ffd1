//! The usual error figures.

use crate::Scale;

/// How far predictions ŷ are from measurements y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// The rows that were scored.
    pub rows: usize,
    /// √(mean (y − ŷ)²).
    pub rmse: f64,
    /// `rmse` over the standard deviation of y in the scored rows; NaN if y is constant there.
    pub nrmse: f64,
    /// mean |y − ŷ|.
    pub mae: f64,
    /// 1 − `nrmse`².
    pub r2: f64,
}

impl Errors {
    /// Scores the pairs (y, ŷ) in which neither is NaN, or gives `None` if there are none.
    pub fn of(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let pairs = pairs.filter(|(measured, predicted)| !measured.is_nan() && !predicted.is_nan());
        let scale = Scale::of(pairs.clone().map(|(measured, _)| measured))?;
        let (mut rows, mut squares, mut magnitudes) = (0, 0.0, 0.0);
        for error in pairs.map(|(measured, predicted)| measured - predicted) {
            (rows, squares, magnitudes) =
                (rows + 1, squares + error * error, magnitudes + error.abs());
        }
        let rmse = (squares / rows as f64).sqrt();
        let nrmse = if scale.is_constant() { f64::NAN } else { rmse / scale.deviation };
        Some(Self { rows, rmse, nrmse, mae: magnitudes / rows as f64, r2: 1.0 - nrmse * nrmse })
    }
}
