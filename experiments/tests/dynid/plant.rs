//! A small nonlinear plant with a known equation, as data files.

use crate::sandbox::Sandbox;

/// Rows `[u, y]` of y[k] = 0.8 y[k-1] + 0.4 u[k-1] + 0.15 u[k-2]², with a trace of noise on y.
pub fn rows(count: usize, seed: u64) -> Vec<[f64; 2]> {
    use rand::{RngExt, SeedableRng};
    let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
    let (mut y, mut past) = (0.0, [0.0; 2]);
    let mut next = |_| {
        y = 0.8 * y + 0.4 * past[0] + 0.15 * past[1] * past[1];
        past = [random.random_range(-1.0..1.0), past[0]];
        [past[0], y + random.random_range(-1e-4..1e-4)]
    };
    (0..count).map(&mut next).collect()
}

/// A file with the given header, and a line for each row of the plant.
pub fn file(
    header: &str,
    count: usize,
    seed: u64,
    line: impl Fn(usize, f64, f64) -> String,
) -> String {
    let lines = rows(count, seed).into_iter().enumerate().map(|(k, [u, y])| line(k, u, y) + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}

/// The columns `time`, `volts` and `speed`, at the given period.
pub fn log(count: usize, seed: u64, period: f64) -> String {
    file("time,volts,speed", count, seed, |k, u, y| format!("{},{u},{y}", k as f64 * period))
}

/// A folder with `train.csv`, `test.csv` and their `model.json`, which is fitted once for all tests.
pub fn fitted() -> Sandbox {
    static MODEL: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    let folder = Sandbox::new();
    folder.write("train.csv", log(300, 1, 0.5));
    folder.write("test.csv", log(200, 2, 0.5));
    let model = MODEL.get_or_init(|| {
        folder.run("fit train.csv -u volts -y speed --family narx -o model.json").succeeds();
        folder.read("model.json")
    });
    folder.write("model.json", model);
    folder
}
