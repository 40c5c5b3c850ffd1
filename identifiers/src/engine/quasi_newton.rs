//! The solver for thousands of parameters: L-BFGS on adjoint gradients, with a [`Metric`] as its first curvature.
//!
//! The cost has white noise, the heavy-tailed loss, normal priors and the family's barrier. A step takes a few
//! simulations, where J would take one for each parameter. Its memory is that of one call.

use dynid_estimators::dot;
use rayon::prelude::*;

use super::data::{Data, hold};
use super::dynamics::Adjoint;
use super::estimate::Estimate;
use super::metric::{Inverse, Metric};
use super::noise::{loss, weight};
use super::objective::{Objective, Settings};

/// A step must gain this share of what its slope promises (Armijo's rule).
const SUFFICIENT: f64 = 1e-4;
/// The most cuts of one step.
const CUTS: usize = 8;
/// The damping, as a share of the curvature that a weight on an output has times the size of the errors.
const DAMPING: f64 = 0.2;
/// The metric is scaled by the flattest of so many steps, or one rough patch would shorten all that follow.
const RECENT: usize = 8;

/// The unknowns, with the cost and half its gradient.
struct Place {
    unknowns: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

impl<D: Adjoint> Estimate<D> {
    /// Lowers the cost on `data` with as many gradients as `settings` has steps, and measures the noise that is left.
    ///
    /// `perturbation` is empty, or is added to the residuals.
    pub fn glide(
        &mut self,
        data: &Data,
        settings: Settings,
        metric: &Metric,
        perturbation: &[f64],
    ) {
        let objective = Objective::new(&self.dynamics, &self.noise, data, settings);
        // What JᵀJ leaves out of the curvature grows with the errors. So does this price on changing the model's inner
        // signals, seen or not (structural damping; Martens and Sutskever 2011).
        let outputs = objective.scales.iter().zip(&self.noise);
        let pull =
            outputs.map(|(scale, noise)| scale * scale * noise.mean_square.sqrt()).sum::<f64>();
        let price = DAMPING * pull * data.rows() as f64;
        let damping: Vec<f64> =
            self.dynamics.spans().iter().map(|span| price / (span * span)).collect();
        let Some(inverse) = metric.inverse(data.values(), &objective.priors, &damping) else {
            return;
        };
        let at = |unknowns| self.place(&objective, data, unknowns, perturbation);
        let mut place = at([&self.dynamics.parameters()[..], &self.starts].concat());
        let (mut pairs, mut left) = (Vec::new(), settings.steps);
        while left > 0 {
            let direction = direction(&pairs, &inverse, &place.gradient);
            let (slope, mut length) = (2.0 * dot(&direction, &place.gradient), 1.0);
            if -slope < settings.tolerance {
                break;
            }
            let next = (0..CUTS).find_map(|_| {
                left = left.saturating_sub(1);
                let trial = at(place
                    .unknowns
                    .iter()
                    .zip(&direction)
                    .map(|(x, d)| x + length * d)
                    .collect());
                let excess = trial.cost - place.cost - length * slope;
                if trial.cost <= place.cost + SUFFICIENT * length * slope {
                    return Some(trial);
                }
                // The minimum of the parabola through what is known.
                length *= hold(-length * slope / (2.0 * excess), 0.1, 0.5);
                None
            });
            let Some(next) = next else { break };
            pairs.extend(Pair::between(&place, &next, &inverse));
            place = next;
        }
        self.starts = place.unknowns.split_off(objective.shared);
        self.dynamics.set_parameters(&place.unknowns);
        self.steps += settings.steps - left;
        self.fit(data, Settings { steps: 0, ..settings });
    }

