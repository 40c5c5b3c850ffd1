//! From a family's sensitivities to JᵀJ and Jᵀr, without storing J.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use pulp::{Arch, Simd, WithSimd};

use super::arma::{Filter, MAX_ARMA_ORDER};

/// Rows are padded to a multiple of the widest vector.
pub const LANES: usize = 8;
/// A sketch keeps between one and two times this many rows for each parameter.
const ROWS_PER_PARAMETER: usize = 16;
/// Values share rows in windows of this many rows, so that neighbours never meet and the window stays in cache.
const WINDOW: usize = 64;

/// How many values share a row of a sketched Jacobian.
///
/// JᵀJ would cost more than all else on a long record. So values are added, with random signs, into a few rows for
/// each parameter (a count sketch), which leaves JᵀJ right on average. The cost and its gradient stay exact, and with
/// them the minimum.
pub fn sharing(values: usize, parameters: usize) -> usize {
    (values / (ROWS_PER_PARAMETER * parameters.max(1))).max(1)
}

/// The length of a list of so many values, and zeros up to a whole number of vectors.
pub fn padded(length: usize) -> usize {
    length.next_multiple_of(LANES).max(LANES)
}

/// The row into which a run's value goes, given how many came before it.
pub(super) fn bucket(seen: usize, sharing: usize) -> usize {
    seen / (WINDOW * sharing) * WINDOW + seen % WINDOW
}

/// ±1, from a multiplicative hash.
pub(super) fn random_sign(index: usize) -> f64 {
    let mixed = (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    1.0 - 2.0 * (mixed >> 63) as f64
}

/// How the values of all runs enter the cost. Each slice is laid out as the data's outputs are.
pub(super) struct Weighting<'a> {
    pub counts: &'a [bool],
    /// Each value's sign in the sketch, times the weight of the loss.
    pub factors: Vec<f64>,
    /// The residuals, times those factors.
    pub residuals: Vec<f64>,
    /// For each output, what turns an innovation into a residual.
    pub scales: Vec<f64>,
    pub filters: Vec<(Filter, usize)>,
    /// For each parameter of a disturbance, its output and the derivatives of that output's residuals, by row.
    pub colour_slopes: Vec<(usize, Vec<f64>)>,
    /// The parameters of the dynamics, and one run's first state.
    pub columns: usize,
    pub sharing: Option<usize>,
}

impl Weighting<'_> {
    pub fn size(&self) -> usize {
        self.columns + self.colour_slopes.len()
    }

    pub fn width(&self) -> usize {
        padded(self.size())
    }
}

/// Takes the derivatives of one run's outputs, in the order of its rows.
pub struct Jacobian<'a> {
    weighting: &'a Weighting<'a>,
    gram: &'a mut Mat<f64>,
    gradient: &'a mut [f64],
    filters: Vec<(Filter, usize)>,
    /// The state of each output's filter, for each column.
    memory: Vec<f64>,
    /// The weighted rows that `gram` does not have yet.
    rows: Vec<f64>,
    cell: usize,
    seen: usize,
}

impl<'a> Jacobian<'a> {
    /// Adds to the lower triangle of `gram`, and to `gradient`. The first derivatives are for the output `cell`.
    pub(super) fn new(
        weighting: &'a Weighting<'a>,
        cell: usize,
        gram: &'a mut Mat<f64>,
        gradient: &'a mut [f64],
    ) -> Self {
        let filters = weighting.filters.clone();
        let memory = vec![0.0; filters.len() * MAX_ARMA_ORDER * weighting.width()];
        Self { weighting, gram, gradient, filters, memory, rows: Vec::new(), cell, seen: 0 }
    }

    /// The shortest row that [`push`](Self::push) takes.
    pub fn stride(&self) -> usize {
        padded(self.weighting.columns)
    }

