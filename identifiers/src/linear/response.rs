//! What each input does to each output: gain, delay, frequency response and resonance.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::system::NEAR_ONE;
use super::{Complex, LinearSystem};

/// The frequencies that are spread evenly over a logarithmic axis.
const EVEN_FREQUENCIES: usize = 300;
/// The most poles whose surroundings get further frequencies.
const RESOLVED_POLES: usize = 60;

/// The effect of one input on one output.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// The output, from 0.
    pub output: usize,
    /// The input, from 0.
    pub input: usize,
    /// G(1): how far the equilibrium moves for each unit of input. It is infinite for an integrator.
    pub gain: f64,
    /// The first sample at which the output answers to a step at sample 0.
    pub delay: usize,
    /// The highest point of the frequency response, unless that is at either end.
    pub resonance: Option<Resonance>,
    /// The response from below the slowest pole up to half the sampling rate, more closely near sharp peaks.
    pub bode: Vec<Bode>,
}

/// The peak of a frequency response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resonance {
    /// In cycles for each unit of time.
    pub frequency: f64,
    /// |G| there.
    pub gain: f64,
}

/// One point of a frequency response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bode {
    /// In cycles for each unit of time.
    pub frequency: f64,
    /// |G|.
    pub gain: f64,
    /// The angle of G in degrees, delay included, with no jumps of 360.
    pub phase: f64,
}

impl LinearSystem {
    /// G at `frequency`, in cycles for each unit of time, with a row for each output.
    pub fn frequency_response(&self, frequency: f64) -> Vec<Vec<Complex>> {
        let (sin, cos) = libm::sincos(TAU * frequency * self.period());
        self.transfer(Complex::new(cos, sin))
    }

    /// Every pair of an output and an input that acts on it, output by output.
    pub fn channels(&self) -> Vec<Channel> {
        let frequencies = self.frequencies();
        let responses: Vec<_> =
            frequencies.par_iter().map(|&at| self.frequency_response(at)).collect();
        let [near, twice] = [1.0, 2.0].map(|steps| self.transfer((1.0 + steps * NEAR_ONE).into()));
        let mut channels = Vec::new();
        for input in 0..self.inputs() {
            let start: Vec<_> = self.step_response(input).take(self.states() + 1).collect();
            for output in 0..self.outputs() {
                let Some(delay) = start.iter().position(|y| y[output] != 0.0) else { continue };
                let (near, twice) = (near[output][input].re, twice[output][input].re);
                // Only with a pole at 1 does so small a move of z take away half of G.
                let integrates = near.abs() > 1.5 * twice.abs();
                let gain = if integrates { near * f64::INFINITY } else { 2.0 * near - twice };
                let values = responses.iter().map(|response| response[output][input]);
                let bode = bode(&frequencies, values, delay as f64 * self.period());
                channels.push(Channel {
                    output,
                    input,
                    gain,
                    delay,
                    resonance: resonance(&bode),
                    bode,
                });
            }
        }
        channels.sort_by_key(|channel| channel.output);
        channels
    }

    fn frequencies(&self) -> Vec<f64> {
        let highest = 0.5 / self.period();
        let slowest =
            self.poles().iter().map(|pole| pole.natural_frequency()).fold(highest, f64::min);
        let lowest = (0.1 * slowest).clamp(1e-6 * highest, 1e-2 * highest);
        let even = (0..=EVEN_FREQUENCIES).map(|index| {
            highest * libm::pow(lowest / highest, index as f64 / EVEN_FREQUENCIES as f64)
        });
        let sharp =
            self.poles().iter().filter(|pole| pole.s.im > 0.0 && pole.damping().abs() < 0.1);
        let near = sharp.take(RESOLVED_POLES).flat_map(|pole| {
            // A peak's half-width is |Re s|. One with no damping has no finite top to find.
            let width = pole.s.re.abs().max(1e-6 * pole.s.im);
            [-4.0, -1.5, -0.5, 0.1, 0.5, 1.5, 4.0].map(|offset| (pole.s.im + offset * width) / TAU)
        });
        let mut frequencies: Vec<f64> =
            even.chain(near.filter(|at| (lowest..highest).contains(at))).collect();
        frequencies.sort_by(f64::total_cmp);
        frequencies.dedup_by(|above, below| *above < *below * (1.0 + 1e-8));
        frequencies
    }
}

fn bode(frequencies: &[f64], values: impl Iterator<Item = Complex>, delay: f64) -> Vec<Bode> {
    // Starting below 0 makes a negative gain −180° and not, by chance, +180°.
    let mut previous = -45.0;
    let point = |(&frequency, value): (&f64, Complex)| {
        // A delay turns the phase too fast to follow from one frequency to the next, so it is set aside.
        let lag = 360.0 * frequency * delay;
        let angle = libm::atan2(value.im, value.re).to_degrees() + lag;
        previous = angle - 360.0 * ((angle - previous) / 360.0).round();
        Bode { frequency, gain: libm::hypot(value.re, value.im), phase: previous - lag }
    };
    frequencies.iter().zip(values).map(point).collect()
}

/// Near a resonance 1/|G|² is a parabola, so the three highest points place the peak.
fn resonance(bode: &[Bode]) -> Option<Resonance> {
    let top = (0..bode.len()).max_by(|&a, &b| bode[a].gain.total_cmp(&bode[b].gain))?;
    let height = bode[top].gain;
    if !height.is_finite() || height <= 1.01 * bode[0].gain.max(bode[bode.len() - 1].gain) {
        return None;
    }
    let [(x0, y0), (x1, y1), (x2, y2)] =
        [top - 1, top, top + 1].map(|at| (bode[at].frequency, (height / bode[at].gain).powi(2)));
    let (left, right) = ((y1 - y0) / (x1 - x0), (y2 - y1) / (x2 - x1));
    let curvature = (right - left) / (x2 - x0);
    let frequency = 0.5 * (x0 + x1 - left / curvature);
    let depth = y1 - curvature * (x1 - frequency).powi(2);
    // A notch beside the peak spoils the parabola.
    Some(if depth > 0.5 {
        Resonance { frequency, gain: height / depth.sqrt() }
    } else {
        Resonance { frequency: x1, gain: height }
    })
}
