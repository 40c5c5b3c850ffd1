//! More modes for a system with units, at the frequencies where it errs.
//!
//! Units make harmonics, which ring in modes that the inputs never reach and a linear fit never saw.

use std::f64::consts::{PI, TAU};

use faer::c64;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use rustfft::FftPlanner;

use super::system::{Layer, Shape, System};
use crate::engine::Data;

/// The upper poles of `count` resonances, which share the amplitude spectrum of `errors` equally.
pub(super) fn poles(data: &Data, errors: &[f64], count: usize) -> Vec<c64> {
    const LENGTH: usize = 1024;
    let (transform, mut powers) = (FftPlanner::new().plan_fft_forward(LENGTH), [0.0; LENGTH / 2]);
    for window in errors.chunks(LENGTH * data.outputs) {
        for output in 0..data.outputs {
            let faded = |row: usize| {
                let error = window.get(row * data.outputs + output).filter(|error| !error.is_nan());
                c64::from(error.unwrap_or(&0.0) * libm::sin(PI * row as f64 / LENGTH as f64))
            };
            let mut values: Vec<c64> = (0..LENGTH).map(faded).collect();
            transform.process(&mut values);
            powers.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.norm_sqr());
        }
    }
    let mut sum = 0.0;
    let sums = powers.map(|power| {
        sum += power.sqrt();
        sum
    });
    let angle = |place: f64| {
        TAU * (sums.partition_point(|&own| own < sum * place / count as f64) as f64 + 0.5)
            / LENGTH as f64
    };
    let pole = |index: usize| {
        let [low, middle, high] = [0.1, 0.5, 0.9].map(|along| angle(index as f64 + along));
        let width = (high - low + TAU / LENGTH as f64) / 2.0;
        c64::new(libm::cos(middle), libm::sin(middle)) * libm::exp(-width)
    };
    (0..count).map(pole).collect()
}

/// The same system, with a block for each of `poles`. Inputs and ports drive it at random, and nothing reads it yet.
///
/// A lone last state gets a fast lag to fill its block.
pub(super) fn with_modes(old: &System, poles: &[c64], random: &mut impl Rng) -> System {
    let (n, kept) = (old.shape.states, old.shape.states.next_multiple_of(2));
    let states = kept + 2 * poles.len();
    let mut system = System::zeros(Shape { states, ..old.shape });
    for layer in Layer::ALL {
        for (row, weights) in old.rows(layer).enumerate() {
            let own = system.row_mut(layer, row);
            let (x, rest) =
                weights.split_at(if matches!(layer, Layer::Read | Layer::Output) { n } else { 0 });
            own[..x.len()].copy_from_slice(x);
            let first = own.len() - rest.len();
            own[first..].copy_from_slice(rest);
        }
    }
    for state in n..states {
        let pole = state.checked_sub(kept).map_or(c64::new(0.5, 0.0), |at| poles[at / 2]);
        let row = system.row_mut(Layer::State, state);
        (row[state % 2], row[1 - state % 2]) =
            (pole.re, if state % 2 == 0 { pole.im } else { -pole.im });
        row[3..].fill_with(|| random.sample(StandardNormal));
    }
    system
}
