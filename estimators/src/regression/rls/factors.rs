//! The factors of P = U·D·Uᵀ, and Bierman's update of them.
//!
//! Bierman's one loop is split in two passes. The first changes nothing, so a sample can still be refused after it,
//! and it takes all its divisions as vectors, outside any chain of dependent operations.

use crate::simd::{Block, IDENTITY, Isa, LANES, Quad, Tile, flat, flat_mut};

/// The working values of an update, for four columns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    pub x: Block,
    /// f = Uᵀx.
    pub f: Block,
    /// D·f.
    scaled: Block,
    /// fⱼ over the running sum aⱼ₋₁ = r + Σᵢ<ⱼ dᵢfᵢ².
    step: Block,
    /// D after the sample, before forgetting.
    pub shrunk: Block,
    /// P·x, after the second pass.
    pub gain: Block,
}

#[derive(Clone, Debug)]
pub(super) struct Factors {
    /// U in panels of four columns. Panel p has p + 1 tiles, and a tile has a block for each column. The ones and
    /// zeros of the last tile are stored too: the update leaves them alone, so it needs no special case.
    upper: Vec<Tile>,
    pub diagonal: Vec<Block>,
}

#[inline(always)]
const fn panel_start(panel: usize) -> usize {
    panel * (panel + 1) / 2
}

/// Runs the body for each panel, with its number of columns a constant so that the loops over them unroll.
macro_rules! for_each_panel {
    ($size:expr, |$panel:ident, $columns:ident| $body:block) => {
        for $panel in 0..$size / LANES {
            let $columns = LANES;
            $body
        }
        for_each_panel!(@last [1 2 3] $size, |$panel, $columns| $body);
    };
    (@last [$($rest:literal)*] $size:expr, |$panel:ident, $columns:ident| $body:block) => {$(
        if $size % LANES == $rest {
            let ($panel, $columns) = ($size / LANES, $rest);
            $body
        }
    )*};
}

impl Factors {
    /// U = I and D = 0.
    pub fn new(size: usize) -> Self {
        let mut factors = Self { upper: Vec::new(), diagonal: Vec::new() };
        factors.resize(size);
        factors
    }

    /// Adds panels with U = I and D = 0, or cuts off the last ones.
    pub fn resize(&mut self, size: usize) {
        let panels = size.div_ceil(LANES);
        self.upper.resize(panel_start(panels), Tile::default());
        for panel in self.diagonal.len() + 1..=panels {
            self.upper[panel_start(panel) - 1] = IDENTITY;
        }
        self.diagonal.resize(panels, Block::default());
    }

    /// An entry of U on or above the diagonal.
    pub fn entry(&self, row: usize, column: usize) -> f64 {
        self.upper[panel_start(column / LANES) + row / LANES][column % LANES].0[row % LANES]
    }

    pub fn entry_mut(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.upper[panel_start(column / LANES) + row / LANES][column % LANES].0[row % LANES]
    }

    /// An entry of P.
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        let columns = flat(&self.diagonal).iter().enumerate().skip(i.max(j));
        columns.map(|(k, d)| self.entry(i, k) * self.entry(j, k) * d).sum()
    }

    /// The first pass, for a sample of variance `noise`. Returns `noise` + xᵀP·x.
    #[inline(always)]
    pub fn project<I: Isa>(&self, isa: I, size: usize, work: &mut [Work], noise: f64) -> f64 {
        let (upper, diagonal) =
            (&self.upper[..panel_start(work.len())], &self.diagonal[..work.len()]);
        let mut total = isa.splat(noise);
        for_each_panel!(size, |panel, columns| {
            let mut sums = [isa.splat(0.0); LANES];
            for (tile, Work { x, .. }) in upper[panel_start(panel)..][..=panel].iter().zip(&*work) {
                for k in 0..columns {
                    sums[k] = sums[k].add_product(isa.load(&tile[k]), isa.load(x));
                }
            }
            let (f, d) = (Quad::sums(sums), isa.load(&diagonal[panel]));
            let scaled = d * f;
            let within = (scaled * f).running_sum();
            let after = total + within;
            let before = after.shifted(total);
            total = total + within.last();
            let work = &mut work[panel];
            (work.f, work.scaled) = (f.block(), scaled.block());
            (work.step, work.shrunk) = ((f / before).block(), (d * (before / after)).block());
        });
        total.block().0[0]
    }

    /// The second pass: updates U and finds the gain. The caller sets D, from [`Work::shrunk`].
    #[inline(always)]
    pub fn rotate<I: Isa>(&mut self, isa: I, size: usize, work: &mut [Work]) {
        let upper = &mut self.upper[..panel_start(work.len())];
        for_each_panel!(size, |panel, columns| {
            let (mut step, mut scaled) = ([isa.splat(0.0); LANES], [isa.splat(0.0); LANES]);
            for k in 0..columns {
                step[k] = isa.splat(work[panel].step.0[k]);
                scaled[k] = isa.splat(work[panel].scaled.0[k]);
            }
            let (above, last) = upper[panel_start(panel)..][..=panel].split_at_mut(panel);
            for (tile, Work { gain, .. }) in above.iter_mut().zip(&mut *work) {
                let mut sum = isa.load(gain);
                for k in 0..columns {
                    let column = isa.load(&tile[k]);
                    tile[k] = column.sub_product(sum, step[k]).block();
                    sum = sum.add_product(column, scaled[k]);
                }
                *gain = sum.block();
            }
            // The gain of these rows starts here, with a column of the identity.
            let mut sum = isa.load(&IDENTITY[0]) * scaled[0];
            for k in 1..columns {
                let column = isa.load(&last[0][k]);
                last[0][k] = column.sub_product(sum, step[k]).block();
                sum = sum.add_product(column, scaled[k]);
            }
            work[panel].gain = sum.block();
        });
    }

    /// Leaves the factors and `weights` as they would be had regressor `index` always been 0, with a weight and a
    /// variance of 0 for it. This is the update for an exact measurement of that weight as 0.
    pub fn remove(&mut self, index: usize, weights: &mut [f64], work: &mut [Work]) {
        work.fill(Work::default());
        let mut total = 0.0;
        for column in index..weights.len() {
            let (f, d) = (self.entry(index, column), flat(&self.diagonal)[column]);
            let before = total;
            total += d * f * f;
            let step = if before > 0.0 { f / before } else { 0.0 };
            for row in 0..=column {
                let (old, gain) =
                    (self.entry(row, column), &mut work[row / LANES].gain.0[row % LANES]);
                *self.entry_mut(row, column) = old - *gain * step;
                *gain += old * d * f;
            }
            if total > 0.0 {
                flat_mut(&mut self.diagonal)[column] = d * (before / total);
            }
        }
        if total > 0.0 {
            let step = weights[index] / total;
            weights
                .iter_mut()
                .zip(work.iter().flat_map(|work| work.gain.0))
                .for_each(|(weight, gain)| *weight -= gain * step);
        }
        weights[index] = 0.0;
        for other in (0..weights.len()).filter(|&other| other != index) {
            *self.entry_mut(other.min(index), other.max(index)) = 0.0;
        }
    }
}
