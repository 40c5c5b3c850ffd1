//! Swept sines.

use crate::error::{self, Error};
use std::f64::consts::TAU;

/// A sine whose frequency goes from f₀ to f₁ in T seconds: u(t) = amplitude·sin(2π·∫f dt).
///
/// The sweep then starts again, with no jump in phase.
#[derive(Debug, Clone)]
pub struct Chirp {
    amplitude: f64,
    sweep: Sweep,
    start: f64,
    duration: f64,
    period: f64,
    samples: u64,
}

#[derive(Debug, Clone, Copy)]
enum Sweep {
    /// Hertz gained over one sweep.
    Linear(f64),
    /// ln(f₁/f₀), never 0.
    Logarithmic(f64),
}

impl Chirp {
    /// f = f₀ + (f₁ − f₀)·t/T, with `[f₀, f₁]` in hertz, T = `duration` and `period` seconds between samples.
    pub fn linear(
        amplitude: f64,
        frequencies: [f64; 2],
        duration: f64,
        period: f64,
    ) -> Result<Self, Error> {
        error::non_negative("amplitude", amplitude)?;
        error::positive("period", period)?;
        error::require(
            duration >= period && duration.is_finite(),
            "duration",
            "finite and at least one period",
            duration,
        )?;
        for frequency in frequencies {
            let representable = (0.0..=0.5 / period).contains(&frequency);
            error::require(
                representable,
                "a frequency",
                "from 0 to half the sampling rate",
                frequency,
            )?;
        }
        let [start, end] = frequencies;
        Ok(Self {
            amplitude,
            sweep: Sweep::Linear(end - start),
            start,
            duration,
            period,
            samples: 0,
        })
    }

    /// f = f₀·(f₁/f₀)^(t/T), which spends the same time in each octave. The arguments are those of [`linear`](Self::linear).
    pub fn logarithmic(
        amplitude: f64,
        frequencies: [f64; 2],
        duration: f64,
        period: f64,
    ) -> Result<Self, Error> {
        let linear = Self::linear(amplitude, frequencies, duration, period)?;
        let [start, end] = frequencies;
        error::positive("a frequency", start.min(end))?;
        let growth = libm::log(end / start);
        error::require(
            growth.is_finite(),
            "the ratio of the frequencies",
            "positive and finite",
            end / start,
        )?;
        Ok(if growth == 0.0 {
            linear
        } else {
            Self { sweep: Sweep::Logarithmic(growth), ..linear }
        })
    }

    /// The cycles completed when `share` of a sweep has passed.
    fn cycles(&self, share: f64) -> f64 {
        self.duration
            * match self.sweep {
                Sweep::Linear(gain) => (self.start + gain * share / 2.0) * share,
                Sweep::Logarithmic(growth) => self.start * libm::expm1(growth * share) / growth,
            }
    }
}

impl Iterator for Chirp {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        let sweeps = self.samples as f64 * self.period / self.duration;
        self.samples += 1;
        let cycles = sweeps.trunc() * self.cycles(1.0).fract() + self.cycles(sweeps.fract());
        Some(self.amplitude * libm::sin(TAU * cycles.fract()))
    }
}
