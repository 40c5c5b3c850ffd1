//! Identifies a heater from a noisy log, prints its equation, and checks it on a second log.

use dynid_identifiers::{Error, FitOptions, Horizon, Record, fit, validate};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// The heat goes as the square of the voltage, and reaches the sensor after six samples.
fn log(seed: u64) -> Result<Record, Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let volts: Vec<f64> = (0..200).flat_map(|_| [rng.random_range(0.0..12.0); 5]).collect();
    let mut degrees = vec![20.0; volts.len()];
    for k in 6..volts.len() {
        degrees[k] = 0.9 * degrees[k - 1] + 2.0 + 0.04 * volts[k - 6].powi(2);
    }
    degrees.iter_mut().for_each(|value| *value += rng.random_range(-0.5..0.5));
    Ok(Record::new(vec![volts], vec![degrees])?.slice(20..1000))
}

fn main() -> Result<(), Error> {
    let found = fit(&[log(1)?], &FitOptions::default())?;
    if let Some(narx) = found.model.as_narx() {
        println!("{}", narx.equations(&["volts"], &["degrees"])?[0]);
    }
    let left_out = found.summary.left_out[0];
    println!("left out: {:.2} degrees, or {:.2} if linear", left_out.rmse, left_out.linear_rmse);
    let check = validate(&found.model, &[log(2)?], Horizon::Free, 30)?;
    println!("second log: {:.2} degrees", check.outputs[0].errors.rmse);
    Ok(())
}
