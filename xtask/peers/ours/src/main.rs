//! dynid's side of `cargo xtask bench`. `xtask/src/bench/measure.rs` describes what it reads and prints.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use dynid_estimators::{Regression, Rls};

type Outcome = Result<(Duration, Vec<f64>), Box<dyn Error>>;

/// Repeats a pass for 50 ms, and gives the fastest.
fn fastest(mut pass: impl FnMut() -> Outcome) -> Outcome {
    let start = Instant::now();
    let mut best = pass()?;
    while start.elapsed() < Duration::from_millis(50) {
        best.0 = best.0.min(pass()?.0);
    }
    Ok(best)
}

/// Each row of `record` is the regressors and then the target.
fn rls(record: &[f64], size: usize, forgetting: f64) -> Outcome {
    let mut rls = Rls::new(size, forgetting)?;
    let start = Instant::now();
    for row in record.chunks_exact(size + 1) {
        black_box(rls.update(&row[..size], row[size])?);
    }
    Ok((start.elapsed(), rls.weights().to_vec()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [file, work @ ..] = &args[..] else {
        return Err("usage: ours FILE WORK SETTING...".into());
    };
    let record: Vec<f64> =
        std::fs::read(file)?.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect();
    let (time, answer) = match work {
        [name, size, forgetting] if name == "rls" => {
            fastest(|| rls(&record, size.parse()?, forgetting.parse()?))?
        }
        _ => return Err(format!("unknown work: {}", work.join(" ")).into()),
    };
    println!("{:e}", time.as_secs_f64());
    answer.iter().for_each(|value| println!("{value:e}"));
    Ok(())
}
