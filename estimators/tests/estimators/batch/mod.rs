//! The batch solvers.

mod frols;
mod least_squares;
mod levenberg_marquardt;

use serde_json::Value;

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (got, want) in got.iter().zip(want) {
        assert!((got - want).abs() <= tolerance * (1.0 + want.abs()), "got {got}, want {want}");
    }
}

/// Columns of values in [−1, 1).
fn random_columns(seed: u64, columns: usize, rows: usize) -> Vec<Vec<f64>> {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
    (0..columns).map(|_| (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect()).collect()
}