    /// Takes the next outputs' derivatives, one output after the other: by each parameter, by each entry of the first
    /// state, and then zeros up to `stride`.
    pub fn push(&mut self, derivatives: &[f64], stride: usize) {
        struct Job<'a, 'b>(&'a mut Jacobian<'b>, &'a [f64], usize);
        impl WithSimd for Job<'_, '_> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                for row in self.1.chunks_exact(self.2) {
                    self.0.take(simd, row);
                }
            }
        }
        Arch::new().dispatch(Job(self, derivatives, stride));
    }

    /// The same from a list for each parameter and entry of the first state.
    pub fn push_columns(&mut self, columns: &[Vec<f64>]) {
        let (stride, length) = (self.stride(), columns.first().map_or(0, Vec::len));
        let mut block = vec![0.0; WINDOW.min(length) * stride];
        for first in (0..length).step_by(WINDOW) {
            let block = &mut block[..WINDOW.min(length - first) * stride];
            for (index, column) in columns.iter().enumerate() {
                let cells = block[index..].iter_mut().step_by(stride);
                cells.zip(&column[first..]).for_each(|(cell, value)| *cell = *value);
            }
            self.push(block, stride);
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, raw: &[f64]) {
        let (weighting, cell, width) = (self.weighting, self.cell, self.weighting.width());
        let (outputs, counts, stride) = (self.filters.len(), weighting.counts[cell], self.stride());
        let (row, output) = if outputs == 1 { (cell, 0) } else { (cell / outputs, cell % outputs) };
        self.cell += 1;
        if counts && weighting.sharing.is_none() && self.seen == 4 * WINDOW {
            self.flush();
            self.rows.clear();
            self.seen = 0;
        }
        let (filter, order) = &mut self.filters[output];
        filter.advance(counts);
        let (raw, order) = (S::as_simd_f64s(&raw[..stride]).0, *order);
        let memory = &mut self.memory[output * MAX_ARMA_ORDER * width..][..order * stride];
        let memory = S::as_mut_simd_f64s(memory).0;
        let (ar, gain) = (filter.ar, filter.gain);
        if !counts {
            for states in memory.chunks_exact_mut(order.max(1)) {
                carry(simd, states, &ar, &gain, simd.splat_f64s(0.0));
            }
            return;
        }
        let place = weighting.sharing.map_or(self.seen, |sharing| bucket(self.seen, sharing));
        self.seen += 1;
        if self.rows.len() <= place * width {
            self.rows.resize((place + 1) * width, 0.0);
        }
        let sums = &mut self.rows[place * width..][..width];
        let (factor, residual) = (weighting.factors[cell], weighting.residuals[cell]);
        let scale = simd.splat_f64s(factor * weighting.scales[output] * filter.scale);
        let vectors =
            S::as_mut_simd_f64s(sums).0.iter_mut().zip(S::as_mut_simd_f64s(self.gradient).0);
        for (band, ((sum, slope), &raw)) in vectors.zip(raw).enumerate() {
            let mut news = raw;
            if order > 0 {
                let states = &mut memory[band * order..][..order];
                news = simd.sub_f64s(raw, states[0]);
                carry(simd, states, &ar, &gain, news);
            }
            let weighted = simd.mul_f64s(news, scale);
            *sum = simd.add_f64s(*sum, weighted);
            *slope = simd.mul_add_e_f64s(weighted, simd.splat_f64s(residual), *slope);
        }
        for (column, (own, slopes)) in (weighting.columns..).zip(&weighting.colour_slopes) {
            if *own == output {
                sums[column] += factor * slopes[row];
                self.gradient[column] += factor * slopes[row] * residual;
            }
        }
    }

    fn flush(&mut self) {
        use BlockStructure::{Rectangular, TriangularLower};
        let width = self.weighting.width();
        let rows = MatRef::from_row_major_slice(&self.rows, self.rows.len() / width, width);
        let rows = rows.subcols(0, self.weighting.size());
        let (sum, left) = (self.gram.as_mut(), rows.transpose());
        matmul(
            sum,
            TriangularLower,
            Accum::Add,
            left,
            Rectangular,
            rows,
            Rectangular,
            1.0,
            Par::Seq,
        );
    }

    /// Ends the run, and returns its sketch if it has one.
    pub(super) fn finish(mut self) -> Vec<f64> {
        self.flush();
        if self.weighting.sharing.is_some() { self.rows } else { Vec::new() }
    }
}

/// One step of the filter, for a vector of columns.
#[inline(always)]
fn carry<S: Simd>(simd: S, states: &mut [S::f64s], ar: &[f64], gain: &[f64], news: S::f64s) {
    let first = states[0];
    for i in 0..states.len() {
        let next = states.get(i + 1).copied().unwrap_or(simd.splat_f64s(0.0));
        let next = simd.mul_add_e_f64s(simd.splat_f64s(ar[i]), first, next);
        states[i] = simd.mul_add_e_f64s(simd.splat_f64s(gain[i]), news, next);
    }
}
