//! A model of any family.

use crate::{Error, Family, Model, Narx, Record, Scaling};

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
}

impl AnyModel {
    /// The model's family, never [`Family::Auto`].
    pub fn family(&self) -> Family {
        match self {
            Self::Narx(narx) if narx.degree() <= 1 => Family::Linear,
            Self::Narx(_) => Family::Narx,
        }
    }

    /// The model's equations, if it is of the linear or the NARX family.
    pub fn as_narx(&self) -> Option<&Narx> {
        match self {
            Self::Narx(narx) => Some(narx),
        }
    }

    fn inner(&self) -> &dyn Model {
        match self {
            Self::Narx(narx) => narx,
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

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        self.inner().state_after(warmup)
    }
}
