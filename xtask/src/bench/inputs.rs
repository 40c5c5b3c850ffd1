//! The data that both sides read. It is written as it is made: a child's peak memory starts from its parent's.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

/// The terms of [`plant`], without its constant.
pub const PLANT_TERMS: usize = 8;

pub enum Input {
    None,
    /// Values that are uniform on [−1, 1).
    White {
        values: usize,
    },
    /// Rows of white values, each followed by a noisy weighted sum of them.
    Regression {
        rows: usize,
        width: usize,
    },
    /// A stable F and an H with half as many rows, both dense, and then 200 white measurements.
    Tracking {
        states: usize,
    },
    /// `train.csv` and `test.csv` from [`plant`], with uniform noise up to this size on the output.
    Plant {
        train: usize,
        test: usize,
        noise: f64,
    },
    /// Measured `train*.csv` and `test*.csv`.
    Folder(PathBuf),
}

impl Input {
    /// Writes the data under `folder`, and returns its path.
    pub fn prepare(&self, folder: &Path) -> Result<PathBuf> {
        let (file, mut white) = (folder.join("input.f64"), white());
        let mut out = BufWriter::new(File::create(&file)?);
        let mut write = |value: f64| out.write_all(&value.to_ne_bytes());
        match *self {
            Self::None => {}
            Self::White { values } => (0..values).try_for_each(|_| write(white()))?,
            Self::Regression { rows, width } => {
                let weights: Vec<f64> = (0..width).map(|_| white()).collect();
                for _ in 0..rows {
                    let mut target = 0.01 * white();
                    for weight in &weights {
                        let value = white();
                        target += weight * value;
                        write(value)?;
                    }
                    write(target)?;
                }
            }
            Self::Tracking { states } => {
                let gain = (states as f64).sqrt().recip();
                (0..3 * states * states / 2).try_for_each(|_| write(gain * white()))?;
                (0..100 * states).try_for_each(|_| write(white()))?;
            }
            Self::Plant { train, test, noise } => {
                let folder = folder.join("plant");
                std::fs::create_dir_all(&folder)?;
                plant(&folder.join("train.csv"), train, noise, &mut white)?;
                plant(&folder.join("test.csv"), test, noise, &mut white)?;
                return Ok(folder);
            }
            Self::Folder(ref folder) => return Ok(folder.clone()),
        }
        out.flush()?;
        Ok(file)
    }
}

/// A cubic difference equation under a white input.
fn plant(path: &Path, rows: usize, noise: f64, white: &mut impl FnMut() -> f64) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let [mut u1, mut u2, mut y1, mut y2] = [0.0; 4];
    writeln!(out, "u,y")?;
    for _ in 0..rows {
        let linear = 0.02 + 0.7 * y1 - 0.4 * y2 + 0.6 * u1 + 0.25 * u2;
        let y = linear + 0.15 * u1 * u1 - 0.1 * y1 * u2 - 0.05 * y1 * y1 * y1 + 0.1 * y2 * u1 * u2;
        (u2, u1, y2, y1) = (u1, white(), y1, y);
        writeln!(out, "{u1:.7},{:.7}", y + noise * white())?;
    }
    Ok(out.flush()?)
}

fn white() -> impl FnMut() -> f64 {
    let mut state = 1_u64;
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    }
}
