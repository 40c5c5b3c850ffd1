//! A [`Predictor`] as the engine's [`Dynamics`].

use std::sync::Arc;

use super::descent::{Job, LEEWAY, Point};
use super::parameter::Axis;
use super::setup::Setup;
use super::system::{Predictor, Stretch};
use crate::engine::{Data, Dynamics, Estimate, Jacobian, Noise, Prior, Run, Settings};
use crate::{Error, Record, Scale, Scaling};

/// The engine's view of the stretches. A last input tells whether a run starts an experiment.
///
/// Inputs are only divided by a power of two, since `sign(u)` and `u == 1` would not survive any rounding.
pub(super) fn data(setup: &Setup) -> Result<Data, Error> {
    let columns = |table: &[f64], width: usize| -> Vec<Vec<f64>> {
        (0..width).map(|column| table[column..].iter().step_by(width).copied().collect()).collect()
    };
    let record = |stretch: &Stretch| {
        let mut inputs = columns(&stretch.u, stretch.inputs);
        inputs.push(vec![f64::from(u8::from(stretch.is_first)); stretch.rows]);
        Record::new(inputs, columns(&stretch.y, stretch.outputs))
    };
    let units = setup.scaling.inputs().iter().map(unit).chain([1.0]);
    let exact = units.map(|deviation| Scale { mean: 0.0, deviation, min: 0.0, max: 0.0 });
    let scaling = Scaling::unchecked(exact.collect(), setup.scaling.outputs().to_vec());
    Ok(Data::new(&setup.stretches.iter().map(record).collect::<Result<Vec<_>, _>>()?, &scaling))
}

/// A power of two near a column's deviation, and not far below its magnitude.
pub(super) fn unit(scale: &Scale) -> f64 {
    let spread = if scale.is_constant() { scale.mean.abs() } else { scale.deviation };
    let size = spread.max(scale.mean.abs() / 1024.0);
    if size > 1e-100 { libm::exp2(libm::log2(size).round()) } else { 1.0 }
}

/// The engine's parameters are places on the axes, and then the gain in its sizes. First states are in their sizes.
#[derive(Clone)]
pub(super) struct Physics {
    pub predictor: Predictor,
    pub axes: Vec<Axis>,
    pub scaling: Arc<Scaling>,
    gain_sizes: Vec<f64>,
    state_sizes: Vec<f64>,
    start_priors: Vec<Prior>,
}

impl Physics {
    /// `point` as a start for the engine.
    pub fn estimate(job: &Job, scaling: &Scaling, point: &Point) -> Estimate<Self> {
        let state_sizes = job.survey(point).sizes(32);
        let prior = |(state, size): (usize, &f64)| {
            let first = Scale::of(point.starts.iter().map(|start| start[state] / size));
            let (mean, width) = first
                .map_or((0.0, 0.0), |first| (first.mean, first.max.abs().max(first.min.abs())));
            Prior::normal(mean, (LEEWAY * (1.0 + width)).powi(-2))
        };
        let starts = point
            .starts
            .iter()
            .flat_map(|start| start.iter().zip(&state_sizes))
            .map(|(x, size)| x / size)
            .collect();
        let physics = Self {
            predictor: point.predictor.clone(),
            axes: job.axes.to_vec(),
            scaling: Arc::new(scaling.clone()),
            gain_sizes: job.gain_sizes(&state_sizes, &point.predictor.gain),
            start_priors: state_sizes.iter().enumerate().map(prior).collect(),
            state_sizes,
        };
        let mut estimate = Estimate::new(physics, job.weights.len());
        estimate.starts = starts;
        estimate
    }

    /// Where `estimate` is, on so many runs.
    pub fn point(estimate: &Estimate<Self>, runs: usize) -> Point {
        let (physics, n) = (&estimate.dynamics, estimate.dynamics.state_sizes.len());
        let starts = (0..runs).map(|run| physics.state(&estimate.starts[run * n..][..n])).collect();
        Point { predictor: physics.predictor.clone(), starts }
    }

