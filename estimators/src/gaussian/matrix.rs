//! Small dense matrices, laid out for the products of a filter step.

use crate::simd::{Block, IDENTITY, Isa, LANES, Quad, Tile};
use crate::{Error, check};

/// A matrix in panels of four columns, each panel a block for each row. Rows and columns are padded with zeros to
/// whole tiles, so a tile of AᵀB comes from one walk down a panel of each.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    tiles: Vec<Tile>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            tiles: vec![Tile::default(); rows.div_ceil(LANES) * columns.div_ceil(LANES)],
        }
    }

    #[inline(always)]
    pub fn panels(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn tile(&self, down: usize, panel: usize) -> &Tile {
        &self.tiles[panel * self.rows.div_ceil(LANES) + down]
    }

    #[inline(always)]
    fn tile_mut(&mut self, down: usize, panel: usize) -> &mut Tile {
        &mut self.tiles[panel * self.rows.div_ceil(LANES) + down]
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Block] {
        &self.tiles.as_flattened()[panel * self.rows.next_multiple_of(LANES)..][..self.rows]
    }

    #[inline(always)]
    pub fn block(&self, row: usize, panel: usize) -> &Block {
        &self.tile(row / LANES, panel)[row % LANES]
    }

    #[inline(always)]
    pub fn block_mut(&mut self, row: usize, panel: usize) -> &mut Block {
        &mut self.tile_mut(row / LANES, panel)[row % LANES]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.block(row, column / LANES).0[column % LANES]
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.block_mut(row, column / LANES).0[column % LANES] = value;
    }

    pub fn to_rows(&self) -> Vec<f64> {
        (0..self.rows * self.columns)
            .map(|k| self.get(k / self.columns, k % self.columns))
            .collect()
    }

    /// Becomes the transpose of the matrix whose rows are in `values`.
    #[inline(always)]
    pub fn set_transposed<I: Isa>(&mut self, isa: I, values: &[f64]) {
        for panel in 0..self.panels() {
            for down in 0..self.rows.div_ceil(LANES) {
                let mut tile = [isa.splat(0.0); LANES];
                for k in 0..LANES {
                    let column = panel * LANES + k;
                    if column < self.columns {
                        tile[k] = isa.load_padded(&values[column * self.rows..][..self.rows], down);
                    }
                }
                self.store(down, panel, Quad::transpose(tile));
            }
        }
    }

    #[inline(always)]
    fn store<Q: Quad>(&mut self, down: usize, panel: usize, [a, b, c, d]: [Q; LANES]) {
        *self.tile_mut(down, panel) = [a.block(), b.block(), c.block(), d.block()];
    }

    /// Becomes AᵀB.
    #[inline(always)]
    pub fn set_product<I: Isa>(&mut self, isa: I, a: &Self, b: &Self) {
        for down in 0..a.panels() {
            for pair in 0..b.panels() / 2 {
                let [left, right] =
                    product_tiles(isa, a.panel(down), [b.panel(2 * pair), b.panel(2 * pair + 1)]);
                self.store(down, 2 * pair, left);
                self.store(down, 2 * pair + 1, right);
            }
            if b.panels() % 2 == 1 {
                let [tile] = product_tiles(isa, a.panel(down), [b.panel(b.panels() - 1)]);
                self.store(down, b.panels() - 1, tile);
            }
        }
    }

    /// Becomes the transpose of `other`.
    #[inline(always)]
    pub fn set_transpose<I: Isa>(&mut self, isa: I, other: &Self) {
        for down in 0..other.panels() {
            for panel in 0..self.panels() {
                let [a, b, c, d] = other.tile(panel, down);
                self.store(
                    down,
                    panel,
                    Quad::transpose([isa.load(a), isa.load(b), isa.load(c), isa.load(d)]),
                );
            }
        }
    }

    /// Becomes `weight`·`base` + AᵀB, for a product known to be symmetric: half is computed, and mirrored, so the
    /// result is symmetric to the last bit. The product's diagonal also counts `margin` times over.
    ///
    /// Returns whether the result is finite.
    #[inline(always)]
    pub fn set_symmetric<I: Isa>(
        &mut self,
        isa: I,
        (weight, base): (f64, &Self),
        a: &Self,
        b: &Self,
        margin: f64,
    ) -> bool {
        let weight = isa.splat(weight);
        let mut poison = isa.splat(0.0);
        for down in 0..a.panels() {
            let mut diagonal = [poison; LANES];
            for pair in 0..=down / 2 {
                let panel = 2 * pair;
                if panel == down {
                    [diagonal] = product_tiles(isa, a.panel(down), [b.panel(panel)]);
                    break;
                }
                let [left, right] =
                    product_tiles(isa, a.panel(down), [b.panel(panel), b.panel(panel + 1)]);
                self.store_mirrored(down, panel, plus(isa, left, weight, base.tile(down, panel)));
                if panel + 1 == down {
                    diagonal = right;
                } else {
                    self.store_mirrored(
                        down,
                        panel + 1,
                        plus(isa, right, weight, base.tile(down, panel + 1)),
                    );
                }
            }
            let mut tile = plus(isa, diagonal, weight, base.tile(down, down));
            let mirror = Quad::transpose(tile);
            let lanes = isa.quad([0.0, 1.0, 2.0, 3.0]);
            for k in 0..LANES {
                let extra = isa.splat(margin) * isa.load(&IDENTITY[k]);
                tile[k] = lanes.if_above(
                    isa.splat(k as f64),
                    mirror[k],
                    tile[k].add_product(diagonal[k], extra),
                );
            }
            // No covariance exceeds its variances, so the diagonal tiles tell whether all are finite.
            poison = poison.add_product((tile[0] + tile[1]) + (tile[2] + tile[3]), isa.splat(0.0));
            self.store(down, down, tile);
        }
        poison.sum() == 0.0
    }

    #[inline(always)]
    fn store_mirrored<Q: Quad>(&mut self, down: usize, panel: usize, tile: [Q; LANES]) {
        self.store(down, panel, tile);
        self.store(panel, down, Quad::transpose(tile));
    }

    #[inline(always)]
    pub fn add_diagonal<I: Isa>(&mut self, isa: I, diagonal: &[Block]) {
        for (panel, values) in diagonal.iter().enumerate() {
            let tile =
                plus(isa, load_tile(isa, self.tile(panel, panel)), isa.load(values), &IDENTITY);
            self.store(panel, panel, tile);
        }
    }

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
            check::setting(name, "without a negative variance", variance, variance >= 0.0)?;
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
        if root.set_cholesky(crate::simd::Portable, lenient) > zero_variances {
            return Err(Error::Covariance { name, rule: "positive semidefinite" });
        }
        self.tiles.copy_from_slice(&lenient.tiles);
        (0..n).for_each(|i| self.set(i, i, values[i * n + i]));
        Ok(())
    }
}

