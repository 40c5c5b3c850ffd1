//! Equations with values for their parameters, as a [`Model`].

use std::sync::Arc;

use super::descent::Point;
use super::findings::Findings;
use super::integrator::{MAX_SUBSTEPS, Scheme};
use super::listing::StepParts;
use super::machine::Machine;
use super::setup::Setup;
use super::source::Equations;
use crate::engine::restart;
use crate::model::check_inputs;
use crate::{Error, Model, Record, Scale, Scaling};

/// The most rows of warm-up or settling that a model may ask for.
const MAX_SETTLING: usize = 100_000;

/// What a fit adds to the equations.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Values {
    pub period: f64,
    pub scheme: Scheme,
    pub parameters: Vec<f64>,
    /// A row for each state, or empty.
    pub gain: Vec<f64>,
    pub scaling: Scaling,
    /// What each state looked like in training.
    pub states: Vec<Scale>,
    pub warmup: usize,
    pub settling_steps: usize,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub findings: Option<Findings>,
}

impl Values {
    /// `point` is on all the stretches of `setup`.
    pub fn new(equations: &Equations, setup: &Setup, point: &Point, period: f64) -> Self {
        let (job, n) = (setup.job(&setup.stretches), equations.states().len());
        let traces = job.traces(point);
        let state = |state: usize| {
            let values = traces
                .iter()
                .flat_map(|trace| trace.states[state..trace.states.len() - n].iter().step_by(n));
            let scale =
                Scale::of(values.copied().filter(|x| x.abs() < 1e100)).filter(Scale::is_valid);
            scale.unwrap_or(Scale { mean: 0.0, deviation: 1.0, min: 0.0, max: 0.0 })
        };
        // Where every first value is stated, a run starts there and not at rest.
        let settles = (0..n).any(|state| equations.is_estimated(state));
        let longest = setup.stretches.iter().map(|stretch| stretch.rows).max().unwrap_or(0);
        let settling_steps = job
            .survey(point)
            .settling_steps()
            .filter(|&steps| settles && steps <= (100 * longest).min(MAX_SETTLING));
        Self {
            period,
            scheme: point.predictor.system.scheme(),
            parameters: point.predictor.parameters.clone(),
            gain: point.predictor.gain.clone(),
            scaling: setup.scaling.clone(),
            states: (0..n).map(state).collect(),
            warmup: (10 * n).clamp(20, 100).min(longest / 4).max(n),
            settling_steps: settling_steps.unwrap_or(0),
            findings: None,
        }
    }
}

/// A user's equations, with values for their parameters.
#[derive(Clone)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored", into = "Stored")
)]
pub struct EquationModel {
    equations: Arc<Equations>,
    values: Values,
    machine: Arc<Machine>,
}

impl EquationModel {
    pub(super) fn new(equations: Arc<Equations>, values: Values) -> Result<Self, Error> {
        let Values { period, scheme, parameters, gain, scaling, states, .. } = &values;
        Error::check_count("inputs", equations.inputs().len(), scaling.inputs().len())?;
        Error::check_count("outputs", equations.outputs().len(), scaling.outputs().len())?;
        Error::check_count("states", equations.states().len(), states.len())?;
        Error::check_count("parameters", equations.guesses().len(), parameters.len())?;
        Error::check_limit(
            "rows to settle",
            MAX_SETTLING,
            values.settling_steps.max(values.warmup),
        )?;
        let most_substeps = if equations.discrete { 1 } else { MAX_SUBSTEPS };
        let is_valid = (gain.is_empty() || gain.len() == states.len() * scaling.outputs().len())
            && (1..=most_substeps).contains(&scheme.substeps)
            && parameters.iter().chain(gain).all(|value| value.is_finite())
            && period.is_normal()
            && *period > 0.0
            && states.iter().all(Scale::is_valid)
            && values.findings.as_ref().is_none_or(|findings| findings.fits(parameters.len()));
        if !is_valid {
            return Err(Error::InvalidModel("its numbers do not fit its equations".into()));
        }
        let machine = Arc::new(Machine::new(&equations, &values)?);
        Ok(Self { equations, values, machine })
    }

