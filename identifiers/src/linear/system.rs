//! A linear system in discrete time.

use std::ops::Range;

use super::blocks::{SparseRow, add_scaled, blocks, resolve, sources};
use super::poles::poles;
use super::{Complex, Pole};
use crate::Error;

/// How far from z = 1 steady states are solved for, so that an integrator's is large instead of undefined.
pub(super) const NEAR_ONE: f64 = 1.0 / (1u64 << 44) as f64;

/// x\[k+1\] = A x\[k\] + B u\[k\] and y\[k\] = C x\[k\] + D u\[k\], with u and y in the user's units.
///
/// Dead time is part of x, one state for each sample. The states have no unit.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSystem {
    /// \[A B; C D\].
    rows: Vec<SparseRow>,
    blocks: Vec<Vec<usize>>,
    poles: Vec<Pole>,
    states: usize,
    inputs: usize,
    period: f64,
}

/// The matrices of a [`LinearSystem`], each a list of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrices {
    /// From states to the next states.
    pub a: Vec<Vec<f64>>,
    /// From inputs to the next states.
    pub b: Vec<Vec<f64>>,
    /// From states to outputs.
    pub c: Vec<Vec<f64>>,
    /// From inputs to outputs.
    pub d: Vec<Vec<f64>>,
}

impl LinearSystem {
    /// Takes the rows of \[A B; C D\], and leaves out the states that no output depends on.
    pub(super) fn new(
        rows: Vec<SparseRow>,
        states: usize,
        inputs: usize,
        period: f64,
    ) -> Result<Self, Error> {
        let mut seen = sources(&rows, states, states..rows.len());
        // Other tools cannot tell the shape of an empty matrix, so a static model keeps one idle state.
        let idle = !seen.contains(&true);
        seen.resize(states + inputs.max(rows.len() - states), true);
        let kept: Vec<usize> = (0..seen.len()).filter(|&index| seen[index]).collect();
        let place = |index: usize| usize::from(idle) + kept.partition_point(|&other| other < index);
        let renumber =
            |row: &SparseRow| row.iter().map(|&(column, weight)| (place(column), weight)).collect();
        let rows = kept.iter().filter_map(|&row| rows.get(row)).map(renumber);
        let rows: Vec<_> = idle.then(SparseRow::new).into_iter().chain(rows).collect();
        let states = place(states);
        let blocks = blocks(&rows, states);
        Ok(Self { poles: poles(&rows, &blocks, period)?, rows, blocks, states, inputs, period })
    }

    /// The length of x.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The length of u.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The length of y.
    pub fn outputs(&self) -> usize {
        self.rows.len() - self.states
    }

    /// The time between samples.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The poles from the largest |z| down, so the slowest or the most unstable first. Those at 0 are only delays, and
    /// are left out.
    pub fn poles(&self) -> &[Pole] {
        &self.poles
    }

    /// A, B, C and D in full.
    pub fn matrices(&self) -> Matrices {
        let (x, u) = (0..self.states, self.states..self.states + self.inputs);
        let (next, y) = self.rows.split_at(self.states);
        Matrices { a: dense(next, &x), b: dense(next, &u), c: dense(y, &x), d: dense(y, &u) }
    }

    /// G(z) = C (zI − A)⁻¹ B + D, with a row for each output.
    pub fn transfer(&self, z: Complex) -> Vec<Vec<Complex>> {
        let direct = dense(&self.rows, &(self.states..self.states + self.inputs));
        let mut x: Vec<Vec<_>> =
            direct.into_iter().map(|row| row.into_iter().map(Complex::from).collect()).collect();
        let mut y = x.split_off(self.states);
        resolve(&self.rows, &self.blocks, z, &mut x);
        for (y, row) in y.iter_mut().zip(&self.rows[self.states..]) {
            for &(state, weight) in row.iter().filter(|entry| entry.0 < self.states) {
                add_scaled(y, weight.into(), &x[state]);
            }
        }
        y
    }

    /// The outputs at samples 0, 1, 2, …, after `input` steps from 0 to 1 at sample 0. It never ends.
    pub fn step_response(&self, input: usize) -> impl Iterator<Item = Vec<f64>> {
        let mut point = vec![0.0; self.states];
        point.extend((0..self.inputs).map(|index| f64::from(index == input)));
        std::iter::repeat_with(move || {
            let product = |row: &SparseRow| {
                row.iter().fold(0.0, |sum, &(column, weight)| sum + weight * point[column])
            };
            let mut next: Vec<f64> = self.rows.iter().map(product).collect();
            point[..self.states].copy_from_slice(&next[..self.states]);
            next.split_off(self.states)
        })
    }
}

fn dense(rows: &[SparseRow], columns: &Range<usize>) -> Vec<Vec<f64>> {
    let fill = |row: &SparseRow| {
        let mut values = vec![0.0; columns.len()];
        for &(column, weight) in row.iter().filter(|entry| columns.contains(&entry.0)) {
            values[column - columns.start] = weight;
        }
        values
    };
    rows.iter().map(fill).collect()
}
