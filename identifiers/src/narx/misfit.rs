//! The size of a run's errors, and how much they depend on each other.

use dynid_estimators::dot;

use crate::fit::squared_changes;

/// A mean square of standardised errors below this is rounding.
const ROUNDING: f64 = 1e-15;
/// With a carry of 1, nothing would fix an equation's constant.
const MOST_CARRY: f64 = 0.98;

/// The errors of one output in a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Misfit {
    pub rows: f64,
    pub mean_square: f64,
    /// How many rows hold one independent error: τ = 1 + 2 Σ ρ(l)².
    pub correlation_time: f64,
    /// The part of the mean square that changes from row to row: an upper bound on the measurement noise.
    pub noise: f64,
    /// The share of each error that was taken off the next, before any of the above was measured.
    pub carry: f64,
}

impl Misfit {
    /// The misfit of what each error adds to the one before.
    ///
    /// An observer does that for dense outputs. Between sparse ones its correction dies away, and a drift would
    /// drown every term.
    pub fn of_news(errors: &[f64]) -> Self {
        let Self { mean_square, noise, .. } = Self::of(errors);
        let carry = (1.0 - noise / mean_square).clamp(0.0, MOST_CARRY);
        let news: Vec<f64> = errors.windows(2).map(|pair| pair[1] - carry * pair[0]).collect();
        Self { carry, ..Self::of(&news) }
    }

    pub fn of(errors: &[f64]) -> Self {
        let rows = errors.len().max(1) as f64;
        Self {
            rows,
            mean_square: dot(errors, errors) / rows + ROUNDING,
            correlation_time: correlation_time(errors),
            noise: squared_changes(errors) / (2.0 * rows) + ROUNDING,
            carry: 0.0,
        }
    }
}

/// 1 + 2 Σ ρ(l)², sampled at ever wider lags until the correlation is lost in its own noise.
pub(crate) fn correlation_time(values: &[f64]) -> f64 {
    let power = dot(values, values).max(f64::MIN_POSITIVE);
    let (mut time, mut lag, mut quiet) = (1.0, 1, 0);
    while lag < values.len() / 4 && quiet < 4 {
        let (square, stride) = ((dot(values, &values[lag..]) / power).powi(2), 1 + lag / 3);
        if square > 4.0 * time / values.len() as f64 {
            (time, quiet) = (time + 2.0 * square * stride as f64, 0);
        } else {
            quiet += 1;
        }
        lag += stride;
    }
    time
}