    fn place(
        &self,
        objective: &Objective<'_>,
        data: &Data,
        mut unknowns: Vec<f64>,
        perturbation: &[f64],
    ) -> Place {
        let (shared, mut dynamics) = (objective.shared, self.dynamics.clone());
        unknowns
            .iter_mut()
            .zip(&objective.priors)
            .for_each(|(x, prior)| *x = hold(*x, prior.low, prior.high));
        dynamics.set_parameters(&unknowns[..shared]);
        let starts = (unknowns.len() - shared) / data.runs.len();
        let of_run = |(index, rows)| {
            let (run, cells, mut cost) = (data.run(rows), data.cells(rows), 0.0);
            let mut pull = |outputs: &mut [f64]| {
                for ((output, cell), scale) in
                    outputs.iter_mut().zip(cells.clone()).zip(objective.scales.iter().cycle())
                {
                    let residual = match objective.counts[cell] {
                        true => {
                            scale * (*output - data.y[cell])
                                + perturbation.get(cell).unwrap_or(&0.0)
                        }
                        false => 0.0,
                    };
                    cost += loss(residual * residual);
                    *output = scale * residual * weight(residual).powi(2);
                }
            };
            let slopes =
                dynamics.gradient(&run, &unknowns[shared + index * starts..][..starts], &mut pull);
            (cost, slopes)
        };
        let parts: Vec<(f64, Vec<f64>)> = data.runs.par_iter().enumerate().map(of_run).collect();
        let (mut cost, mut gradient) = (0.0, vec![0.0; shared]);
        for (own, slopes) in parts {
            gradient.iter_mut().zip(&slopes[..shared]).for_each(|(sum, slope)| *sum += slope);
            gradient.extend(&slopes[shared..]);
            cost += own;
        }
        cost += dynamics.barrier(&mut gradient);
        for ((slope, value), prior) in gradient.iter_mut().zip(&unknowns).zip(&objective.priors) {
            cost += prior.precision * (value - prior.mean).powi(2);
            *slope =
                if prior.is_free() { *slope + prior.precision * (value - prior.mean) } else { 0.0 };
        }
        // A simulation that is chaotic has a cost, but no gradient to follow.
        Place {
            cost: if dot(&gradient, &gradient).is_finite() { cost } else { f64::INFINITY },
            unknowns,
            gradient,
        }
    }
}

/// A step, and how the gradient changed along it.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
    /// How much flatter the cost was than the metric says.
    scale: f64,
}

impl Pair {
    fn between(old: &Place, new: &Place, inverse: &Inverse) -> Option<Self> {
        let less = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let (step, change) =
            (less(&new.unknowns, &old.unknowns), less(&new.gradient, &old.gradient));
        let (curvature, mut expected) = (dot(&step, &change), change.clone());
        inverse.apply(&mut expected);
        let scale = curvature / dot(&change, &expected);
        (curvature > 0.0).then_some(Self { step, change, curvature, scale })
    }
}

/// The two-loop recursion (Nocedal and Wright, *Numerical Optimization*, algorithm 7.4).
fn direction(pairs: &[Pair], inverse: &Inverse, gradient: &[f64]) -> Vec<f64> {
    let add = |sums: &mut [f64], factor: f64, list: &[f64]| {
        sums.iter_mut().zip(list).for_each(|(sum, value)| *sum += factor * value);
    };
    let (mut direction, mut weights): (Vec<f64>, _) =
        (gradient.iter().map(|slope| -slope).collect(), Vec::new());
    for pair in pairs.iter().rev() {
        weights.push(dot(&pair.step, &direction) / pair.curvature);
        add(&mut direction, -weights[weights.len() - 1], &pair.change);
    }
    inverse.apply(&mut direction);
    let scale =
        pairs.iter().rev().take(RECENT).map(|pair| pair.scale).reduce(f64::max).unwrap_or(1.0);
    direction.iter_mut().for_each(|entry| *entry *= scale);
    for (pair, weight) in pairs.iter().zip(weights.into_iter().rev()) {
        let excess = weight - dot(&pair.change, &direction) / pair.curvature;
        add(&mut direction, excess, &pair.step);
    }
    direction
}