#[inline(always)]
fn load_tile<I: Isa>(isa: I, [a, b, c, d]: &Tile) -> [I::Quad; LANES] {
    [isa.load(a), isa.load(b), isa.load(c), isa.load(d)]
}

/// `tile` + `weight`·`other`.
#[inline(always)]
fn plus<I: Isa>(
    isa: I,
    mut tile: [I::Quad; LANES],
    weight: I::Quad,
    other: &Tile,
) -> [I::Quad; LANES] {
    for (row, other) in tile.iter_mut().zip(other) {
        *row = row.add_product(weight, isa.load(other));
    }
    tile
}

/// `N` neighbouring tiles of AᵀB. Two give enough independent sums to keep the multipliers busy.
#[inline(always)]
fn product_tiles<I: Isa, const N: usize>(
    isa: I,
    a: &[Block],
    b: [&[Block]; N],
) -> [[I::Quad; LANES]; N] {
    let mut tiles = [[isa.splat(0.0); LANES]; N];
    for (row, a) in a.iter().enumerate() {
        for (tile, b) in tiles.iter_mut().zip(b) {
            let b = isa.load(&b[row]);
            for (sum, &a) in tile.iter_mut().zip(&a.0) {
                *sum = sum.add_product(isa.splat(a), b);
            }
        }
    }
    tiles
}
