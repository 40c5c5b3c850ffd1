//! The derivatives of a model's step, by differences.

use super::blocks::SparseRow;
use crate::Model;

/// The step of a difference, for values of order 1. A power of two adds without rounding.
const SMALL: f64 = 1.0 / 16384.0;
/// Points are rounded to multiples of this, so that a state that is merely copied has a slope of exactly 1.
const GRID: f64 = 1.0 / (1u64 << 44) as f64;

/// The map from \[x; u\] to \[x⁺; y\] in a free run.
pub(super) fn step(model: &dyn Model, point: &[f64]) -> Vec<f64> {
    let (x, u) = point.split_at(model.order());
    let (mut state, mut y) = (model.mean_state(), vec![0.0; model.scaling().outputs().len()]);
    state[..x.len()].copy_from_slice(x);
    model.step_unchecked(&mut state, u, &mut y);
    state.truncate(x.len());
    state.extend(y);
    state
}

/// The rows of \[A B; C D\] at the point \[x; u\].
///
/// Differences are of second order, and taken towards the training mean: a model may be clamped just outside its range.
pub(super) fn jacobian(model: &dyn Model, point: &[f64]) -> Vec<SparseRow> {
    let (order, scaling) = (model.order(), model.scaling());
    let mut point = point.to_vec();
    point[..order].iter_mut().for_each(|x| *x = (*x / GRID).round() * GRID);
    let base = step(model, &point);
    let units: Vec<f64> = std::iter::repeat_n(1.0, order)
        .chain(scaling.outputs().iter().map(|scale| scale.deviation))
        .collect();
    let means = model.mean_state().into_iter().take(order).map(|mean| (mean, 1.0));
    let means = means.chain(scaling.inputs().iter().map(|scale| (scale.mean, scale.deviation)));

    let mut rows = vec![SparseRow::new(); base.len()];
    for (column, (mean, unit)) in means.enumerate() {
        let inward = unit.copysign(mean - point[column]);
        let [near, twice, far] = [SMALL, 2.0 * SMALL, 0.5].map(|size| {
            let mut moved = point.clone();
            moved[column] += size * inward;
            let distance = moved[column] - point[column];
            let slope = |(after, before): (f64, &f64)| (after - before) / distance;
            step(model, &moved).into_iter().zip(&base).map(slope).collect::<Vec<_>>()
        });
        for (row, entries) in rows.iter_mut().enumerate() {
            let local = 2.0 * near[row] - twice[row];
            // Where the model is linear, the long difference has the least rounding, and slow poles need every digit.
            let rounding = 64.0 * f64::EPSILON / SMALL * (base[row].abs() + units[row]) / unit;
            let slope = if (far[row] - local).abs() <= rounding { far[row] } else { local };
            if slope != 0.0 {
                entries.push((column, slope));
            }
        }
    }
    rows
}
