//! A model of any family.

use crate::{Error, Family, Model, Narx, Record, Scaling, StateSpace};

/// A model of any family: what [`fit`](crate::fit) returns and a model file holds.
///
/// With the `serde` feature, loading goes through each family's constructor, so a damaged model is an error.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub enum AnyModel {
    /// A difference equation for each output, linear or polynomial.
    Narx(Narx),
    /// A nonlinear state-space network, or the median of several.
    StateSpace(StateSpace),
}

impl AnyModel {
    /// The model's family, never [`Family::Auto`].
    pub fn family(&self) -> Family {
        match self {
            Self::Narx(narx) if narx.is_linear() => Family::Linear,
            Self::Narx(_) => Family::Narx,
            Self::StateSpace(_) => Family::StateSpace,
        }
    }

    /// The model's equations, if it is of the linear or the NARX family.
    pub fn as_narx(&self) -> Option<&Narx> {
        match self {
            Self::Narx(narx) => Some(narx),
            Self::StateSpace(_) => None,
        }
    }

    /// The model's networks, if it is of the state-space family.
    pub fn as_state_space(&self) -> Option<&StateSpace> {
        match self {
            Self::Narx(_) => None,
            Self::StateSpace(model) => Some(model),
        }
    }

    /// The first lag at which an input can act, or `None` if the model does not read it.
    pub fn delay(&self, input: usize) -> Option<usize> {
        match self {
            Self::Narx(narx) => narx.delay(input),
            Self::StateSpace(model) => model.delay(input),
        }
    }

    fn inner(&self) -> &dyn Model {
        match self {
            Self::Narx(narx) => narx,
            Self::StateSpace(model) => model,
        }
    }
}

impl Model for AnyModel {
    fn scaling(&self) -> &Scaling {
        self.inner().scaling()
    }

    fn state_len(&self) -> usize {
        self.inner().state_len()
    }

    fn order(&self) -> usize {
        self.inner().order()
    }

    fn warmup(&self) -> usize {
        self.inner().warmup()
    }

    fn settling_steps(&self) -> usize {
        self.inner().settling_steps()
    }

    fn mean_state(&self) -> Vec<f64> {
        self.inner().mean_state()
    }

    fn step_unchecked(&self, state: &mut [f64], u: &[f64], y: &mut [f64]) {
        self.inner().step_unchecked(state, u, y);
    }

    fn observe_unchecked(&self, state: &mut [f64], y: &[f64]) {
        self.inner().observe_unchecked(state, y);
    }

    fn members(&self) -> Vec<Box<dyn Model>> {
        self.inner().members()
    }

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        self.inner().state_after(warmup)
    }
}
