//! Many settings of the closed-form filter on one record, a setting to each vector lane.

use super::{COUNT, REGRESSORS, Variances};
use crate::simd::{Isa, LANES, Quad, vectorized};
use crate::{Error, check};

/// The vectors that take each row in turn. They are independent, so the processor overlaps their divisions, and
/// few enough that their states stay in the first cache.
const IN_FLIGHT: usize = 16;

/// The mean squared a-priori error of a fresh [`KalmanRegression`](crate::KalmanRegression) on one record, for each
/// of many settings. This is the objective for tuning P₀, Q and R, at a fraction of the cost of a run for each.
///
/// `regressors` holds a row for each of the `targets`, one row after another. A score that is not finite is
/// returned as +∞. A setting's score does not depend on its place in `settings` or on the others, to the last bit.
/// The cost of a setting is lowest from about 16 settings a call.
///
/// # Errors
/// If the record is empty, ragged or not finite, or if `KalmanRegression::new` would refuse a setting.
pub fn score_variances(
    regressors: &[f64],
    targets: &[f64],
    settings: &[Variances],
) -> Result<Vec<f64>, Error> {
    check::setting("the number of targets", "at least 1", 0.0, !targets.is_empty())?;
    let size = regressors.len() / targets.len();
    check::length(REGRESSORS, regressors, size.max(1) * targets.len())?;
    check::size(COUNT, size)?;
    settings.iter().try_for_each(Variances::check)?;

    let mut scores = Vec::with_capacity(settings.len() + LANES);
    let batches = settings.len().div_ceil(IN_FLIGHT * LANES).max(1);
    for batch in
        settings.chunks(settings.len().div_ceil(batches).next_multiple_of(LANES).max(LANES))
    {
        macro_rules! with_size {
            ($($known:literal)*) => {
                match size {
                    $($known => vectorized!(|isa| {
                        run(isa, regressors, targets, batch, &mut [isa.splat(0.0); $known], &mut scores)
                    }),)*
                    _ => vectorized!(|isa| {
                        run(isa, regressors, targets, batch, &mut vec![isa.splat(0.0); size], &mut scores)
                    }),
                }
            };
        }
        with_size!(1 2 3 4 5 6);
    }
    scores.truncate(settings.len());
    // A value that is not finite spoils every score, so the record needs no check until one is spoilt.
    if scores.iter().any(|score| score.is_infinite()) {
        check::finite(REGRESSORS, regressors)?;
        check::finite("the targets", targets)?;
    }
    Ok(scores)
}

/// The scalars of four filters.
#[derive(Clone, Copy)]
struct Scalars<Q> {
    drift: Q,
    noise: Q,
    squared_errors: Q,
    error: Q,
    /// 1 / (R + xᵀP·x).
    precision: Q,
}

/// Appends a score for each lane. `px` has an entry for each weight: when it is an array, the loops over the weights
/// unroll and it lives in registers.
#[inline(always)]
fn run<I: Isa>(
    isa: I,
    regressors: &[f64],
    targets: &[f64],
    settings: &[Variances],
    px: &mut [I::Quad],
    scores: &mut Vec<f64>,
) {
    let (n, zero) = (px.len(), isa.splat(0.0));
    // For each vector: the weights, P·x, and the lower triangle of P, row by row.
    let stride = 2 * n + n * (n + 1) / 2;
    let mut states = vec![zero; stride * settings.len().div_ceil(LANES)];
    let mut scalars = Vec::new();
    for (group, state) in settings.chunks(LANES).zip(states.chunks_exact_mut(stride)) {
        let lanes: [Variances; LANES] =
            std::array::from_fn(|lane| group[lane.min(group.len() - 1)]);
        for i in 0..n {
            state[2 * n + i * (i + 3) / 2] = isa.quad(lanes.map(|lane| lane.initial + lane.drift));
        }
        let (drift, noise) =
            (isa.quad(lanes.map(|lane| lane.drift)), isa.quad(lanes.map(|lane| lane.noise)));
        scalars.push(Scalars { drift, noise, squared_errors: zero, error: zero, precision: zero });
    }

    for (x, &target) in regressors.chunks_exact(n).zip(targets) {
        for (state, scalars) in states.chunks_exact_mut(stride).zip(&mut scalars) {
            let (weights, rest) = state.split_at_mut(n);
            let (saved, p) = rest.split_at_mut(n);
            for i in 0..n {
                let row = &p[i * (i + 1) / 2..][..=i];
                px[i] = row[i] * isa.splat(x[i]);
                for j in 0..i {
                    px[i] = px[i].add_product(row[j], isa.splat(x[j]));
                    px[j] = px[j].add_product(row[j], isa.splat(x[i]));
                }
            }
            let (mut error, mut variance) = (isa.splat(target), scalars.noise);
            for i in 0..n {
                error = error.sub_product(weights[i], isa.splat(x[i]));
                variance = variance.add_product(px[i], isa.splat(x[i]));
                saved[i] = px[i];
            }
            scalars.error = error;
            scalars.precision = isa.splat(1.0) / variance;
        }
        for (state, scalars) in states.chunks_exact_mut(stride).zip(&mut scalars) {
            let (weights, rest) = state.split_at_mut(n);
            let (saved, p) = rest.split_at_mut(n);
            let Scalars { drift, error, precision, .. } = *scalars;
            scalars.squared_errors = scalars.squared_errors.add_product(error, error);
            for i in 0..n {
                px[i] = saved[i];
                let gain = px[i] * precision;
                weights[i] = weights[i].add_product(gain, error);
                let row = &mut p[i * (i + 1) / 2..][..=i];
                for j in 0..i {
                    row[j] = row[j].sub_product(gain, px[j]);
                }
                row[i] = row[i].sub_product(gain, px[i]) + drift;
            }
        }
    }

    for scalars in scalars {
        let means = (scalars.squared_errors / isa.splat(targets.len() as f64)).block().0;
        scores.extend(means.map(|mean| if mean.is_finite() { mean } else { f64::INFINITY }));
    }
}