    /// A predictor's largest innovations come where an input steps, and say most about the fast dynamics. An outlier
    /// reaches its state through the gain under any loss. So its loss has no heavy tails.
    pub fn settings(&self) -> Settings {
        Settings { has_heavy_tails: self.predictor.gain.is_empty(), ..Settings::steps(30) }
    }

    fn state(&self, start: &[f64]) -> Vec<f64> {
        start.iter().zip(&self.state_sizes).map(|(x, size)| x * size).collect()
    }

    fn stretch(&self, run: &Run<'_>) -> Stretch {
        let units: Vec<_> = self.scaling.inputs().iter().map(unit).collect();
        let u = run
            .u
            .chunks_exact(run.inputs)
            .flat_map(|row| row.iter().zip(&units).map(|(u, unit)| u * unit));
        let y = run
            .y
            .iter()
            .zip(self.scaling.outputs().iter().cycle())
            .map(|(&y, scale)| scale.restore(y));
        let is_first = run.u.get(units.len()) == Some(&1.0);
        Stretch {
            rows: run.rows,
            inputs: units.len(),
            outputs: run.outputs,
            u: u.collect(),
            y: y.collect(),
            is_first,
        }
    }
}

impl Dynamics for Physics {
    /// A warm-up could not tell a walk from the physical states, and would keep its guess for good.
    fn may_walk(&self) -> bool {
        false
    }

    fn parameters(&self) -> Vec<f64> {
        let Predictor { parameters, gain, .. } = &self.predictor;
        let places = self.axes.iter().zip(parameters).map(|(axis, &value)| axis.place(value));
        places.chain(gain.iter().zip(&self.gain_sizes).map(|(gain, size)| gain / size)).collect()
    }

    fn set_parameters(&mut self, parameters: &[f64]) {
        self.predictor.place(&self.axes, &self.gain_sizes, parameters);
    }

    fn priors(&self, _: &[Noise]) -> Vec<Prior> {
        let precision = LEEWAY.powi(-2);
        let of_axis = |axis: &Axis| {
            let [low, high] = axis.ends();
            Prior::normal(axis.guess, precision).within(low, high)
        };
        self.axes
            .iter()
            .map(of_axis)
            .chain(self.gain_sizes.iter().map(|_| Prior::normal(0.0, precision)))
            .collect()
    }

    fn start_priors(&self, _: &Run<'_>, _: &[Noise]) -> Vec<Prior> {
        self.start_priors.clone()
    }

    fn simulate(&self, run: &Run<'_>, start: &[f64], outputs: &mut [f64]) {
        let trace = self.predictor.trace(&self.stretch(run), &self.state(start));
        let values = trace.outputs.iter().zip(self.scaling.outputs().iter().cycle());
        outputs
            .iter_mut()
            .zip(values)
            .for_each(|(output, (&y, scale))| *output = scale.standardise(y));
    }

    fn sensitivities(&self, run: &Run<'_>, start: &[f64], jacobian: &mut Jacobian<'_>) {
        let (stretch, state, stride) = (self.stretch(run), self.state(start), jacobian.stride());
        let units = self.predictor.units(&self.state_sizes, &self.axes, &self.gain_sizes);
        let (trace, mut block) = (self.predictor.trace(&stretch, &state), Vec::new());
        self.predictor.sensitivities(&stretch, &state, &trace, true, &mut |row, lines| {
            for (line, scale) in lines.chunks_exact(units.len()).zip(self.scaling.outputs()) {
                let (end, weight) = (block.len() + stride, 1.0 / scale.deviation);
                let columns = (start.len()..units.len()).chain(0..start.len());
                block.extend(columns.map(|column| line[column] * units[column] * weight));
                block.resize(end, 0.0);
            }
            if row % 64 == 63 || row + 1 == run.rows {
                jacobian.push(&block, stride);
                block.clear();
            }
        });
    }
}
