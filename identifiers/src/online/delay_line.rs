//! The recent past of an output and its inputs.

use dynid_basis::MAX_TERMS;

use super::check_values;
use crate::{Column, Error};

/// How many past samples a model sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lags {
    /// Past values of the output.
    pub output: usize,
    /// Past values of each input.
    pub input: usize,
}

/// The vector `[y[k−1], …, y[k−ny], u₁[k−1], …, u₁[k−nu], u₂[k−1], …]` from which a NARX model predicts `y[k]`.
#[derive(Clone, Debug)]
pub struct DelayLine {
    lags: Lags,
    inputs: usize,
    values: Vec<f64>,
    /// Samples still to come before every place holds one.
    missing: usize,
}

impl DelayLine {
    /// An empty line for one output and this many `inputs`.
    pub fn new(lags: Lags, inputs: usize) -> Result<Self, Error> {
        let width = lags.input.saturating_mul(inputs).saturating_add(lags.output);
        Error::check_limit("lagged values", MAX_TERMS, width)?;
        let mut line = Self { lags, inputs, values: vec![0.0; width], missing: 0 };
        line.clear();
        Ok(line)
    }

    /// The length of the vector, which is the number of inputs that its basis needs.
    pub fn width(&self) -> usize {
        self.values.len()
    }

    /// The vector, once enough samples have been pushed to fill it.
    pub fn values(&self) -> Option<&[f64]> {
        (self.missing == 0).then_some(&self.values)
    }

    /// Adds the sample `u[k]`, `y[k]`.
    pub fn push(&mut self, u: &[f64], y: f64) -> Result<(), Error> {
        self.check(u, y)?;
        if let Some(oldest) = self.values.len().checked_sub(1) {
            // Each signal's oldest value moves into the next signal's newest place, which is then overwritten.
            self.values.copy_within(..oldest, 1);
        }
        let (outputs, inputs) = self.values.split_at_mut(self.lags.output);
        if let Some(newest) = outputs.first_mut() {
            *newest = y;
        }
        for (newest, value) in inputs.iter_mut().step_by(self.lags.input.max(1)).zip(u) {
            *newest = *value;
        }
        self.missing = self.missing.saturating_sub(1);
        Ok(())
    }

    /// Forgets the past, so that no lag reaches across a gap or into another record.
    pub fn clear(&mut self) {
        self.missing = self.lags.output.max(if self.inputs == 0 { 0 } else { self.lags.input });
    }

    /// A name for each place, such as `speed[k-2]`.
    pub fn names(&self, inputs: &[impl AsRef<str>], output: &str) -> Result<Vec<String>, Error> {
        Error::check_count("input names", self.inputs, inputs.len())?;
        let signals = inputs.iter().map(|name| (name.as_ref(), self.lags.input));
        let signals = [(output, self.lags.output)].into_iter().chain(signals);
        Ok(signals
            .flat_map(|(name, lags)| (1..=lags).map(move |lag| format!("{name}[k-{lag}]")))
            .collect())
    }

    pub(super) fn check(&self, u: &[f64], y: f64) -> Result<(), Error> {
        check_values("inputs", self.inputs, u, Column::Input)?;
        check_values("outputs", 1, &[y], Column::Output)
    }
}
