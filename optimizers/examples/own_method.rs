//! Adds a method, and compares it with a built-in one at an equal budget.

use dynid_optimizers::rand::RngExt;
use dynid_optimizers::test_functions::TestFunction;
use dynid_optimizers::{Error, Generator, Method, Optimizer, Plan, Settings, minimize};

/// Samples a shrinking cube around the best point so far.
struct Zoom {
    centre: Vec<f64>,
    value: f64,
    rounds: usize,
}

impl Optimizer for Zoom {
    fn ask(&mut self, round: usize, rng: &mut Generator, points: &mut [f64]) {
        let radius = 1e-6_f64.powf(round as f64 / self.rounds as f64);
        for (z, centre) in points.iter_mut().zip(self.centre.iter().cycle()) {
            *z = centre + rng.random_range(-radius..radius);
        }
    }

    fn tell(&mut self, _: usize, points: &[f64], values: &[f64]) {
        for (point, &value) in points.chunks(self.centre.len()).zip(values) {
            if value < self.value {
                self.centre.copy_from_slice(point);
                self.value = value;
            }
        }
    }
}

fn main() -> Result<(), Error> {
    let zoom = |plan: &Plan| Zoom {
        centre: vec![0.0; plan.dimension],
        value: f64::INFINITY,
        rounds: plan.rounds,
    };
    let (problem, settings) = (TestFunction::Rosenbrock.shifted(10)?, Settings::default());
    println!("zoom: {}", minimize(&zoom, problem.bounds(), &settings, |x| problem.value(x))?);
    println!(
        "pso:  {}",
        minimize(&Method::Pso, problem.bounds(), &settings, |x| problem.value(x))?
    );
    Ok(())
}
