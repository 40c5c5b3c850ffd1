//! One output's response, as the engine trains it.

use std::sync::OnceLock;

use super::channel::Channel;
use super::curve::{Curve, through};
use super::model::Response;
use super::sampled::Sampled;
use crate::engine::{Dynamics, Jacobian, Noise, Prior, Run, difference_step};
use crate::selection::Bounds;

/// A shorter lag cannot be told from a dead time.
const SHORTEST_LAG: f64 = 0.02;
/// A lag of this many records cannot be told from an integrator.
const LONGEST_LAG: f64 = 20.0;

/// The share of a record within which a part of a response must have shown itself.
const SLOWEST_PART: f64 = 0.3;

/// A [`Response`], and what is assumed about the start of each run.
#[derive(Clone, Debug)]
pub(super) struct Transfer<'a> {
    pub response: Response,
    /// Whether the plant has rested at each run's first input. If not, each channel has an unknown input before the
    /// run, and unknown states.
    pub rests: bool,
    /// Whether an integrator's balance is fitted, or is the input at which the plant rested.
    pub fits_balance: bool,
    /// Whether the curves' knots keep their places and their softness.
    pub holds_knots: bool,
    pub bounds: &'a Bounds,
    sampled: Vec<Sampled>,
    /// For each parameter that is not fixed, the response after a small step in it.
    nudged: OnceLock<Vec<Option<Nudge>>>,
}

#[derive(Clone, Debug)]
struct Nudge {
    step: f64,
    offset: f64,
    curve: Option<Curve>,
    channel: Option<(usize, Channel, Sampled)>,
}

/// What a number is turned into, so that the likelihood is nearly normal in it.
#[derive(Clone, Copy)]
enum Scale {
    Plain,
    /// The logarithm of the size. The sign stays.
    Log,
    /// Logarithmic far from 0.
    Asinh,
}

type Visit<'a> = dyn FnMut(Option<usize>, &mut f64, Scale, Prior) + 'a;

impl<'a> Transfer<'a> {
    pub fn new(response: Response, rests: bool, fits_balance: bool, bounds: &'a Bounds) -> Self {
        let sampled = response.channels.iter().map(Sampled::of).collect();
        Self {
            response,
            rests,
            fits_balance,
            holds_knots: false,
            bounds,
            sampled,
            nudged: OnceLock::new(),
        }
    }

    /// The same assumptions about another response.
    pub fn with(&self, response: Response) -> Self {
        Self::new(response, self.rests, self.fits_balance, self.bounds)
    }

    /// The number of parameters that are fitted or, like a whole dead time, chosen.
    pub fn size(&self) -> usize {
        self.priors(&[]).iter().filter(|prior| prior.is_free()).count()
            + self.response.channels.iter().filter(|channel| channel.jumps()).count()
    }

    pub fn integrates(&self) -> bool {
        self.response.channels.iter().any(|channel| channel.balance.is_some())
    }

    /// Each channel's part of the sum.
    pub fn parts(&self, run: &Run<'_>, start: &[f64]) -> Vec<Vec<f64>> {
        let channels = self.response.channels.iter().zip(&self.sampled).enumerate();
        channels
            .map(|(index, (channel, sampled))| {
                part(channel, sampled, run, &start[self.own_start(index)])
            })
            .collect()
    }

    /// Where a channel's unknowns lie in a first state. Before all of them comes the integrators' level.
    fn own_start(&self, index: usize) -> std::ops::Range<usize> {
        let count = |channel: &Channel| match self.rests {
            true => 0,
            false => 1 + channel.states() - usize::from(channel.balance.is_some()),
        };
        let first = usize::from(self.has_level())
            + self.response.channels[..index].iter().map(count).sum::<usize>();
        first..first + self.response.channels.get(index).map_or(0, count)
    }

    /// With one run, the offset stands for the level.
    fn has_level(&self) -> bool {
        self.integrates() && (self.bounds.runs > 1 || self.response.curve.is_some())
    }

    fn sum(&self, parts: &[Vec<f64>], start: &[f64], sum: &mut [f64]) {
        sum.fill(if self.has_level() { start[0] } else { 0.0 });
        for part in parts {
            sum.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
        }
    }

