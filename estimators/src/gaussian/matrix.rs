//! Small dense matrices, laid out for the products of a filter step.

use super::Layout;
use super::tiles::tiled;
use crate::simd::{Isa, Padded, Vector};

/// A matrix in panels as wide as a vector, each panel a block for each row. Rows and columns are padded with zeros to
/// whole square tiles, so a tile of AᵀB comes from one walk down a panel of each.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub layout: Layout,
    pub(super) values: Padded,
}

impl Matrix {
    pub fn zeros(layout: Layout, rows: usize, columns: usize) -> Self {
        let [height, width] = [rows, columns].map(|size| size.next_multiple_of(layout.cpu.lanes()));
        Self { rows, columns, layout, values: Padded::zeros(height * width) }
    }

    pub fn from_fn(
        layout: Layout,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut matrix = Self::zeros(layout, rows, columns);
        (0..rows).for_each(|i| (0..columns).for_each(|j| matrix.set(i, j, entry(i, j))));
        matrix
    }

    #[inline]
    fn place(&self, row: usize, column: usize) -> usize {
        let lanes = self.layout.cpu.lanes();
        let lane = column % lanes;
        (column - lane) * self.rows.next_multiple_of(lanes) + row * lanes + lane
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values[self.place(row, column)]
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        let place = self.place(row, column);
        self.values[place] = value;
    }

    pub fn to_rows(&self) -> Vec<f64> {
        (0..self.rows * self.columns)
            .map(|k| self.get(k / self.columns, k % self.columns))
            .collect()
    }

    /// Sets `out` to the rows weighted by `x` and then by `rest`.
    pub fn combine_rows(&self, x: &[f64], rest: &[f64], out: &mut [f64]) {
        let x = &x[..x.len().min(self.rows)];
        tiled!(self.layout, x.len(), |tiling, len| {
            let (isa, matrix, x) = (tiling.isa, tiling.read(self), &x[..len]);
            for panel in 0..matrix.panels {
                let (first, last) = matrix.panel(panel).split_at(len);
                let mut sum = isa.splat(0.0);
                for (rows, weights) in [(first, x), (last, rest)] {
                    for (row, &weight) in rows.iter().zip(weights) {
                        sum = sum.add_product(isa.load(row), isa.splat(weight));
                    }
                }
                write_block(sum.block(), panel, out);
            }
        });
    }

    pub fn add_diagonal(&mut self, diagonal: &Padded) {
        tiled!(self.layout, |tiling| {
            let (isa, mut matrix) = (tiling.isa, tiling.write(self));
            for panel in 0..matrix.panels {
                let (mut tile, values) =
                    (matrix.load(panel, panel), isa.load(&diagonal.blocks()[panel]));
                for (k, row) in tile.iter_mut().enumerate() {
                    *row = row.add_product(values, isa.unit(k));
                }
                matrix.store(panel, panel, tile);
            }
        });
    }
}

/// Sets as much of block number `index` as `out` has. Lengths known at compile time spare a call to copy.
#[inline(always)]
fn write_block<const N: usize>(block: [f64; N], index: usize, out: &mut [f64]) {
    if let Some(whole) = out.as_chunks_mut().0.get_mut(index) {
        *whole = block;
        return;
    }
    for (lane, value) in block.into_iter().enumerate() {
        if let Some(out) = out.get_mut(index * N + lane) {
            *out = value;
        }
    }
}
