//! Poles, and their meaning in continuous time.

use std::f64::consts::TAU;

use faer::Mat;

use super::Complex;
use super::blocks::SparseRow;
use crate::Error;

/// A smaller pole is one at 0, with rounding.
const AT_ZERO: f64 = 1e-7;

/// An eigenvalue of A.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pole {
    /// The pole in discrete time.
    pub z: Complex,
    /// The same pole in continuous time: s = ln(z) / period.
    pub s: Complex,
}

impl Pole {
    /// −1 / Re s: the time in which the mode falls to 1/e. It is negative for one that grows.
    pub fn time_constant(&self) -> f64 {
        -1.0 / self.s.re
    }

    /// |s| / 2π, in cycles for each unit of time.
    pub fn natural_frequency(&self) -> f64 {
        libm::hypot(self.s.re, self.s.im) / TAU
    }

    /// −Re s / |s|: 1 for a mode that decays without swinging, 0 for one that swings forever. NaN at z = 1.
    pub fn damping(&self) -> f64 {
        -self.s.re / (TAU * self.natural_frequency())
    }
}

/// The poles of each block, from the largest |z| down, without those at 0.
pub(super) fn poles(
    rows: &[SparseRow],
    blocks: &[Vec<usize>],
    period: f64,
) -> Result<Vec<Pole>, Error> {
    let mut poles = Vec::new();
    for block in blocks {
        let mut matrix = Mat::<f64>::zeros(block.len(), block.len());
        for (row, &state) in block.iter().enumerate() {
            for (column, weight) in &rows[state] {
                if let Ok(column) = block.binary_search(column) {
                    matrix[(row, column)] = *weight;
                }
            }
        }
        let values = matrix.is_all_finite().then(|| matrix.eigenvalues().ok()).flatten();
        let values =
            values.ok_or_else(|| Error::InvalidModel("its poles cannot be computed".into()))?;
        poles.extend(values.into_iter().filter(|z| z.l1_norm() > AT_ZERO).map(|z| {
            // Adding 0 turns −0 into 0, so that a negative pole has the angle +π.
            let s = Complex::new(libm::log(libm::hypot(z.re, z.im)), libm::atan2(z.im + 0.0, z.re));
            Pole { z, s: s / period }
        }));
    }
    poles.sort_by(|a, b| b.s.re.total_cmp(&a.s.re).then(b.s.im.total_cmp(&a.s.im)));
    Ok(poles)
}
