//! A model of any family, with its disturbances.

use std::sync::OnceLock;

use crate::difference_equation::difference_equation;
use crate::engine::{Disturbance, FAR, hold, restart};
use crate::equations::EquationModel;
use crate::{Error, Family, Form, Model, Narx, Record, Scaling, StateSpace};

/// A model of any family: what [`fit`](crate::fit) returns and a model file holds.
///
/// It is a [`Form`] and, unless the form's own observer does that job, a [`Disturbance`] for each output, which follows
/// what the form leaves unexplained. A state holds the form's state and then, for each disturbance, the last
/// standardised prediction and w.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct AnyModel {
    #[cfg_attr(feature = "serde", serde(flatten))]
    form: Form,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    disturbances: Vec<Disturbance>,
    #[cfg_attr(feature = "serde", serde(skip))]
    equation: OnceLock<Option<Box<Narx>>>,
}

impl AnyModel {
    /// Takes a disturbance for each output, or none.
    pub fn new(form: Form, disturbances: Vec<Disturbance>) -> Result<Self, Error> {
        let fits = [0, form.as_model().scaling().outputs().len()].contains(&disturbances.len());
        if !(fits && disturbances.iter().all(Disturbance::is_valid)) {
            let fault =
                "it needs one disturbance for each output or none, with lists of equal length";
            return Err(Error::InvalidModel(fault.to_owned()));
        }
        Ok(Self { disturbances, ..form.into() })
    }

    /// The dynamics.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// One for each output, or none.
    pub fn disturbances(&self) -> &[Disturbance] {
        &self.disturbances
    }

    /// The model's family, never [`Family::Auto`].
    pub fn family(&self) -> Family {
        match &self.form {
            Form::Process(_) => Family::Process,
            form if form.is_linear() => Family::Linear,
            Form::Narx(_) => Family::Narx,
            Form::Equations(_) => Family::Equations,
            Form::StateSpace(_) | Form::Modal(_) => Family::StateSpace,
        }
    }

    /// The model's difference equations, if it is a NARX model or linear.
    ///
    /// Dozens of slow poles cannot be written as one polynomial in double precision, and such a model gives `None`.
    pub fn as_narx(&self) -> Option<&Narx> {
        match &self.form {
            Form::Narx(narx) => Some(narx),
            form => {
                self.equation.get_or_init(|| difference_equation(form).map(Box::new)).as_deref()
            }
        }
    }

    /// The model's networks, if it has any.
    pub fn as_state_space(&self) -> Option<&StateSpace> {
        if let Form::StateSpace(model) = &self.form { Some(model) } else { None }
    }

    /// The user's equations, if the model is made of them.
    pub fn as_equations(&self) -> Option<&EquationModel> {
        if let Form::Equations(model) = &self.form { Some(model) } else { None }
    }

    /// The first lag at which an input can act, or `None` if the model does not read it.
    pub fn delay(&self, input: usize) -> Option<usize> {
        self.form.delay(input)
    }

    /// Calls `visit` with each output's index, disturbance, last prediction and w.
    #[inline]
    fn each_disturbance(
        &self,
        mut extras: &mut [f64],
        mut visit: impl FnMut(usize, &Disturbance, &mut f64, &mut [f64]),
    ) {
        for (output, disturbance) in self.disturbances.iter().enumerate() {
            let own = extras.split_off_mut(..=disturbance.ar.len()).unwrap_or_default();
            if let Some((predicted, state)) = own.split_first_mut() {
                visit(output, disturbance, predicted, state);
            }
        }
    }
}

impl Model for AnyModel {
    fn scaling(&self) -> &Scaling {
        self.form.as_model().scaling()
    }

    fn state_len(&self) -> usize {
        self.form.as_model().state_len()
            + self.disturbances.iter().map(|one| 1 + one.ar.len()).sum::<usize>()
    }

    fn order(&self) -> usize {
        self.form.as_model().order()
    }

    fn warmup(&self) -> usize {
        self.form.as_model().warmup()
    }

    fn settling_steps(&self) -> usize {
        self.form.as_model().settling_steps()
    }

    fn mean_state(&self) -> Vec<f64> {
        let mut state = self.form.as_model().mean_state();
        state.resize(self.state_len(), 0.0);
        state
    }

    fn step_unchecked(&self, state: &mut [f64], u: &[f64], y: &mut [f64]) {
        let form = self.form.as_model();
        let (own, extras) = state.split_at_mut(form.state_len());
        form.step_unchecked(own, u, y);
        self.each_disturbance(extras, |output, disturbance, predicted, state| {
            let scale = &form.scaling().outputs()[output];
            y[output] += scale.deviation * disturbance.step(state);
            *predicted = scale.standardise(y[output]);
        });
    }

    fn observe_unchecked(&self, state: &mut [f64], y: &[f64]) {
        let form = self.form.as_model();
        let (own, extras) = state.split_at_mut(form.state_len());
        form.observe_unchecked(own, y);
        self.each_disturbance(extras, |output, disturbance, predicted, state| {
            if !y[output].is_nan() {
                let measured = form.scaling().outputs()[output].standardise(y[output]);
                disturbance.observe(state, hold(measured - *predicted, -FAR, FAR));
            }
        });
    }

    fn members(&self) -> Vec<Box<dyn Model>> {
        self.form.as_model().members()
    }

    fn rest(&self, u: &[f64]) -> Result<Vec<f64>, Error> {
        let mut state = self.form.as_model().rest(u)?;
        state.resize(self.state_len(), 0.0);
        Ok(state)
    }

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        if self.disturbances.is_empty() {
            return self.form.as_model().state_after(warmup);
        }
        let (free, delay) = self.form.unknown_state();
        // Equations have no offset of their own, so a drift would be taken for what their states should carry.
        let may_rest = self.as_equations().is_none();
        let (mut state, others) =
            restart(self.form.as_model(), free, delay, may_rest, &self.disturbances, warmup)?;
        state.extend(others.into_iter().flat_map(|own| std::iter::once(0.0).chain(own)));
        Ok(state)
    }
}

impl From<Form> for AnyModel {
    fn from(form: Form) -> Self {
        Self { form, disturbances: Vec::new(), equation: OnceLock::new() }
    }
}

impl PartialEq for AnyModel {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form && self.disturbances == other.disturbances
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    #[serde(flatten)]
    form: Form,
    #[serde(default)]
    disturbances: Vec<Disturbance>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for AnyModel {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        Self::new(stored.form, stored.disturbances)
    }
}
