//! Writes two weeks of a made-up plant's historian export, for `docs/how-to-soft-sensor.md`.
//!
//! Fourteen sensors, logged each minute, share four slow disturbances. Four of them drive `quality`, through lags
//! of 3 to 20 minutes, and its offset drifts. A sample is taken every hour, and its result is logged 30 minutes later.

use std::fmt::Write;

use chrono::{NaiveDate, TimeDelta};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The sensors that matter, from 1, each with its gain and its time constant in rows.
pub const DRIVERS: [(usize, f64, f64); 4] =
    [(2, 1.0, 10.0), (5, -0.8, 3.0), (9, 0.6, 20.0), (12, 0.5, 5.0)];
/// Two weeks of minutes.
pub const ROWS: usize = 14 * 24 * 60;
const SENSORS: usize = 14;

/// The export, with each result logged `lab_delay` rows after its sample was taken.
pub fn export(lab_delay: usize, seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    // A step of noise with variance 1 and a memory of so many rows.
    let wander = |value: f64, rows: f64, noise: f64| {
        value * (1.0 - 1.0 / rows) + noise * (2.0 / rows).sqrt()
    };
    let loadings = [(); SENSORS].map(|()| [(); 4].map(|()| 0.4 * normal()));
    let (mut shared, mut own, mut lagged) = ([0.0; 4], [0.0; SENSORS], [0.0; DRIVERS.len()]);
    let (mut drift, mut sample) = (0.0, 0.0);
    let start =
        NaiveDate::from_ymd_opt(2025, 6, 2).unwrap_or_default().and_time(Default::default());

    let names: String = (1..=SENSORS).map(|sensor| format!("x{sensor},")).collect();
    let mut text = format!("time,{names}quality\n");
    for row in 0..ROWS {
        shared = shared.map(|value| wander(value, 120.0, normal()));
        own = own.map(|value| wander(value, 40.0, normal()));
        let sensor = |sensor: usize| {
            0.5 * own[sensor] + loadings[sensor].iter().zip(shared).map(|(a, b)| a * b).sum::<f64>()
        };
        for (value, (driver, gain, rows)) in lagged.iter_mut().zip(DRIVERS) {
            *value += (gain * sensor(driver - 1) - *value) / rows;
        }
        drift += 0.01 * normal();
        if row % 60 == 0 {
            sample = 80.0 + lagged.iter().sum::<f64>() + drift + 0.05 * normal();
        }

        let _ = write!(text, "{},", start + TimeDelta::minutes(row as i64));
        for place in 0..SENSORS {
            let (level, unit) = (20.0 * (place + 1) as f64, 0.5 * (place % 5 + 1) as f64);
            let _ = match (row + 1) % 1009 == 70 * place + 50 {
                true => write!(text, "Bad,"),
                false => write!(text, "{:.3},", level + unit * sensor(place)),
            };
        }
        let _ = if row % 60 == lab_delay { writeln!(text, "{sample:.3}") } else { writeln!(text) };
    }
    text
}

fn main() -> std::io::Result<()> {
    // The second file has each result in the row of its sample, as a laboratory's own system would export it.
    std::fs::write("plant.csv", export(30, 1))?;
    std::fs::write("dated.csv", export(0, 1))
}