    /// Shows `visit` each parameter of `response` in order, with its channel and its prior.
    fn each(&self, response: &mut Response, visit: &mut Visit<'_>) {
        let logs = |low: f64, high: f64| Prior::FLAT.within(libm::log(low), libm::log(high));
        let longest = LONGEST_LAG * self.bounds.rows as f64;
        let of_curve = |index, curve: &mut Curve, visit: &mut Visit<'_>| {
            visit(index, &mut curve.slope, Scale::Plain, Prior::normal(0.0, 0.1));
            let held =
                |value: f64, free: Prior| if self.holds_knots { Prior::fixed(value) } else { free };
            let softness = held(libm::log(curve.softness), logs(1e-3, 3.0));
            visit(index, &mut curve.softness, Scale::Log, softness);
            for knot in &mut curve.knots {
                let place = held(knot.at, Prior::normal(0.0, 0.1));
                visit(index, &mut knot.at, Scale::Plain, place);
                visit(index, &mut knot.bend, Scale::Plain, Prior::normal(0.0, 0.1));
            }
        };
        visit(None, &mut response.offset, Scale::Plain, Prior::normal(0.0, 1e-6));
        let mut fits_balance = self.fits_balance;
        for (index, channel) in response.channels.iter_mut().enumerate() {
            // A curve has a scale of its own.
            let is_scaled = channel.curve.is_some() || (index == 0 && response.curve.is_some());
            let gain = if is_scaled {
                Prior::fixed(libm::log(channel.gain.abs()))
            } else {
                logs(1e-12, 1e6)
            };
            let dead_time = match channel.jumps() {
                true => Prior::fixed(channel.dead_time),
                false => Prior::FLAT.within(
                    self.bounds.shortest_dead_time(channel.input),
                    self.bounds.longest_dead_time,
                ),
            };
            let index = Some(index);
            visit(index, &mut channel.gain, Scale::Log, gain);
            visit(index, &mut channel.dead_time, Scale::Plain, dead_time);
            // With a zero, a pole that is slower than the record could hide in any response, and give it any gain.
            let slowest = if channel.zero.is_some() {
                SLOWEST_PART * self.bounds.rows as f64
            } else {
                longest
            };
            channel
                .lags
                .iter_mut()
                .for_each(|lag| visit(index, lag, Scale::Log, logs(SHORTEST_LAG, slowest)));
            if let Some(pair) = &mut channel.resonance {
                visit(
                    index,
                    &mut pair.frequency,
                    Scale::Log,
                    logs(longest.recip(), std::f64::consts::PI),
                );
                visit(index, &mut pair.damping, Scale::Log, logs(1e-5, 1.0));
            }
            if let Some(zero) = &mut channel.zero {
                let reach = libm::asinh(if channel.balance.is_some() { slowest } else { longest });
                visit(index, zero, Scale::Asinh, Prior::FLAT.within(-reach, reach));
            }
            if let Some(balance) = &mut channel.balance {
                // The data show only the sum of several integrators' balances.
                let prior = if std::mem::take(&mut fits_balance) {
                    Prior::normal(0.0, 1e-3)
                } else {
                    Prior::fixed(*balance)
                };
                visit(index, balance, Scale::Plain, prior);
            }
            channel.curve.iter_mut().for_each(|curve| of_curve(index, curve, visit));
        }
        response.curve.iter_mut().for_each(|curve| of_curve(None, curve, visit));
    }

    fn response_at(&self, parameters: &[f64]) -> Response {
        let (mut response, mut parameters) = (self.response.clone(), parameters.iter());
        self.each(&mut response, &mut |_, value, scale, _| {
            let parameter = parameters.next().copied().unwrap_or(0.0);
            *value = match scale {
                Scale::Plain => parameter,
                Scale::Log => libm::exp(parameter).copysign(*value),
                Scale::Asinh => libm::sinh(parameter),
            };
        });
        response
    }

    fn nudges(&self) -> Vec<Option<Nudge>> {
        let (parameters, mut nudges) = (self.parameters(), Vec::new());
        self.each(&mut self.response.clone(), &mut |index, _, _, prior| {
            let (mut moved, place) = (parameters.clone(), nudges.len());
            let step = difference_step(moved[place]);
            moved[place] += step;
            nudges.push(prior.is_free().then(|| {
                let Response { offset, mut channels, curve } = self.response_at(&moved);
                let channel = index.map(|index| {
                    let sampled = Sampled::of(&channels[index]);
                    (index, channels.swap_remove(index), sampled)
                });
                Nudge { step, offset, curve, channel }
            }));
        });
        nudges
    }
}

