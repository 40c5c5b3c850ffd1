//! Fitting an [`Estimate`]. The work is done on dynamics of any type.

use faer::Mat;

use super::arma::Arma;
use super::data::Data;
use super::dynamics::Dynamics;
use super::erased::AnyDynamics;
use super::estimate::{Estimate, Information};
use super::noise::{Noise, weight};
use super::objective::{Normal, Objective, Point, Settings, errors, whiten};
use super::solver::{RIGID, step};

/// The noise is measured afresh once the squares of the residuals, outliers apart, have fallen to this share.
const STALE: f64 = 0.7;

impl<D: Dynamics> Estimate<D> {
    /// The estimate after a [`fit`](Self::fit).
    pub fn fitted(mut self, data: &Data, settings: Settings) -> Self {
        self.fit(data, settings);
        self
    }

    /// Lowers the cost on `data`, and measures the noise that is left. With no steps it only measures.
    pub fn fit(&mut self, data: &Data, settings: Settings) {
        let mut boxed = self.boxed();
        boxed.descend(data, settings);
        *self = self.unboxed(boxed);
    }

    /// A [`fit`](Self::fit) that is given up once its present pace would not bring its `lead` over a rival up to 0.
    pub fn race(&mut self, data: &Data, settings: Settings, lead: impl Fn(&Self) -> f64) {
        const LAP: usize = 2;
        let mut before = f64::NEG_INFINITY;
        for left in (0..settings.steps.div_ceil(LAP)).rev() {
            self.fit(data, Settings { steps: LAP, ..settings });
            let now = lead(self);
            if self.converged || now + left as f64 * (now - before) < 0.0 {
                break;
            }
            before = now;
        }
    }

    /// The simulation less the measurement, laid out as `data.y`.
    pub fn errors(&self, data: &Data) -> Vec<f64> {
        errors(&self.dynamics, data, &self.starts)
    }

    /// The cost near this estimate, or `None` if its derivatives overflow.
    pub fn information(&self, data: &Data, settings: Settings) -> Option<Information> {
        self.boxed().expand(data, settings)
    }

    pub(super) fn boxed<'d>(&self) -> Estimate<Boxed<'d>>
    where
        D: 'd,
    {
        self.clone().map(|dynamics| Boxed(Box::new(dynamics)))
    }

    pub(super) fn unboxed(&self, boxed: Estimate<Boxed<'_>>) -> Self {
        boxed.map(|boxed| {
            let mut dynamics = self.dynamics.clone();
            dynamics.set_parameters(&boxed.parameters());
            dynamics
        })
    }
}

pub(super) struct Boxed<'d>(Box<dyn AnyDynamics<'d> + 'd>);

impl<'d> std::ops::Deref for Boxed<'d> {
    type Target = dyn AnyDynamics<'d> + 'd;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl<'d> Estimate<Boxed<'d>> {
    fn descend(&mut self, data: &Data, settings: Settings) {
        let (mut objective, mut point) = self.begin(data, settings);
        let (mut measured_at, mut freedom) = (inliers(&point), 0.0);
        self.converged = false;
        for taken in 1..=settings.steps {
            let normal = objective.linearise(&point);
            let next = step(&objective, &point, &normal, &mut self.damping, settings.tolerance);
            self.converged = next
                .as_ref()
                .is_none_or(|step| step.gain < settings.tolerance && !step.is_held_back);
            self.steps += 1;
            point = next.map_or(point, |step| step.point);
            if self.converged || taken == settings.steps {
                freedom = freedom_of_starts(&objective, &normal);
                break;
            }
            if !settings.holds_noise && inliers(&point) < STALE * measured_at {
                self.keep(&objective, &point);
                self.measure(data, &point.errors);
                objective = Objective::new(&*self.dynamics, &self.noise, data, settings);
                point = objective.weigh(point);
                measured_at = inliers(&point);
            }
        }
        self.penalty = objective.prior_cost(&point) + freedom;
        self.cost = objective.cost(&point) + freedom;
        self.keep(&objective, &point);
        if !settings.holds_noise {
            self.measure(data, &point.errors);
        }
    }

    fn expand(&mut self, data: &Data, settings: Settings) -> Option<Information> {
        let (mut objective, point) = self.begin(data, Settings { holds_noise: true, ..settings });
        let mut normal = objective.linearise(&point);
        let least = normal.arrow.diagonal().into_iter().map(|entry| 1e-14 * entry + 1e-100);
        let extra: Vec<f64> =
            least.zip(&objective.priors).map(|(least, prior)| least + prior.precision).collect();
        let reduced = normal.arrow.reduce(&extra)?;
        reduced.eliminate(&mut normal.gradient);
        normal.gradient.truncate(objective.shared);
        let size = objective.shared;
        let matrix = Mat::from_fn(size, size, |i, j| reduced.shared[(i.max(j), i.min(j))]);
        let is_finite = (0..size).all(|i| matrix[(i, i)] < 1e150);
        is_finite.then(|| Information {
            matrix,
            gradient: normal.gradient,
            cost: objective.cost(&point),
        })
    }

    pub(super) fn begin<'a>(
        &mut self,
        data: &'a Data,
        settings: Settings,
    ) -> (Objective<'a>, Point<'d>) {
        let objective = Objective::new(&*self.dynamics, &self.noise, data, settings);
        let priors = &objective.priors[objective.shared..];
        if self.starts.len() != priors.len() {
            self.starts = priors.iter().map(|prior| prior.mean).collect();
        }
        let point = self.point(&objective);
        if settings.holds_noise {
            return (objective, point);
        }
        self.measure(data, &point.errors);
        let objective = Objective::new(&*self.dynamics, &self.noise, data, settings);
        let point = objective.weigh(point);
        (objective, point)
    }

