//! Adds a family of harmonics, and finds which of them make up an engine's torque ripple.

use std::f64::consts::TAU;

use dynid_basis::{Basis, Error, Family, Term};

#[derive(Debug)]
struct Harmonics;

impl Family for Harmonics {
    fn values(&self, _: usize, x: f64, out: &mut [f64]) {
        (1..).map(f64::from).zip(out).for_each(|(n, value)| *value = (n * x).sin());
    }
    fn derivatives(&self, _: usize, x: f64, out: &mut [f64]) {
        (1..).map(f64::from).zip(out).for_each(|(n, slope)| *slope = n * (n * x).cos());
    }
    fn name(&self, variable: &str, degree: usize) -> String {
        format!("sin({degree}·{variable})")
    }
}

fn main() -> Result<(), Error> {
    let torque = |angle: f64| 80.0 + 30.0 * angle.sin() * (1.0 + 0.3 * angle.cos());
    let mut basis = Basis::new(Harmonics, 1, Term::additive(1, 3)?)?;
    // Over a whole turn the terms are orthogonal, so each weight is one projection.
    let mut sums = [(0.0, 0.0); 4];
    for angle in (0..360).map(|degrees| f64::from(degrees) * TAU / 360.0) {
        for ((along, norm), term) in sums.iter_mut().zip(basis.expand(&[angle])?) {
            *along += term * torque(angle);
            *norm += term * term;
        }
    }
    for (name, (along, norm)) in basis.names(&["angle"])?.iter().zip(sums) {
        println!("{:7.3} · {name}", along / norm);
    }
    Ok(())
}
