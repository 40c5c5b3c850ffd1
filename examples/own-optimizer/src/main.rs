//! The whole `dynid` command, with one more optimizer for its studies.

use std::process::ExitCode;

use dynid_experiments::cli;
use dynid_experiments::study::Registry;
use dynid_optimizers::rand::RngExt;
use dynid_optimizers::{Generator, Optimizer, Plan};

/// Random search in a box around the best point, which shrinks to a hundredth over the run.
struct Shrinking {
    best: Vec<f64>,
    lowest: f64,
    rounds: usize,
}

impl Shrinking {
    fn new(plan: &Plan) -> Self {
        Self { best: vec![0.0; plan.dimension], lowest: f64::INFINITY, rounds: plan.rounds }
    }
}

impl Optimizer for Shrinking {
    fn ask(&mut self, round: usize, rng: &mut Generator, points: &mut [f64]) {
        let radius = 0.01_f64.powf(round as f64 / self.rounds as f64);
        for (coordinate, best) in points.iter_mut().zip(self.best.iter().cycle()) {
            *coordinate = best + radius * rng.random_range(-1.0..1.0);
        }
    }

    fn tell(&mut self, _round: usize, points: &[f64], values: &[f64]) {
        for (point, &value) in points.chunks(self.best.len()).zip(values) {
            if value < self.lowest {
                self.lowest = value;
                self.best.copy_from_slice(point);
            }
        }
    }
}

fn main() -> ExitCode {
    cli::main_with(&Registry::default().optimizer("shrinking", Shrinking::new))
}
