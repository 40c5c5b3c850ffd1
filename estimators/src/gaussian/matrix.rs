//! Small dense matrices, laid out for the products of a filter step.

use crate::simd::{Block, IDENTITY, Isa, LANES, Quad, Tile, vectorized};

/// A matrix in panels of four columns, each panel a block for each row. Rows and columns are padded with zeros to
/// whole tiles, so a tile of AᵀB comes from one walk down a panel of each.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// The same in tiles.
    height: usize,
    width: usize,
    tiles: Vec<Tile>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let (height, width) = (rows.div_ceil(LANES), columns.div_ceil(LANES));
        Self { rows, columns, height, width, tiles: vec![Tile::default(); height * width] }
    }

    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        (0..rows).for_each(|i| (0..columns).for_each(|j| matrix.set(i, j, entry(i, j))));
        matrix
    }

    #[inline(always)]
    pub fn panels(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn tile(&self, down: usize, panel: usize) -> &Tile {
        &self.tiles[panel * self.height + down]
    }

    #[inline(always)]
    fn tile_mut(&mut self, down: usize, panel: usize) -> &mut Tile {
        &mut self.tiles[panel * self.height + down]
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Block] {
        &self.tiles.as_flattened()[panel * self.height * LANES..][..self.rows]
    }

    #[inline(always)]
    pub fn panel_mut(&mut self, panel: usize) -> &mut [Block] {
        &mut self.tiles.as_flattened_mut()[panel * self.height * LANES..][..self.rows]
    }

    #[inline(always)]
    pub fn block(&self, row: usize, panel: usize) -> &Block {
        &self.tiles.as_flattened()[panel * self.height * LANES + row]
    }

    #[inline(always)]
    pub fn block_mut(&mut self, row: usize, panel: usize) -> &mut Block {
        &mut self.tiles.as_flattened_mut()[panel * self.height * LANES + row]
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

    /// Short copies are faster in line than through a call.
    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        if let ([only], [other]) = (&mut self.tiles[..], &other.tiles[..]) {
            *only = *other;
        } else {
            self.tiles.copy_from_slice(&other.tiles);
        }
    }

    /// Sets `out` to the rows weighted by `x` and then by `rest`.
    pub fn combine_rows(&self, x: &[f64], rest: &[f64], out: &mut [f64]) {
        vectorized!(|isa| for (panel, out) in (0..self.width).zip(out.chunks_mut(LANES)) {
            let (first, last) = self.panel(panel).split_at(x.len().min(self.rows));
            let mut sum = isa.splat(0.0);
            for (rows, weights) in [(first, x), (last, rest)] {
                for (row, &weight) in rows.iter().zip(weights) {
                    sum = sum.add_product(isa.load(row), isa.splat(weight));
                }
            }
            let sum = sum.block().0;
            // Lengths known at compile time spare a call to copy.
            match out {
                [_, _, _, _] => out.copy_from_slice(&sum),
                _ => {
                    for (lane, &value) in sum.iter().enumerate() {
                        if let Some(out) = out.get_mut(lane) {
                            *out = value;
                        }
                    }
                }
            }
        });
    }

    /// Becomes the transpose of the matrix whose rows are in `values`.
    #[inline(always)]
    pub fn set_transposed<I: Isa>(&mut self, isa: I, values: &[f64]) {
        for panel in 0..self.panels() {
            for down in 0..self.height {
                let mut tile = [isa.splat(0.0); LANES];
                for (k, row) in tile.iter_mut().enumerate() {
                    let column = panel * LANES + k;
                    if column < self.columns {
                        *row = isa.load_padded(&values[column * self.rows..][..self.rows], down);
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
    assert!(b.iter().all(|b| b.len() == a.len()), "spares the loop its bounds checks");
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
