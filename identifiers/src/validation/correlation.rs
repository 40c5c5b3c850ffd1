//! Correlations of residuals, with the bands that chance explains.

use dynid_estimators::dot;
use rayon::prelude::*;

use crate::{Record, Scale};

/// Correlations are taken up to this lag, or a quarter of the rows.
const LAGS: usize = 25;
/// The two-sided 99% point of the normal distribution.
const NORMAL_99: f64 = 2.576;

/// The correlation of the residual e\[k\] with a signal s\[k − lag\], at consecutive lags.
#[derive(Clone, Debug, PartialEq)]
pub struct Correlation {
    /// The lag of the first value.
    pub first_lag: isize,
    /// The correlation coefficients.
    pub values: Vec<f64>,
    /// If the two are independent, each value lies within ±`band` with probability 99%.
    ///
    /// For the autocorrelation it is 2.576/√N. For a cross-correlation, Bartlett's formula widens it by
    /// √(Σ ρₑ(l) ρₛ(l)), since slow signals correlate more by chance.
    pub band: f64,
}

impl Correlation {
    /// The lags whose values lie outside the band.
    pub fn outside(&self) -> impl Iterator<Item = isize> {
        (self.first_lag..)
            .zip(&self.values)
            .filter(|(_, value)| value.abs() > self.band)
            .map(|(lag, _)| lag)
    }
}

/// One output's autocorrelation and its cross-correlation with each input. `residuals` has a column per record.
pub(super) fn of_residuals(
    residuals: &[Vec<f64>],
    records: &[Record],
) -> (Correlation, Vec<Correlation>) {
    let rows = residuals.iter().flatten().filter(|value| !value.is_nan()).count();
    let lags = LAGS.min(rows / 4).max(1) as isize;
    let band = NORMAL_99 / (rows as f64).sqrt();
    let residual = normalised(residuals.iter().map(Vec::as_slice));
    let own = correlate(&residual, &residual, 1, lags);
    let with_input = |index: usize| {
        let input = normalised(records.iter().map(|record| &record.inputs()[index][..]));
        let overlap: f64 =
            correlate(&input, &input, 1, lags).iter().zip(&own).map(|(a, b)| a * b).sum();
        let values = correlate(&residual, &input, -lags, lags);
        Correlation { first_lag: -lags, values, band: band * (1.0 + 2.0 * overlap).max(1.0).sqrt() }
    };
    let cross = (0..records[0].inputs().len()).map(with_input).collect();
    (Correlation { first_lag: 1, values: own, band }, cross)
}

/// Joins the pieces with zeros between them, so that no lag crosses a join. The result has mean 0 and length 1, and is
/// 0 where a value is missing.
fn normalised<'a>(pieces: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let mut joined: Vec<f64> =
        pieces.flat_map(|piece| piece.iter().copied().chain([f64::NAN; LAGS])).collect();
    let count = joined.iter().filter(|value| !value.is_nan()).count() as f64;
    let scale = Scale::of(joined.iter().copied());
    for value in &mut joined {
        *value = scale
            .filter(|_| !value.is_nan())
            .map_or(0.0, |scale| scale.standardise(*value) / count.sqrt());
    }
    joined
}

/// Σₖ a\[k\] b\[k − lag\] for each lag from `first` to `last`.
fn correlate(a: &[f64], b: &[f64], first: isize, last: isize) -> Vec<f64> {
    let at_lag = |lag: isize| {
        let (a, b) =
            if lag >= 0 { (&a[lag.unsigned_abs()..], b) } else { (a, &b[lag.unsigned_abs()..]) };
        dot(a, b)
    };
    (first..=last).into_par_iter().map(at_lag).collect()
}