impl Dynamics for Transfer<'_> {
    fn parameters(&self) -> Vec<f64> {
        let mut parameters = Vec::new();
        self.each(&mut self.response.clone(), &mut |_, value, scale, _| {
            parameters.push(match scale {
                Scale::Plain => *value,
                Scale::Log => libm::log(value.abs()),
                Scale::Asinh => libm::asinh(*value),
            });
        });
        parameters
    }

    fn set_parameters(&mut self, parameters: &[f64]) {
        *self = Self { holds_knots: self.holds_knots, ..self.with(self.response_at(parameters)) };
    }

    fn priors(&self, _: &[Noise]) -> Vec<Prior> {
        let mut priors = Vec::new();
        self.each(&mut self.response.clone(), &mut |_, _, _, prior| priors.push(prior));
        priors
    }

    fn start_priors(&self, _: &Run<'_>, _: &[Noise]) -> Vec<Prior> {
        vec![Prior::normal(0.0, 1.0); self.own_start(self.sampled.len()).end]
    }

    fn simulate(&self, run: &Run<'_>, start: &[f64], outputs: &mut [f64]) {
        self.sum(&self.parts(run, start), start, outputs);
        outputs
            .iter_mut()
            .for_each(|y| *y = self.response.offset + through(self.response.curve.as_ref(), *y));
    }

    /// By differences, each of which simulates one channel only.
    fn sensitivities(&self, run: &Run<'_>, start: &[f64], jacobian: &mut Jacobian<'_>) {
        let (parts, mut sum) = (self.parts(run, start), vec![0.0; run.rows]);
        self.sum(&parts, start, &mut sum);
        let Response { offset, curve, channels } = &self.response;
        let base: Vec<f64> = sum.iter().map(|&sum| through(curve.as_ref(), sum)).collect();
        // Turns a moved part into the derivative, given the part that it replaces.
        let slopes =
            |mut moved: Vec<f64>, old: &[f64], curve: Option<&Curve>, shift: f64, step: f64| {
                let (pairs, scale) = (moved.iter_mut().zip(old), step.recip());
                match curve {
                    None => pairs.for_each(|(new, old)| *new = (*new - old + shift) * scale),
                    Some(curve) => {
                        pairs.zip(sum.iter().zip(&base)).for_each(|((new, old), (sum, base))| {
                            *new = (curve.at(sum + (*new - old)) - base + shift) * scale;
                        })
                    }
                }
                moved
            };
        let zeros = vec![0.0; run.rows];
        let of_parameter = |nudge: &Option<Nudge>| match nudge {
            None => zeros.clone(),
            Some(Nudge { step, channel: Some((index, channel, sampled)), .. }) => {
                let moved = part(channel, sampled, run, &start[self.own_start(*index)]);
                slopes(moved, &parts[*index], curve.as_ref(), 0.0, *step)
            }
            Some(nudge) => slopes(
                zeros.clone(),
                &zeros,
                nudge.curve.as_ref(),
                nudge.offset - offset,
                nudge.step,
            ),
        };
        let mut columns: Vec<_> =
            self.nudged.get_or_init(|| self.nudges()).iter().map(of_parameter).collect();
        let step = difference_step(1.0);
        columns.extend(
            self.has_level()
                .then(|| slopes(vec![step; run.rows], &zeros, curve.as_ref(), 0.0, step)),
        );
        for (index, (channel, sampled)) in channels.iter().zip(&self.sampled).enumerate() {
            for entry in 0..self.own_start(index).len() {
                let mut own = start[self.own_start(index)].to_vec();
                own[entry] += step;
                columns.push(slopes(
                    part(channel, sampled, run, &own),
                    &parts[index],
                    curve.as_ref(),
                    0.0,
                    step,
                ));
            }
        }
        jacobian.push_columns(&columns);
    }
}

/// One channel's output. `start` is empty, or says how far the earlier input and each state are from rest.
fn part(channel: &Channel, sampled: &Sampled, run: &Run<'_>, start: &[f64]) -> Vec<f64> {
    let balance = channel.balance.unwrap_or(0.0);
    let read = |row: usize| {
        through(channel.curve.as_ref(), run.u[row * run.inputs + channel.input]) - balance
    };
    let earlier = read(0) + start.first().unwrap_or(&0.0);
    let mut signal = vec![earlier; sampled.delay.min(run.rows)];
    signal.extend((0..run.rows - signal.len()).map(read));
    let first = |state: usize| match state {
        _ if channel.balance.is_some() && state + 1 == sampled.states => 0.0,
        0 if channel.resonance.is_some() => start.get(1).copied().unwrap_or(0.0),
        _ => earlier + start.get(1 + state).unwrap_or(&0.0),
    };
    fn filter<const N: usize>(
        sampled: &Sampled,
        mut x: [f64; N],
        mut before: f64,
        signal: &mut [f64],
    ) {
        for value in signal {
            (before, *value) = (*value, sampled.step(&mut x, *value, before));
        }
    }
    macro_rules! by_states {
        ($($states:literal)*) => {
            match sampled.states {
                $($states => filter::<$states>(sampled, std::array::from_fn(first), earlier, &mut signal),)*
                _ => filter::<5>(sampled, std::array::from_fn(first), earlier, &mut signal),
            }
        };
    }
    by_states!(0 1 2 3 4);
    signal
}
