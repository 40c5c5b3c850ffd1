//! Dynamics with their first states and their noise, fitted to data.

use faer::Mat;

use super::arma::Arma;
use super::dynamics::Dynamics;
use super::noise::Noise;

const FIRST_DAMPING: f64 = 1e-5;

/// Dynamics with their first states and their noise.
#[derive(Clone, Debug)]
pub struct Estimate<D> {
    /// The structure and its parameters.
    pub dynamics: D,
    /// The unknowns of each run's first state. If they do not fit the data, a fit starts from their priors.
    pub starts: Vec<f64>,
    /// Each output's errors. A fit keeps the order of their colour.
    pub noise: Vec<Noise>,
    /// The λ of the next step.
    pub damping: f64,
    /// Whether the last fit ended before its steps did.
    pub converged: bool,
    /// The steps of all fits so far.
    pub steps: usize,
    /// What the priors cost, and what was paid for the freedom of the first states.
    pub(super) penalty: f64,
    /// That and the losses. Only fits that hold the same noise can be compared by it.
    pub(super) cost: f64,
}

/// The cost near an estimate, as a function of the dynamics' parameters: cost + 2 gᵀδ + δᵀ H δ.
///
/// The first states follow the parameters, and the noise is held. Where the model is right, H⁻¹ is their covariance.
#[derive(Clone, Debug)]
pub struct Information {
    /// H, with the priors.
    pub matrix: Mat<f64>,
    /// g.
    pub gradient: Vec<f64>,
    /// The cost at the estimate.
    pub cost: f64,
}

impl<D: Dynamics> Estimate<D> {
    /// A start for a fit, with white noise on each of so many outputs.
    pub fn new(dynamics: D, outputs: usize) -> Self {
        Self {
            dynamics,
            starts: Vec::new(),
            noise: vec![Noise::new(Arma::default(), 1.0); outputs],
            damping: FIRST_DAMPING,
            converged: false,
            steps: 0,
            penalty: 0.0,
            cost: 0.0,
        }
    }

    /// A start for other dynamics, with the same colours.
    pub fn with<E: Dynamics>(&self, dynamics: E) -> Estimate<E> {
        Estimate { noise: self.noise.clone(), ..Estimate::new(dynamics, 0) }
    }

    /// How much lower −2 ln(posterior) is than `other`'s, before any price on parameters.
    ///
    /// Each output's values count as [`independent_values`](Noise::independent_values) of the better fit.
    pub fn gain_over<E>(&self, other: &Estimate<E>, caution: f64) -> f64 {
        let of_output = |(own, other): (&Noise, &Noise)| {
            let better = if own.deviance < other.deviance { own } else { other };
            better.independent_values(caution) * (other.deviance - own.deviance)
        };
        self.noise.iter().zip(&other.noise).map(of_output).sum::<f64>() + other.penalty
            - self.penalty
    }

    /// The same by Schwarz's criterion, where the dynamics have `extra` parameters more than those of `other`.
    pub fn evidence_over<E>(&self, other: &Estimate<E>, extra: f64) -> f64 {
        let colours = |noise: &[Noise]| noise.iter().map(|one| one.arma.freedom()).sum::<f64>();
        let values: f64 = self.noise.iter().map(|one| one.values).sum();
        let extra = extra + colours(&self.noise) - colours(&other.noise);
        self.gain_over(other, 1.0) - extra * libm::log(values.max(3.0))
    }
}

impl<D> Estimate<D> {
    pub(super) fn map<E>(self, change: impl FnOnce(D) -> E) -> Estimate<E> {
        let Self { dynamics, starts, noise, damping, converged, steps, penalty, cost } = self;
        Estimate {
            dynamics: change(dynamics),
            starts,
            noise,
            damping,
            converged,
            steps,
            penalty,
            cost,
        }
    }
}
