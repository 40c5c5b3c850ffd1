//! The multilayer perceptron that the paper argues against, trained offline by backpropagation.
//!
//! Neighbouring lags are nearly equal, which stalls gradient descent on raw signals. To give the perceptron a fair
//! chance it reads each signal's newest value and its differences, standardised, and predicts the output's change.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::statistics::{deviation, mean};

const UNITS: usize = 8;
const EPOCHS: usize = 20;
const BATCH: usize = 32;
const FIRST_RATE: f64 = 0.02;

pub struct Perceptron {
    lags: usize,
    /// The mean and the deviation of each feature, then of the output's change.
    scales: Vec<(f64, f64)>,
    /// A row over the units for each feature, for the units' biases and for their output weights; then the output bias.
    weights: Vec<f64>,
    features: Vec<f64>,
}

impl Perceptron {
    /// Learns `targets` from `pasts`, each of which is `lags` outputs and then `lags` inputs, newest first.
    pub fn train(lags: usize, pasts: &[Vec<f64>], targets: &[f64], rng: &mut impl Rng) -> Self {
        let width = 2 * lags;
        let example =
            |(past, y): (&Vec<f64>, &f64)| differences(past, lags).chain([y - past[0]]).collect();
        let mut examples: Vec<Vec<f64>> = pasts.iter().zip(targets).map(example).collect();
        let standardise = |place: usize| {
            let column: Vec<f64> = examples.iter().map(|example| example[place]).collect();
            let spread = deviation(&column);
            let scale = (mean(column), if spread > 0.0 { spread } else { 1.0 });
            examples
                .iter_mut()
                .for_each(|example| example[place] = (example[place] - scale.0) / scale.1);
            scale
        };
        let scales = (0..=width).map(standardise).collect();
        let reach = (width as f64).sqrt().recip();
        let weights =
            (0..(width + 2) * UNITS + 1).map(|_| rng.random_range(-reach..reach)).collect();
        let mut network = Self { lags, scales, weights, features: vec![0.0; width] };
        network.descend(&mut examples, rng);
        network
    }

    pub fn weights(&self) -> usize {
        self.weights.len()
    }

    pub fn predict(&mut self, past: &[f64]) -> f64 {
        let standardised = differences(past, self.lags)
            .zip(&self.scales)
            .map(|(x, (mean, spread))| (x - mean) / spread);
        self.features.iter_mut().zip(standardised).for_each(|(feature, value)| *feature = value);
        let (mean, spread) = self.scales[self.features.len()];
        past[0] + mean + spread * self.forward(&self.features).1
    }

    /// The units' activations, and the output.
    fn forward(&self, features: &[f64]) -> ([f64; UNITS], f64) {
        let (rows, bias) = self.weights.as_chunks::<UNITS>();
        let mut sums = rows[features.len()];
        for (row, feature) in rows.iter().zip(features) {
            sums = std::array::from_fn(|unit| sums[unit] + row[unit] * feature);
        }
        let activations = sums.map(libm::tanh);
        let output: f64 = activations
            .iter()
            .zip(rows[features.len() + 1])
            .map(|(unit, weight)| unit * weight)
            .sum();
        (activations, output + bias[0])
    }

    /// Adds the gradient of half the squared error.
    fn backward(&self, features: &[f64], target: f64, gradient: &mut [f64]) {
        let (activations, output) = self.forward(features);
        let error = output - target;
        let outgoing = self.weights.as_chunks::<UNITS>().0[features.len() + 1];
        let blame: [f64; UNITS] =
            std::array::from_fn(|unit| error * outgoing[unit] * (1.0 - activations[unit].powi(2)));
        let (rows, bias) = gradient.as_chunks_mut::<UNITS>();
        let parts = features
            .iter()
            .map(|feature| (*feature, blame))
            .chain([(1.0, blame), (error, activations)]);
        for (row, (factor, units)) in rows.iter_mut().zip(parts) {
            row.iter_mut().zip(units).for_each(|(slope, unit)| *slope += factor * unit);
        }
        bias[0] += error;
    }

    /// Adam on shuffled batches, with a rate that falls linearly to 0.
    fn descend(&mut self, examples: &mut [Vec<f64>], rng: &mut impl Rng) {
        let steps = (EPOCHS * examples.len().div_ceil(BATCH)) as f64;
        let mut gradient = vec![0.0; self.weights.len()];
        let mut moments = vec![(0.0, 0.0); self.weights.len()];
        let mut step = 0.0;
        for _ in 0..EPOCHS {
            examples.shuffle(rng);
            for batch in examples.chunks(BATCH) {
                gradient.fill(0.0);
                for (target, features) in batch.iter().filter_map(|example| example.split_last()) {
                    self.backward(features, *target, &mut gradient);
                }
                step += 1.0;
                let unbias = (1.0 - libm::pow(0.999, step)).sqrt() / (1.0 - libm::pow(0.9, step));
                let rate = FIRST_RATE * (1.0 - step / steps) * unbias;
                for ((weight, (first, second)), slope) in
                    self.weights.iter_mut().zip(&mut moments).zip(&gradient)
                {
                    *first = 0.9 * *first + 0.1 * slope;
                    *second = 0.999 * *second + 0.001 * slope * slope;
                    *weight -= rate * *first / (second.sqrt() + 1e-8);
                }
            }
        }
    }
}

fn differences(past: &[f64], lags: usize) -> impl Iterator<Item = f64> {
    past.iter()
        .enumerate()
        .map(move |(place, value)| if place % lags == 0 { *value } else { past[place - 1] - value })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;

    use super::*;
    use crate::statistics::mean_square;

    #[test]
    fn learns_a_curve_that_no_linear_model_can() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let pasts: Vec<Vec<f64>> =
            (0..4000).map(|_| (0..2).map(|_| rng.random_range(-1.0..1.0)).collect()).collect();
        let targets: Vec<f64> =
            pasts.iter().map(|past| 0.5 * past[0] + past[1] * past[1]).collect();
        let mut network = Perceptron::train(1, &pasts[..3000], &targets[..3000], &mut rng);
        let error =
            mean_square((3000..4000).map(|row| network.predict(&pasts[row]) - targets[row]));
        // The best linear model leaves the variance of u², which is 4/45.
        assert!(error < 0.01 * 4.0 / 45.0, "{error}");
    }
}
