//! A plant, a sensor and a controller in a loop, and the record that they leave.

use crate::error::{self, Error};
use crate::random::symmetric_uniform;
use crate::{Controller, Plant, Sensor, Simulator};
use rand::Rng;

/// The most samples that a [`Record`] holds. For longer runs, call [`Rig::step`] and keep what you need.
pub const MAX_SAMPLES: usize = 50_000_000;

/// One instant of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample<const X: usize, const Y: usize, const U: usize> {
    /// The true state.
    pub state: [f64; X],
    /// What the sensor read from that state.
    pub measurement: [f64; Y],
    /// The input held from this sample to the next, after dither and the actuators' limits.
    pub input: [f64; U],
}

/// Consecutive [`Sample`]s, as three lists of equal length. `inputs[k]` takes `states[k]` to `states[k + 1]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Record<const X: usize, const Y: usize, const U: usize> {
    /// Seconds between samples.
    pub period: f64,
    /// The true states.
    pub states: Vec<[f64; X]>,
    /// The sensor's readings.
    pub measurements: Vec<[f64; Y]>,
    /// The inputs that reached the plant.
    pub inputs: Vec<[f64; U]>,
}

/// A sampled loop around a plant with `X` states, `Y` measurements and `U` inputs.
///
/// ```text
/// y[k] = sensor(x[k])    u[k] = limit(controller(y[k]) + dither)    x[k+1] = plant(x[k], u[k])
/// ```
#[derive(Debug, Clone)]
pub struct Rig<P, S, C, const X: usize, const Y: usize, const U: usize> {
    simulator: Simulator<P, X, U>,
    sensor: S,
    controller: C,
    previous: Option<[f64; Y]>,
    dither: Option<Dither<U>>,
}

#[derive(Debug, Clone, Copy)]
struct Dither<const U: usize> {
    amplitudes: [f64; U],
    hold: usize,
    levels: [f64; U],
    samples_left: usize,
}

impl<const U: usize> Dither<U> {
    fn advanced(mut self, rng: &mut impl Rng) -> Self {
        if self.samples_left == 0 {
            self.levels = self.amplitudes.map(|amplitude| symmetric_uniform(amplitude, rng));
            self.samples_left = self.hold;
        }
        self.samples_left -= 1;
        self
    }
}

impl<P, S, C, const X: usize, const Y: usize, const U: usize> Rig<P, S, C, X, Y, U>
where
    P: Plant<X, U>,
    S: Sensor<X, Y>,
    C: Controller<Y, U>,
{
    /// Closes the loop, with no dither.
    pub fn new(simulator: Simulator<P, X, U>, sensor: S, controller: C) -> Result<Self, Error> {
        sensor.validate()?;
        Ok(Self { simulator, sensor, controller, previous: None, dither: None })
    }

    /// Adds to each input a level that is uniform within ± its amplitude and is drawn anew every `hold` samples.
    ///
    /// Without it the input is a function of the outputs, and a fit cannot tell the plant from the controller.
    pub fn with_dither(mut self, amplitudes: [f64; U], hold: usize) -> Result<Self, Error> {
        amplitudes.iter().try_for_each(|&amplitude| error::non_negative("dither", amplitude))?;
        error::count("dither_hold", hold, 1, MAX_SAMPLES)?;
        self.dither = Some(Dither { amplitudes, hold, levels: [0.0; U], samples_left: 0 });
        Ok(self)
    }

    /// Measures, controls and advances by one period. Returns the sample from before the advance.
    ///
    /// After an error the plant, the sensor and the dither are as they were. The controller and `rng` may have been called.
    pub fn step(&mut self, rng: &mut impl Rng) -> Result<Sample<X, Y, U>, Error> {
        let state = self.simulator.state();
        let measurement =
            self.sensor.measure(&state, self.previous.as_ref(), self.simulator.period(), rng);
        error::finite("measurement", &measurement)?;
        let dither = self.dither.map(|dither| dither.advanced(rng));
        let mut demand = self.controller.control(self.simulator.time(), &measurement);
        if let Some(dither) = dither {
            demand = std::array::from_fn(|i| demand[i] + dither.levels[i]);
        }
        self.simulator.step(demand)?;
        self.previous = Some(measurement);
        self.dither = dither;
        Ok(Sample { state, measurement, input: self.simulator.plant().limit_input(demand) })
    }

    /// Records the next `samples` samples.
    pub fn record(&mut self, samples: usize, rng: &mut impl Rng) -> Result<Record<X, Y, U>, Error> {
        let period = self.simulator.period();
        let mut record =
            Record { period, states: Vec::new(), measurements: Vec::new(), inputs: Vec::new() };
        self.extend(&mut record, samples, rng)?;
        Ok(record)
    }

    /// Appends the next `samples` samples to `record`. After an error, it holds those that came before the error.
    pub fn extend(
        &mut self,
        record: &mut Record<X, Y, U>,
        samples: usize,
        rng: &mut impl Rng,
    ) -> Result<(), Error> {
        error::count("samples", samples, 0, MAX_SAMPLES.saturating_sub(record.states.len()))?;
        record.states.reserve(samples);
        record.measurements.reserve(samples);
        record.inputs.reserve(samples);
        for _ in 0..samples {
            let sample = self.step(rng)?;
            record.states.push(sample.state);
            record.measurements.push(sample.measurement);
            record.inputs.push(sample.input);
        }
        Ok(())
    }

    /// Replaces the plant in mid-run. Everything else carries on.
    pub fn set_plant(&mut self, plant: P) -> Result<(), Error> {
        self.simulator.set_plant(plant)
    }

    /// The plant, its true state and the time.
    pub fn simulator(&self) -> &Simulator<P, X, U> {
        &self.simulator
    }
}
