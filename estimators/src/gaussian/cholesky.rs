//! The Cholesky factor of a covariance, and the test of whether a matrix is one.

use super::Matrix;
use crate::simd::{Isa, LANES, Portable, Quad};
use crate::{Error, check};

impl Matrix {
    /// Becomes Lᵀ, for the lower Cholesky factor L of a positive semidefinite `p`. A pivot that is 0 to within
    /// rounding gives a row of zeros; returns how many did.
    #[inline(always)]
    pub fn set_cholesky<I: Isa>(&mut self, isa: I, p: &Self) -> usize {
        let (mut dropped, zero) = (0, isa.splat(0.0));
        for j in 0..p.rows {
            let (first, lane) = (j / LANES, j % LANES);
            let mut scale = zero;
            for panel in first..p.panels() {
                let mut row = isa.load(p.block(j, panel));
                for (a, b) in self.panel(first)[..j].iter().zip(self.panel(panel)) {
                    row = row.sub_product(isa.splat(a.0[lane]), isa.load(b));
                }
                if panel == first {
                    let pivot = row.block().0[lane];
                    if pivot > f64::EPSILON * p.get(j, j) {
                        // The root and the division run side by side.
                        scale = isa.splat(pivot.sqrt() * (1.0 / pivot));
                    } else {
                        dropped += 1;
                    }
                    row =
                        isa.splat(lane as f64).if_above(isa.quad([0.0, 1.0, 2.0, 3.0]), zero, row);
                }
                *self.block_mut(j, panel) = (row * scale).block();
            }
        }
        dropped
    }

    /// The room that [`set_covariance`](Self::set_covariance) needs.
    pub fn scratch(size: usize) -> [Self; 2] {
        [Self::zeros(size, size), Self::zeros(size, size)]
    }

    /// Becomes the covariance whose rows are in `values`, once they are found symmetric and positive semidefinite.
    pub fn set_covariance(
        &mut self,
        name: &'static str,
        values: &[f64],
        scratch: &mut [Self; 2],
    ) -> Result<(), Error> {
        /// The rounding that a matrix computed by the caller may carry, relative to its variances.
        const TOLERANCE: f64 = 1e-9;
        let n = self.rows;
        check::vector(name, values, n * n)?;
        let [lenient, root] = scratch;
        let mut zero_variances = 0;
        for i in 0..n {
            let variance = values[i * n + i];
            check::setting(
                name,
                "a covariance, with no negative variance",
                variance,
                variance >= 0.0,
            )?;
            zero_variances += usize::from(variance == 0.0);
            lenient.set(i, i, variance * (1.0 + TOLERANCE));
            for j in 0..i {
                let (below, above) = (values[i * n + j], values[j * n + i]);
                let bound = variance.sqrt() * values[j * n + j].sqrt();
                if below.abs().max(above.abs()) > bound * (1.0 + TOLERANCE) {
                    return Err(Error::Covariance { name, rule: "positive semidefinite" });
                }
                if (below - above).abs() > bound * TOLERANCE {
                    return Err(Error::Covariance { name, rule: "symmetric" });
                }
                lenient.set(i, j, below);
                lenient.set(j, i, below);
            }
        }
        if root.set_cholesky(Portable, lenient) > zero_variances {
            return Err(Error::Covariance { name, rule: "positive semidefinite" });
        }
        self.copy_from(lenient);
        (0..n).for_each(|i| self.set(i, i, values[i * n + i]));
        Ok(())
    }
}
