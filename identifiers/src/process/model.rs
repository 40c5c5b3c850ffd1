//! A fitted process model, and how it runs.

use super::channel::Channel;
use super::curve::{Curve, through};
use super::sampled::{MAX_CHANNEL_STATES, Sampled};
use crate::engine::{FAR, Feed, hold, restart};
use crate::model::{WARMUP, settling_steps};
use crate::{DelayLines, Error, MAX_INPUTS, Model, Record, Scaling};

/// One standardised output: `offset` + f(Σ channels), where f is the `curve` if there is one.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Response {
    /// The constant.
    pub offset: f64,
    /// The inputs that act on the output.
    pub channels: Vec<Channel>,
    /// What their sum goes through.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub curve: Option<Curve>,
}

impl Response {
    /// Whether it has no curve.
    pub fn is_linear(&self) -> bool {
        self.curve.is_none() && self.channels.iter().all(|channel| channel.curve.is_none())
    }
}

/// Everything that defines a [`Process`] model. This is what a model file stores.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parts {
    /// The columns' scales.
    pub scaling: Scaling,
    /// One for each output.
    pub responses: Vec<Response>,
}

/// A low-order transfer function in continuous time from each input to each output that it acts on.
///
/// A state holds the x of each [`Sampled`] channel, output after output, and then the [`DelayLines`]. Each entry of x
/// is held within ±10⁹.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Parts", into = "Parts")
)]
pub struct Process {
    parts: Parts,
    sampled: Vec<Vec<Sampled>>,
    lines: DelayLines,
}

impl Process {
    /// Checks the parts and makes a model of them.
    pub fn new(parts: Parts) -> Result<Self, Error> {
        let inputs = parts.scaling.inputs().len();
        let is_valid = |response: &Response| {
            response.channels.iter().all(|channel| channel.input < inputs && channel.is_valid())
                && response.channels.len() <= MAX_INPUTS
                && response.offset.abs() <= 1e12
                && response.curve.as_ref().is_none_or(Curve::is_valid)
        };
        if parts.responses.len() != parts.scaling.outputs().len()
            || !parts.responses.iter().all(is_valid)
        {
            let fault =
                "it needs a response for each output, whose numbers are within their limits";
            return Err(Error::InvalidModel(fault.to_owned()));
        }
        let sample = |response: &Response| response.channels.iter().map(Sampled::of).collect();
        let channels = parts.responses.iter().flat_map(|response| &response.channels);
        let feed = |channel: &Channel| Feed {
            input: channel.input,
            delay: channel.dead_time.ceil() as usize,
        };
        let lines = DelayLines::new(
            channels.clone().map(Channel::states).sum(),
            inputs,
            channels.map(feed),
        );
        Ok(Self { sampled: parts.responses.iter().map(sample).collect(), lines, parts })
    }

    /// The model's definition.
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// Each output's channels in discrete time. A channel with a whole dead time does not read the late input.
    pub fn sampled(&self) -> &[Vec<Sampled>] {
        &self.sampled
    }

    /// Where the past inputs are in a state.
    pub fn lines(&self) -> &DelayLines {
        &self.lines
    }

    /// Whether it has no curve.
    pub fn is_linear(&self) -> bool {
        self.parts.responses.iter().all(Response::is_linear)
    }

    /// The first lag at which an input acts, or `None` if the model does not read it.
    pub fn delay(&self, input: usize) -> Option<usize> {
        self.channels().filter(|channel| channel.input == input).map(Channel::delay).min()
    }

    fn channels(&self) -> impl Iterator<Item = &Channel> {
        self.parts.responses.iter().flat_map(|response| &response.channels)
    }
}

impl Model for Process {
    fn scaling(&self) -> &Scaling {
        &self.parts.scaling
    }

    fn state_len(&self) -> usize {
        self.order()
    }

    fn order(&self) -> usize {
        self.lines.all().end
    }

    fn warmup(&self) -> usize {
        WARMUP + self.lines.longest()
    }

    fn settling_steps(&self) -> usize {
        if self.channels().any(|channel| channel.balance.is_some()) {
            return 0;
        }
        settling_steps(
            self.channels().map(Channel::slowest).fold(0.0, f64::max),
            self.lines.longest(),
        )
    }

    fn mean_state(&self) -> Vec<f64> {
        vec![0.0; self.state_len()]
    }

    fn step_unchecked(&self, state: &mut [f64], u: &[f64], y: &mut [f64]) {
        let (scaling, mut first) = (&self.parts.scaling, 0);
        for (output, response) in self.parts.responses.iter().enumerate() {
            let mut sum = 0.0;
            for (channel, sampled) in response.channels.iter().zip(&self.sampled[output]) {
                let [now, before] =
                    [sampled.delay, channel.dead_time.ceil() as usize].map(|delay| {
                        let value = self.lines.read(
                            scaling,
                            state,
                            u,
                            Feed { input: channel.input, delay },
                        );
                        through(channel.curve.as_ref(), value) - channel.balance.unwrap_or(0.0)
                    });
                let own = &mut state[first..][..sampled.states];
                let mut x: [f64; MAX_CHANNEL_STATES] =
                    std::array::from_fn(|i| own.get(i).copied().unwrap_or(0.0));
                sum += sampled.step(&mut x, now, before);
                own.iter_mut().zip(x).for_each(|(own, x)| *own = hold(x, -FAR, FAR));
                first += sampled.states;
            }
            y[output] = scaling.outputs()[output]
                .restore(response.offset + through(response.curve.as_ref(), sum));
        }
        self.lines.shift(scaling, state, u);
    }

    fn observe_unchecked(&self, _: &mut [f64], _: &[f64]) {}

    fn state_after(&self, warmup: &Record) -> Result<Vec<f64>, Error> {
        Ok(restart(self, self.lines.all().start, self.lines.longest(), true, &[], warmup)?.0)
    }
}

impl TryFrom<Parts> for Process {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self, Error> {
        Self::new(parts)
    }
}

impl From<Process> for Parts {
    fn from(process: Process) -> Self {
        process.parts
    }
}
