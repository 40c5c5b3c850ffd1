//! A fitted modal model, and how it runs.

use pulp::{Arch, Simd, WithSimd};

use super::kernel::Kernel;
use super::system::{Layer, System};
use crate::engine::{FAR, Feed, hold, restart};
use crate::model::{WARMUP, settling_steps};
use crate::{DelayLines, Error, MAX_DELAY, Model, Record, Scaling};

/// Everything that defines a [`Modal`] model. This is what a model file stores.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parts {
    /// The columns' scales.
    pub scaling: Scaling,
    /// The entries of the system's u.
    pub feeds: Vec<Feed>,
    /// The weights.
    pub system: System,
}

/// A block-diagonal state-space [`System`] behind dead times.
///
/// A state holds x and the [`DelayLines`]. After those [`order`](Model::order) entries come the last standardised
/// outputs, and scratch space. A step takes e as 0, and a measurement then adds its part to x.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Parts", into = "Parts")
)]
pub struct Modal {
    parts: Parts,
    lines: DelayLines,
    kernel: Kernel,
}

impl Modal {
    /// Checks the parts and makes a model of them.
    pub fn new(parts: Parts) -> Result<Self, Error> {
        let (shape, inputs) = (parts.system.shape, parts.scaling.inputs().len());
        let fits =
            (shape.inputs, shape.outputs) == (parts.feeds.len(), parts.scaling.outputs().len());
        let exists = |feed: &Feed| feed.input < inputs && feed.delay <= MAX_DELAY;
        if !(fits && parts.feeds.iter().all(exists) && parts.system.is_valid()) {
            let fault = "its weights must be finite, and fit its shape, its columns and the limits";
            return Err(Error::InvalidModel(fault.to_owned()));
        }
        Ok(Self {
            lines: DelayLines::new(shape.states, inputs, parts.feeds.iter().copied()),
            kernel: Kernel::of(&parts.system),
            parts,
        })
    }

    /// The model's definition.
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// Where the past inputs are in a state.
    pub fn lines(&self) -> &DelayLines {
        &self.lines
    }

    /// Whether it has no units.
    pub fn is_linear(&self) -> bool {
        self.parts.system.shape.units == 0
    }

    /// The first lag at which an input can act, or `None` if the model does not read it.
    pub fn delay(&self, input: usize) -> Option<usize> {
        let Parts { feeds, system, .. } = &self.parts;
        let (index, feed) = feeds.iter().enumerate().find(|(_, feed)| feed.input == input)?;
        let mut direct = system.rows(Layer::Output).chain(system.rows(Layer::Read));
        Some(
            feed.delay + usize::from(direct.all(|row| row[system.shape.states + 1 + index] == 0.0)),
        )
    }
}

impl Model for Modal {
    fn scaling(&self) -> &Scaling {
        &self.parts.scaling
    }

    fn state_len(&self) -> usize {
        self.order()
            + self.parts.system.shape.outputs
            + self.kernel.signals()
            + self.kernel.states()
    }

    fn order(&self) -> usize {
        self.lines.all().end
    }

    fn warmup(&self) -> usize {
        let shape = self.parts.system.shape;
        WARMUP.max(2 * shape.states / shape.outputs).min(50) + self.lines.longest()
    }

    fn settling_steps(&self) -> usize {
        let time_constant = -1.0 / libm::log(self.parts.system.radius());
        if (0.0..1e9).contains(&time_constant) {
            settling_steps(time_constant, self.lines.longest() + self.parts.system.shape.states)
        } else {
            0
        }
    }

    fn mean_state(&self) -> Vec<f64> {
        vec![0.0; self.state_len()]
    }

    fn step_unchecked(&self, state: &mut [f64], u: &[f64], y: &mut [f64]) {
        let Parts { scaling, feeds, system } = &self.parts;
        let n = system.shape.states;
        let (state, rest) = state.split_at_mut(self.order());
        let (predicted, rest) = rest.split_at_mut(y.len());
        let (signals, next) = rest.split_at_mut(self.kernel.signals());
        signals[..n].copy_from_slice(&state[..n]);
        for (signal, &feed) in signals[n + 1..].iter_mut().zip(feeds) {
            *signal = self.lines.read(scaling, state, u, feed);
        }
        Arch::new().dispatch(Step { kernel: &self.kernel, signals, predicted, next });
        state[..n].copy_from_slice(&next[..n]);
        self.lines.shift(scaling, state, u);
        for ((y, predicted), scale) in y.iter_mut().zip(predicted).zip(scaling.outputs()) {
            *y = scale.restore(*predicted);
        }
    }

    fn observe_unchecked(&self, state: &mut [f64], y: &[f64]) {
        let Parts { scaling, system, .. } = &self.parts;
        for (output, y) in
            y.iter().enumerate().filter(|(_, y)| system.shape.observes && !y.is_nan())
        {
            let measured = hold(scaling.outputs()[output].standardise(*y), -FAR, FAR);
            let error = measured - state[self.order() + output];
            for (x, row) in state.iter_mut().zip(system.rows(Layer::State)) {
                *x = hold(*x + row[row.len() - system.shape.outputs + output] * error, -FAR, FAR);
            }
        }
    }

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        Ok(restart(self, self.lines.all().start, self.lines.longest(), true, &[], warmup)?.0)
    }
}

struct Step<'a> {
    kernel: &'a Kernel,
    signals: &'a mut [f64],
    predicted: &'a mut [f64],
    next: &'a mut [f64],
}

impl WithSimd for Step<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.kernel.respond(simd, self.signals, self.predicted);
        self.kernel.advance(simd, self.signals, self.next);
    }
}

impl TryFrom<Parts> for Modal {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self, Error> {
        Self::new(parts)
    }
}

impl From<Modal> for Parts {
    fn from(modal: Modal) -> Self {
        modal.parts
    }
}
