//! A system given by its matrices.

use super::System;
use crate::gaussian::{Layout, Matrix};
use crate::{Error, check};

/// The [`System`] x ← F·x + B·u, z = H·x. The matrices are those of one step, whatever its `dt`.
#[derive(Clone, Debug)]
pub struct LinearSystem {
    /// [F B]ᵀ.
    transition: Matrix,
    /// Hᵀ.
    measurement: Matrix,
}

impl LinearSystem {
    /// A system without inputs, from F and H, each row by row.
    ///
    /// # Errors
    /// Unless both are finite, F is square and H has whole rows of the same length.
    pub fn new(transition: &[f64], measurement: &[f64]) -> Result<Self, Error> {
        let n = transition.len().isqrt().max(1);
        check::vector("the square matrix F", transition, n * n)?;
        check::vector("the matrix H", measurement, measurement.len().max(1).next_multiple_of(n))?;
        let layout = Layout::new(n, measurement.len() / n);
        let transposed =
            |rows: &[f64]| Matrix::from_fn(layout, n, rows.len() / n, |j, i| rows[i * n + j]);
        Ok(Self { transition: transposed(transition), measurement: transposed(measurement) })
    }

    /// Adds B, row by row.
    ///
    /// # Errors
    /// Unless it is finite and has a whole row for each state.
    pub fn with_input(self, input: &[f64]) -> Result<Self, Error> {
        let (n, inputs) = (self.states(), input.len().div_ceil(self.states()));
        check::vector("the matrix B", input, n * inputs)?;
        let entry =
            |j, i| if j < n { self.transition.get(j, i) } else { input[i * inputs + j - n] };
        Ok(Self {
            transition: Matrix::from_fn(self.transition.layout, n + inputs, n, entry),
            ..self
        })
    }

    fn jacobian(&self, transposed: &Matrix, jacobian: &mut [f64]) -> bool {
        for (i, row) in (0..transposed.columns).zip(jacobian.chunks_mut(self.states())) {
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = transposed.get(j, i));
        }
        true
    }
}

impl System for LinearSystem {
    fn states(&self) -> usize {
        self.transition.columns
    }

    fn measurements(&self) -> usize {
        self.measurement.columns
    }

    fn inputs(&self) -> usize {
        self.transition.rows - self.states()
    }

    #[inline]
    fn transition(&self, x: &[f64], u: &[f64], _dt: f64, next: &mut [f64]) {
        self.transition.combine_rows(x, u, next);
    }

    #[inline]
    fn measure(&self, x: &[f64], z: &mut [f64]) {
        self.measurement.combine_rows(x, &[], z);
    }

    fn transition_jacobian(&self, _x: &[f64], _u: &[f64], _dt: f64, jacobian: &mut [f64]) -> bool {
        self.jacobian(&self.transition, jacobian)
    }

    fn measurement_jacobian(&self, _x: &[f64], jacobian: &mut [f64]) -> bool {
        self.jacobian(&self.measurement, jacobian)
    }

    fn has_constant_jacobians(&self) -> bool {
        true
    }
}
