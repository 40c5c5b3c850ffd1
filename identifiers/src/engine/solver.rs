//! One step of the Levenberg-Marquardt method, with bounds and geodesic acceleration.

use super::objective::{Normal, Objective, Point};

/// Below this, damping is lost in the rounding of the normal equations.
const LEAST_DAMPING: f64 = 1e-14;
/// Above this, a step is too short to matter.
const MOST_DAMPING: f64 = 1e6;
/// Geodesic acceleration is trusted while 2‖a‖/‖v‖ stays below this (Transtrum and Sethna 2012).
const MOST_ACCELERATION: f64 = 0.75;

/// What the curvature of an unknown is multiplied by, for it to stay where it is.
pub(super) const RIGID: f64 = 1e30;

/// A point of lower cost.
pub(super) struct Step<'d> {
    pub point: Point<'d>,
    pub gain: f64,
    /// Whether a small gain may only mean that the damping held the step back.
    pub is_held_back: bool,
}

/// What the priors add to the diagonal of JᵀJ, and that diagonal with them. An unknown that presses on its bound gets
/// so much that it stays there.
pub(super) fn stiffness(
    objective: &Objective<'_>,
    point: &Point<'_>,
    normal: &Normal,
) -> (Vec<f64>, Vec<f64>) {
    let diagonal = normal.arrow.diagonal();
    let of_unknown = |index: usize| {
        let (prior, value, slope) =
            (objective.priors[index], point.unknowns[index], normal.gradient[index]);
        let presses = (value <= prior.low && slope >= 0.0) || (value >= prior.high && slope <= 0.0);
        // An unknown with no effect yet still needs some, for the matrix to factorise.
        let total = (diagonal[index] + prior.precision).max(1e-6);
        (if presses { RIGID * total } else { prior.precision + LEAST_DAMPING * total }, total)
    };
    (0..diagonal.len()).map(of_unknown).unzip()
}

/// Raises `damping` until a step lowers the cost. Gives `None` if no step promises more than `negligible`.
pub(super) fn step<'d>(
    objective: &Objective<'_>,
    point: &Point<'d>,
    normal: &Normal,
    damping: &mut f64,
    negligible: f64,
) -> Option<Step<'d>> {
    let (cost, (stiffness, metric)) = (objective.cost(point), stiffness(objective, point, normal));
    if !(cost + metric.iter().sum::<f64>()).is_finite() {
        return None;
    }
    let square = |step: &[f64]| step.iter().zip(&metric).map(|(x, d)| d * x * x).sum::<f64>();
    let (mut lambda, mut growth) = (*damping, 1.0);
    while lambda * growth <= MOST_DAMPING {
        (lambda, growth) = (lambda * growth, 2.0 * growth);
        let extra: Vec<f64> =
            stiffness.iter().zip(&metric).map(|(own, d)| own + lambda * d).collect();
        let Some(reduced) = normal.arrow.reduce(&extra) else { continue };
        let Some(descend) = reduced.descent() else { continue };
        let mut step = descend(&normal.gradient);
        let braking = lambda * square(&step);
        let predicted = braking - dynid_estimators::dot(&step, &normal.gradient);
        if growth > 2.0 && predicted < negligible {
            return None;
        }
        if objective.sharing.is_some() {
            let acceleration = descend(&objective.curvature(point, normal, &step));
            if 4.0 * square(&acceleration) > MOST_ACCELERATION.powi(2) * square(&step) {
                continue;
            }
            step.iter_mut().zip(acceleration).for_each(|(v, a)| *v += a / 2.0);
        }
        step.iter_mut().zip(&point.unknowns).for_each(|(step, value)| *step += value);
        if !step.iter().all(|value| value.is_finite()) {
            continue;
        }
        let trial = objective.point(&*point.dynamics, &point.armas, step);
        let gain = cost - objective.cost(&trial);
        if gain > 0.0 {
            let change = (1.0 - (2.0 * gain / predicted - 1.0).powi(3)).clamp(0.1, 2.0);
            *damping = (lambda * change).max(LEAST_DAMPING);
            let is_held_back = change < 0.5 && lambda > LEAST_DAMPING && braking > 0.05 * predicted;
            return Some(Step { point: trial, gain, is_held_back });
        }
    }
    None
}