    /// The same with other values, of which nothing has been found.
    pub(super) fn with(&self, parameters: &[f64], gain: &[f64]) -> Result<Self, Error> {
        if self.values.parameters == parameters && self.values.gain == gain {
            return Ok(self.clone());
        }
        let (parameters, gain) = (parameters.to_vec(), gain.to_vec());
        Self::new(
            self.equations.clone(),
            Values { parameters, gain, findings: None, ..self.values.clone() },
        )
    }

    /// The equations, with the guesses that the fit started from.
    pub fn equations(&self) -> &Equations {
        &self.equations
    }

    /// The parameters' values, in the order of the file.
    pub fn values(&self) -> &[f64] {
        &self.values.parameters
    }

    /// What the data say of the parameters. A model that is one draw from their uncertainty has none.
    pub fn findings(&self) -> Option<&Findings> {
        self.values.findings.as_ref()
    }

    /// How a period is integrated, or `None` if there is nothing to integrate.
    pub fn scheme(&self) -> Option<Scheme> {
        (!self.equations.discrete && !self.values.states.is_empty()).then_some(self.values.scheme)
    }

    /// The first lag at which an input can act, or `None` if the model does not read it.
    pub fn delay(&self, input: usize) -> Option<usize> {
        self.machine.delay(input)
    }

    /// The step as plain instructions, from which exports are written.
    pub fn step_parts(&self) -> StepParts {
        self.machine.parts(&self.state_means())
    }

    /// The number of states, and the rows in which past inputs fill the delays.
    pub(crate) fn unknown_state(&self) -> (usize, usize) {
        (self.values.states.len(), self.machine.longest_delay())
    }

    fn state_means(&self) -> Vec<f64> {
        self.values.states.iter().map(|scale| scale.mean).collect()
    }
}

impl Model for EquationModel {
    fn scaling(&self) -> &Scaling {
        &self.values.scaling
    }

    fn state_len(&self) -> usize {
        self.machine.state_len()
    }

    fn order(&self) -> usize {
        self.machine.order()
    }

    fn warmup(&self) -> usize {
        self.values.warmup
    }

    fn settling_steps(&self) -> usize {
        self.values.settling_steps
    }

    fn mean_state(&self) -> Vec<f64> {
        self.machine.state_at(&self.state_means(), &self.scaling().mean_input())
    }

    fn step_unchecked(&self, state: &mut [f64], u: &[f64], y: &mut [f64]) {
        self.machine.step(state, u, y);
    }

    fn observe_unchecked(&self, state: &mut [f64], y: &[f64]) {
        self.machine.observe(state, y);
    }

    /// States that the file gives a first value start there.
    fn rest(&self, u: &[f64]) -> Result<Vec<f64>, Error> {
        check_inputs(self.scaling(), u)?;
        let mut state = self.machine.start(&self.state_means(), u);
        let mut y = vec![0.0; self.scaling().outputs().len()];
        (0..self.settling_steps()).for_each(|_| self.machine.step(&mut state, u, &mut y));
        Ok(state)
    }

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        let (free, delay) = self.unknown_state();
        Ok(restart(self, free, delay, false, &[], warmup)?.0)
    }
}

impl PartialEq for EquationModel {
    fn eq(&self, other: &Self) -> bool {
        self.equations == other.equations && self.values == other.values
    }
}

impl std::fmt::Debug for EquationModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("EquationModel").field(&self.equations.text()).field(&self.values).finish()
    }
}

/// A file holds the equations as text, so that they reach a program only through the parser.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    text: String,
    #[serde(flatten)]
    values: Values,
}

#[cfg(feature = "serde")]
impl From<EquationModel> for Stored {
    fn from(model: EquationModel) -> Self {
        Self { text: model.equations.text().to_owned(), values: model.values }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for EquationModel {
    type Error = Error;

    fn try_from(Stored { text, values }: Stored) -> Result<Self, Error> {
        let equations = text
            .parse()
            .map_err(|mistake| Error::InvalidModel(format!("in its equations, {mistake}")))?;
        Self::new(Arc::new(equations), values)
    }
}
