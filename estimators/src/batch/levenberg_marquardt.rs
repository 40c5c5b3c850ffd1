//! Nonlinear least squares.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, MatMut, Side};

use crate::{Error, check};

/// Below this, damping is lost in the rounding of the normal equations.
const MIN_DAMPING: f64 = 1e-15;
/// Above this, a step is too short to change the cost.
const MAX_DAMPING: f64 = 1e12;
/// Geodesic acceleration is trusted while 2‖a‖/‖v‖ stays below this.
const MAX_ACCELERATION: f64 = 0.75;

/// A cost Σ rᵢ(θ)² to minimise, with residuals r = model − measured and their Jacobian J = ∂r/∂θ.
///
/// The problem forms JᵀJ and Jᵀr itself, so it never has to store J. [`Gram`](super::Gram) does that from rows.
pub trait Problem {
    /// The cost at `parameters`. NaN or infinity rejects the point.
    fn cost(&mut self, parameters: &[f64]) -> f64;

    /// Adds JᵀJ and Jᵀr at `parameters` to `normal`, which starts at zero, and returns the cost there.
    ///
    /// It is called once at the start of each iteration. A problem may reweight itself then: trial points are
    /// compared only with the cost that this returns.
    fn linearise(&mut self, parameters: &[f64], normal: &mut NormalEquations) -> f64;

    /// For geodesic acceleration, writes Jᵀr″ to `out` and returns `true`. Here r″ is the second derivative of
    /// r(`parameters` + t·`direction`) at t = 0, and `parameters` is the point that was last linearised.
    fn curvature(&mut self, parameters: &[f64], direction: &[f64], out: &mut [f64]) -> bool {
        let _ = (parameters, direction, out);
        false
    }
}

/// JᵀJ and Jᵀr for n parameters.
#[derive(Debug)]
pub struct NormalEquations {
    /// JᵀJ, with entry (i, j) at i·n + j. Only the entries with j ≤ i are read.
    pub matrix: Box<[f64]>,
    /// Jᵀr, which is half the gradient of the cost.
    pub gradient: Box<[f64]>,
}

/// How [`LevenbergMarquardt`] starts and stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The first λ. Use less for a start that is known to be close.
    pub damping: f64,
    /// Stop when an iteration cuts the cost by less than this fraction, and no larger cut is in sight.
    pub tolerance: f64,
    /// Whether D is the diagonal of JᵀJ, which makes the steps independent of the parameters' units, or else its mean.
    pub scaled: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { damping: 1e-3, tolerance: 1e-10, scaled: true }
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The cost fell by less than the tolerance, or reached zero.
    Converged,
    /// No step lowers the cost: this is a minimum to rounding, or the derivatives are wrong.
    NoDescent,
    /// The iterations were used up. Another run carries on from here.
    Iterations,
    /// The cost or its derivatives are not finite at the present point.
    NotFinite,
}

/// What a run did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Why it ended.
    pub stop: Stop,
    /// The cost at its start.
    pub first_cost: f64,
    /// The cost at the parameters that it left.
    pub cost: f64,
    /// The calls of [`Problem::linearise`].
    pub iterations: usize,
    /// The calls of [`Problem::cost`] at trial points.
    pub trials: usize,
}

/// The Levenberg-Marquardt method: each step v solves (JᵀJ + λD) v = −Jᵀr.
///
/// λ follows how well the linearisation predicted the last step. If the problem gives its
/// [`curvature`](Problem::curvature), the step is v + a/2 with (JᵀJ + λD) a = −Jᵀr″, which follows curved valleys.
/// Between runs it holds only the parameters and λ, and two runs give the same bits as one of their joint length.
#[derive(Clone, Debug)]
pub struct LevenbergMarquardt {
    parameters: Vec<f64>,
    settings: Settings,
}

impl LevenbergMarquardt {
    /// Starts at `parameters`.
    pub fn new(parameters: Vec<f64>, settings: Settings) -> Result<Self, Error> {
        check::finite("the starting parameters", &parameters)?;
        if !(settings.damping > 0.0 && settings.damping <= MAX_DAMPING) {
            return Err(Error::Setting {
                name: "the damping",
                rule: "in (0, 1e12]",
                value: settings.damping,
            });
        }
        if !(0.0..1.0).contains(&settings.tolerance) {
            return Err(Error::Setting {
                name: "the tolerance",
                rule: "in [0, 1)",
                value: settings.tolerance,
            });
        }
        Ok(Self { parameters, settings })
    }

    /// The best parameters so far.
    pub fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// The present λ.
    pub fn damping(&self) -> f64 {
        self.settings.damping
    }

