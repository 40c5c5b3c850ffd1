//! A [`Matrix`] as the kernels see it: square tiles as wide as a vector.

use core::ops::Deref;

use super::simd::{Isa, Vector};
use super::{Matrix, Real};

/// Evaluates the body with the [`Tiling`] of a [`Layout`](super::Layout).
///
/// Given two lengths, it also names them as [`Side`]s. Up to 8 each, there is a copy of the body in which the first, and
/// the number of tiles along either, are constants, so that its loops unroll. With `any second`, a short first length
/// is a constant however long the second is.
macro_rules! tiled {
    ($layout:expr, |$tiling:ident| $body:expr) => {
        super::simd::vectorized!($layout.cpu, |isa| {
            let $tiling = super::tiles::Tiling { isa };
            $body
        })
    };
    ($layout:expr, $lengths:expr, any second, |$tiling:ident, $sides:pat_param| $body:expr) => {
        tiled!($layout, $lengths, also [17 18 19 20 21 22 23 24], |$tiling, $sides| $body)
    };
    ($layout:expr, $lengths:expr, $(also [$($more:literal)*],)? |$tiling:ident, $sides:pat_param| $body:expr) => {{
        let lengths: [usize; 2] = $lengths;
        let copy = super::tiles::copy_for(lengths, $layout.cpu.lanes());
        super::simd::sized!($layout.cpu, copy, [1 2 3 4 5 6 7 8 $($($more)*)?], narrow [9 10 11 12 13 14 15 16], |isa, COPY| {
            let $tiling = super::tiles::Tiling { isa };
            let $sides = $tiling.sides(COPY, lengths);
            $body
        })
    }};
}
pub(super) use tiled;

/// The longest side that kernels have copies for.
const SHORT: usize = 8;

/// The number of the copy for these lengths, or 0 for the one that takes any. They come in three groups: for a second
/// side of one tile, of two tiles, and of any length.
#[inline(always)]
pub(super) fn copy_for([first, second]: [usize; 2], lanes: usize) -> usize {
    if first == 0 || first > SHORT {
        0
    } else if second > SHORT {
        first + 2 * SHORT
    } else {
        first + SHORT * usize::from(second > lanes)
    }
}

/// The rows or the columns of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub len: usize,
    tiles: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Tiling<const N: usize, I: Isa<N>> {
    pub isa: I,
}

impl<const N: usize, I: Isa<N>> Tiling<N, I> {
    #[inline(always)]
    pub fn side(self, len: usize) -> Side {
        Side { len, tiles: len.div_ceil(N) }
    }

    /// Undoes [`copy_for`].
    #[inline(always)]
    pub fn sides(self, copy: usize, [first, second]: [usize; 2]) -> [Side; 2] {
        match copy.checked_sub(1) {
            None => [self.side(first), self.side(second)],
            Some(copy) if copy >= 2 * SHORT => [self.side(copy % SHORT + 1), self.side(second)],
            Some(copy) => {
                [self.side(copy % SHORT + 1), Side { len: second, tiles: copy / SHORT + 1 }]
            }
        }
    }

    #[inline(always)]
    pub fn read(self, matrix: &Matrix) -> Tiles<'_, N, I> {
        self.read_as(matrix, self.side(matrix.rows), self.side(matrix.columns))
    }

    #[inline(always)]
    pub fn write(self, matrix: &mut Matrix) -> TilesMut<'_, N, I> {
        self.write_as(matrix, self.side(matrix.rows), self.side(matrix.columns))
    }

    /// The sides must be the matrix's own. Naming them lets the compiler use what it knows of them.
    #[inline(always)]
    pub fn read_as(self, matrix: &Matrix, rows: Side, columns: Side) -> Tiles<'_, N, I> {
        self.view(rows, columns, &matrix.values.blocks()[..rows.tiles * N * columns.tiles])
    }

    #[inline(always)]
    pub fn write_as(self, matrix: &mut Matrix, rows: Side, columns: Side) -> TilesMut<'_, N, I> {
        self.view(rows, columns, &mut matrix.values.blocks_mut()[..rows.tiles * N * columns.tiles])
    }

    #[inline(always)]
    fn view<B>(self, rows: Side, columns: Side, blocks: B) -> View<N, I, B> {
        let (panels, height) = (columns.tiles, rows.tiles * N);
        View { isa: self.isa, rows: rows.len, columns: columns.len, panels, height, blocks }
    }
}

pub(super) struct View<const N: usize, I, B> {
    pub isa: I,
    pub rows: usize,
    pub columns: usize,
    pub panels: usize,
    /// The rows with their padding.
    height: usize,
    blocks: B,
}

pub(super) type Tiles<'a, const N: usize, I> = View<N, I, &'a [[Real; N]]>;
pub(super) type TilesMut<'a, const N: usize, I> = View<N, I, &'a mut [[Real; N]]>;

impl<const N: usize, I: Isa<N>, B: Deref<Target = [[Real; N]]>> View<N, I, B> {
    /// The panel that holds a column. With one panel, the compiler knows it.
    #[inline(always)]
    pub fn panel_of(&self, column: usize) -> usize {
        (column / N).min(self.panels - 1)
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[[Real; N]] {
        &self.blocks[panel * self.height..][..self.rows]
    }

    #[inline(always)]
    pub fn block(&self, row: usize, panel: usize) -> &[Real; N] {
        &self.blocks[panel * self.height + row]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Real {
        self.block(row, self.panel_of(column))[column % N]
    }

    #[inline(always)]
    pub fn load(&self, down: usize, panel: usize) -> [I::Vector; N] {
        let mut tile = [self.isa.splat(0.0); N];
        let blocks = &self.blocks[panel * self.height + down * N..][..N];
        for k in 0..N {
            tile[k] = self.isa.load(&blocks[k]);
        }
        tile
    }
}

impl<const N: usize, I: Isa<N>> TilesMut<'_, N, I> {
    #[inline(always)]
    pub fn panel_mut(&mut self, panel: usize) -> &mut [[Real; N]] {
        &mut self.blocks[panel * self.height..][..self.rows]
    }

    #[inline(always)]
    pub fn block_mut(&mut self, row: usize, panel: usize) -> &mut [Real; N] {
        &mut self.blocks[panel * self.height + row]
    }

    #[inline(always)]
    pub fn store(&mut self, down: usize, panel: usize, tile: [I::Vector; N]) {
        let blocks = &mut self.blocks[panel * self.height + down * N..][..N];
        for k in 0..N {
            blocks[k] = tile[k].block();
        }
    }

    #[inline(always)]
    pub fn shared(&self) -> Tiles<'_, N, I> {
        let &Self { isa, rows, columns, panels, height, .. } = self;
        View { isa, rows, columns, panels, height, blocks: self.blocks }
    }

    /// Copies the tiles of a square matrix that lie on and above its diagonal.
    #[inline(always)]
    pub fn copy_upper(&mut self, other: &Tiles<N, I>) {
        for panel in 0..other.panels {
            for down in 0..=panel {
                self.store(down, panel, other.load(down, panel));
            }
        }
    }

    /// Becomes the transpose of `other`.
    #[inline(always)]
    pub fn set_transpose(&mut self, other: &Tiles<N, I>) {
        for down in 0..other.panels {
            for panel in 0..self.panels {
                self.store(down, panel, Vector::transpose(other.load(panel, down)));
            }
        }
    }
}
