//! `Rls::update` beside the textbook update in Eigen.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::measure::Case;
use super::programs::{PEERS, Program, output};

/// The sizes at which Eigen also tries matrices of fixed size, and the larger ones.
const FIXED_SIZES: [usize; 7] = [9, 15, 24, 35, 45, 101, 165];
const LARGE_SIZES: [usize; 1] = [500];
const ROWS: usize = 2000;
const FORGETTING: f64 = 0.999;

pub fn cases() -> impl Iterator<Item = Case> {
    FIXED_SIZES.into_iter().chain(LARGE_SIZES).map(|size| Case {
        name: format!("rls/{size}"),
        peer: Program { name: "Eigen", build: build_eigen },
        arguments: vec!["rls".to_owned(), size.to_string(), FORGETTING.to_string()],
        input: Box::new(move || record(size)),
        steps: ROWS,
        // The two start from different weak priors.
        tolerance: 1e-6,
    })
}

/// Rows of white regressors, each followed by its noisy target.
fn record(size: usize) -> Vec<f64> {
    let mut state = 1_u64;
    let mut uniform = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    };
    let weights: Vec<f64> = (0..size).map(|_| uniform()).collect();
    let row = |_| {
        let mut row: Vec<f64> = (0..size).map(|_| uniform()).collect();
        row.push(row.iter().zip(&weights).map(|(x, w)| x * w).sum::<f64>() + 0.01 * uniform());
        row
    };
    (0..ROWS).flat_map(row).collect()
}

fn build_eigen(folder: &Path) -> Result<PathBuf> {
    let executable = folder.join("eigen-rls");
    let mut command = Command::new("g++");
    command.args(["-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-I/usr/include/eigen3"]);
    command.arg(format!("-DFIXED_SIZES={}", FIXED_SIZES.map(|size| size.to_string()).join(",")));
    output(command.arg(Path::new(PEERS).join("eigen/rls.cpp")).arg("-o").arg(&executable))
        .context("cannot build the Eigen peer, which needs g++ and Debian's libeigen3-dev")?;
    Ok(executable)
}
