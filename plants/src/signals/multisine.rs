//! Periodic sums of cosines.

use crate::error::{self, Error};
use rand::{Rng, RngExt};
use std::f64::consts::{PI, TAU};

const MAX_LENGTH: usize = 1 << 22;

/// u(k) = c·Σᵢ cos(2π·hᵢ·k/N + φᵢ), with c chosen so that the largest sample is the amplitude.
///
/// The period is N = `length` samples, and the harmonics hᵢ lie below N/2. All the power is on those lines, so the
/// spectrum of whole periods has no leakage. Building one costs N operations for each harmonic.
#[derive(Debug, Clone)]
pub struct Multisine {
    samples: Vec<f64>,
    position: usize,
}

impl Multisine {
    /// With Schroeder's phases φᵢ = −π·i·(i − 1)/n, which give n evenly spaced lines a low peak for their power.
    pub fn schroeder(
        amplitude: f64,
        length: usize,
        harmonics: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        Self::new(amplitude, length, harmonics, |index, lines| -PI * index * (index + 1.0) / lines)
    }

    /// With uniform phases. The samples are then nearly Gaussian, and each draw is a new experiment of the same spectrum.
    pub fn random_phase(
        amplitude: f64,
        length: usize,
        harmonics: impl IntoIterator<Item = usize>,
        rng: &mut impl Rng,
    ) -> Result<Self, Error> {
        Self::new(amplitude, length, harmonics, |_, _| TAU * rng.random::<f64>())
    }

    fn new(
        amplitude: f64,
        length: usize,
        harmonics: impl IntoIterator<Item = usize>,
        mut phase: impl FnMut(f64, f64) -> f64,
    ) -> Result<Self, Error> {
        error::non_negative("amplitude", amplitude)?;
        error::count("length", length, 3, MAX_LENGTH)?;
        let harmonics = sorted_lines(harmonics, (length - 1) / 2)?;
        let circle: Vec<_> =
            (0..length).map(|k| libm::sincos(TAU * k as f64 / length as f64)).collect();
        let mut samples = vec![0.0; length];
        for (index, &harmonic) in harmonics.iter().enumerate() {
            let (phase_sin, phase_cos) = libm::sincos(phase(index as f64, harmonics.len() as f64));
            let mut angle = 0;
            for sample in &mut samples {
                let (sin, cos) = circle[angle];
                *sample += cos * phase_cos - sin * phase_sin;
                angle += harmonic;
                angle -= if angle >= length { length } else { 0 };
            }
        }
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        samples.iter_mut().for_each(|sample| *sample = amplitude * (*sample / peak));
        Ok(Self { samples, position: 0 })
    }
}

fn sorted_lines(
    harmonics: impl IntoIterator<Item = usize>,
    highest: usize,
) -> Result<Vec<usize>, Error> {
    let mut lines = std::collections::BTreeSet::new();
    for harmonic in harmonics {
        error::count("a harmonic", harmonic, 1, highest)?;
        if !lines.insert(harmonic) {
            return Err(Error::RepeatedHarmonic(harmonic));
        }
    }
    error::count("the number of harmonics", lines.len(), 1, highest)?;
    Ok(lines.into_iter().collect())
}

impl Iterator for Multisine {
    type Item = f64;

    #[inline]
    fn next(&mut self) -> Option<f64> {
        let sample = self.samples[self.position];
        self.position = (self.position + 1) % self.samples.len();
        Some(sample)
    }
}