    /// Takes up to `iterations` steps, each of which lowers the cost.
    pub fn run(&mut self, problem: &mut (impl Problem + ?Sized), iterations: usize) -> Summary {
        let n = self.parameters.len();
        let mut normal =
            NormalEquations { matrix: vec![0.0; n * n].into(), gradient: vec![0.0; n].into() };
        let cost = if iterations == 0 { problem.cost(&self.parameters) } else { f64::NAN };
        let mut summary =
            Summary { stop: Stop::Iterations, first_cost: cost, cost, iterations: 0, trials: 0 };
        while summary.iterations < iterations && summary.stop == Stop::Iterations {
            normal.matrix.fill(0.0);
            normal.gradient.fill(0.0);
            summary.cost = problem.linearise(&self.parameters, &mut normal);
            if summary.iterations == 0 {
                summary.first_cost = summary.cost;
            }
            summary.iterations += 1;
            summary.stop = self.step(problem, &normal, &mut summary);
        }
        summary
    }

    /// Raises λ until a step lowers the cost, and takes that step.
    fn step(
        &mut self,
        problem: &mut (impl Problem + ?Sized),
        normal: &NormalEquations,
        summary: &mut Summary,
    ) -> Stop {
        let (n, cost) = (self.parameters.len(), summary.cost);
        if !cost.is_finite()
            || !normal.matrix.iter().chain(&normal.gradient).all(|value| value.is_finite())
        {
            return Stop::NotFinite;
        }
        if cost <= 0.0 || normal.gradient.iter().all(|&slope| slope == 0.0) {
            return Stop::Converged;
        }
        let metric = self.metric(normal);
        let first_damping = self.settings.damping;
        let mut growth = 2.0;
        while self.settings.damping <= MAX_DAMPING {
            let damping = self.settings.damping;
            let damped = |i: usize, j: usize| {
                normal.matrix[i * n + j] + if i == j { damping * metric[i] } else { 0.0 }
            };
            if let Ok(factor) = Mat::from_fn(n, n, damped).llt(Side::Lower) {
                let velocity = descend(&factor, normal.gradient.to_vec());
                let predicted: f64 = (0..n)
                    .map(|i| velocity[i] * (damping * metric[i] * velocity[i] - normal.gradient[i]))
                    .sum();
                if let Some(trial) = self.trial(problem, &factor, &metric, &velocity) {
                    summary.trials += 1;
                    let new_cost = problem.cost(&trial);
                    if new_cost < cost {
                        let ratio = (cost - new_cost) / predicted;
                        let change = (1.0 - (2.0 * ratio - 1.0).powi(3)).clamp(0.1, 2.0);
                        self.settings.damping = (damping * change).clamp(MIN_DAMPING, MAX_DAMPING);
                        (self.parameters, summary.cost) = (trial, new_cost);
                        let small = cost - new_cost <= self.settings.tolerance * cost;
                        // A small gain that was well predicted may only mean that λ held the step back.
                        let held_back = change < 0.5 && damping > MIN_DAMPING && {
                            let braking: f64 = (0..n)
                                .map(|i| damping * metric[i] * velocity[i] * velocity[i])
                                .sum();
                            braking > 0.05 * predicted
                        };
                        return if small && !held_back {
                            Stop::Converged
                        } else {
                            Stop::Iterations
                        };
                    }
                    if predicted <= f64::EPSILON * cost {
                        break;
                    }
                }
            }
            self.settings.damping *= growth;
            growth *= 2.0;
        }
        self.settings.damping = first_damping;
        Stop::NoDescent
    }

    /// The diagonal of D.
    fn metric(&self, normal: &NormalEquations) -> Vec<f64> {
        let n = self.parameters.len();
        let diagonal = normal.matrix.iter().step_by(n + 1);
        let mean = diagonal.clone().sum::<f64>() / n as f64;
        // A parameter with no effect yet still needs some damping, for the matrix to factorise.
        diagonal
            .map(|&entry| if self.settings.scaled && entry > 0.0 { entry } else { mean })
            .collect()
    }

    /// The point that `velocity` leads to, or `None` if the path bends too much on the way.
    fn trial(
        &self,
        problem: &mut (impl Problem + ?Sized),
        factor: &Llt<f64>,
        metric: &[f64],
        velocity: &[f64],
    ) -> Option<Vec<f64>> {
        let mut acceleration = vec![0.0; velocity.len()];
        if problem.curvature(&self.parameters, velocity, &mut acceleration) {
            acceleration = descend(factor, acceleration);
            let length =
                |step: &[f64]| step.iter().zip(metric).map(|(x, d)| d * x * x).sum::<f64>().sqrt();
            if 2.0 * length(&acceleration) > MAX_ACCELERATION * length(velocity) {
                return None;
            }
        } else {
            acceleration.fill(0.0);
        }
        let trial: Vec<f64> = self
            .parameters
            .iter()
            .zip(velocity)
            .zip(&acceleration)
            .map(|((x, v), a)| x + v + a / 2.0)
            .collect();
        trial.iter().all(|value| value.is_finite()).then_some(trial)
    }
}

/// −(JᵀJ + λD)⁻¹ `slope`.
fn descend(factor: &Llt<f64>, mut slope: Vec<f64>) -> Vec<f64> {
    let n = slope.len();
    slope.iter_mut().for_each(|value| *value = -*value);
    factor.solve_in_place(MatMut::from_column_major_slice_mut(&mut slope, n, 1));
    slope
}