    pub(super) fn point(&self, objective: &Objective<'_>) -> Point<'d> {
        let armas: Vec<Arma> = self.noise.iter().map(|noise| noise.arma.clone()).collect();
        let mut unknowns = self.dynamics.parameters();
        unknowns.extend(armas.iter().flat_map(|arma| &arma.parameters));
        unknowns.truncate(objective.shared);
        unknowns.extend(&self.starts);
        objective.point(&*self.dynamics, &armas, unknowns)
    }

    pub(super) fn keep(&mut self, objective: &Objective<'_>, point: &Point<'d>) {
        self.dynamics = Boxed(point.dynamics.at(&point.unknowns[..objective.parameters]));
        self.starts = point.unknowns[objective.shared..].to_vec();
        self.noise
            .iter_mut()
            .zip(&point.armas)
            .for_each(|(noise, arma)| noise.arma.clone_from(arma));
    }

    /// Left-out values are included, so that a model that starts to overfit meets stronger priors, not weaker ones.
    fn measure(&mut self, data: &Data, errors: &[f64]) {
        let mut known: Vec<bool> = errors.iter().map(|error| !error.is_nan()).collect();
        data.heads(self.dynamics.lead()).for_each(|cells| known[cells].fill(false));
        for (output, noise) in self.noise.iter_mut().enumerate() {
            let innovations = whiten(&noise.arma, data, &known, errors, output).0;
            let cells = (output..errors.len()).step_by(data.outputs).zip(innovations);
            let (errors, innovations): (Vec<f64>, Vec<f64>) = cells
                .filter(|&(cell, _)| known[cell])
                .map(|(cell, news)| (errors[cell], news))
                .unzip();
            *noise = Noise::measure(std::mem::take(&mut noise.arma), &errors, &innovations);
        }
    }
}

fn inliers(point: &Point<'_>) -> f64 {
    point
        .residuals
        .iter()
        .filter(|&&residual| weight(residual) == 1.0)
        .map(|residual| residual * residual)
        .sum()
}

/// The Occam factor of the first states: twice the logarithm of how far the data narrow their priors.
fn freedom_of_starts(objective: &Objective<'_>, normal: &Normal) -> f64 {
    let precisions: Vec<f64> = objective
        .priors
        .iter()
        .map(|prior| if prior.is_free() { prior.precision.max(1e-6) } else { RIGID })
        .collect();
    let before: f64 =
        precisions[objective.shared..].iter().map(|&precision| libm::log(precision)).sum();
    let reduced = (precisions.len() > objective.shared).then(|| normal.arrow.reduce(&precisions));
    reduced.flatten().map_or(0.0, |reduced| reduced.own_log_determinant() - before)
}
