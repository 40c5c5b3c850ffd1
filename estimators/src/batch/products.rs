//! The rows of a Gram matrix, for a selection that reads only a few of them.

use std::collections::BTreeMap;

use super::Gram;
use crate::simd::{Cpu, Isa, Vector, vectorized};

/// A pass over the table waits for memory, so it takes this many rows of the Gram matrix in the time of one.
pub(super) const AT_ONCE: usize = 4;
/// The table is read this many rows at a time, which keeps those four columns in the first cache.
const BLOCK: usize = 1024;

#[derive(Clone, Debug)]
pub(super) enum Products<'a> {
    All(&'a Gram),
    OnDemand { columns: Vec<&'a [f64]>, known: BTreeMap<usize, Vec<f64>> },
}

impl Products<'_> {
    pub fn knows(&self, column: usize) -> bool {
        match self {
            Self::All(_) => true,
            Self::OnDemand { known, .. } => known.contains_key(&column),
        }
    }

    /// Each column's sum of squares.
    pub fn squares(&self) -> Vec<f64> {
        match self {
            Self::All(gram) => (0..gram.columns()).map(|column| gram.get(column, column)).collect(),
            Self::OnDemand { columns, .. } => {
                let square = |&column: &&[f64]| {
                    vectorized!(Cpu::widest(), |isa| dots(isa, column, [column])[0])
                };
                columns.iter().map(square).collect()
            }
        }
    }

    /// The inner products of a column with every column. If that takes a pass over the table, the pass also serves the
    /// columns that `likely` names.
    pub fn row(&mut self, column: usize, likely: [usize; AT_ONCE - 1]) -> Vec<f64> {
        match self {
            Self::All(gram) => (0..gram.columns()).map(|other| gram.get(column, other)).collect(),
            Self::OnDemand { columns, known } => {
                if !known.contains_key(&column) {
                    let [a, b, c] = likely;
                    let wanted = [column, a, b, c];
                    known.extend(wanted.into_iter().zip(multiply(columns, wanted)));
                }
                known[&column].clone()
            }
        }
    }
}

fn multiply(columns: &[&[f64]], wanted: [usize; AT_ONCE]) -> [Vec<f64>; AT_ONCE] {
    let (mut sums, rows) = (wanted.map(|_| vec![0.0; columns.len()]), columns[0].len());
    for start in (0..rows).step_by(BLOCK) {
        let block = |column: usize| &columns[column][start..rows.min(start + BLOCK)];
        let others = wanted.map(block);
        vectorized!(Cpu::widest(), |isa| for column in 0..columns.len() {
            for (sums, product) in sums.iter_mut().zip(dots(isa, block(column), others)) {
                sums[column] += product;
            }
        });
    }
    sums
}

/// The inner products of `values` with others of its length.
#[inline(always)]
fn dots<const N: usize, const COUNT: usize>(
    isa: impl Isa<N>,
    values: &[f64],
    others: [&[f64]; COUNT],
) -> [f64; COUNT] {
    // Two sums for each, so that no addition waits for the one before.
    let mut sums = [[isa.splat(0.0); 2]; COUNT];
    let pairs = values.as_chunks::<N>().0.as_chunks::<2>().0;
    let other_pairs =
        others.map(|other| &other.as_chunks::<N>().0.as_chunks::<2>().0[..pairs.len()]);
    for (index, pair) in pairs.iter().enumerate() {
        for (sums, other) in sums.iter_mut().zip(other_pairs) {
            for half in 0..2 {
                sums[half] =
                    sums[half].add_product(isa.load(&pair[half]), isa.load(&other[index][half]));
            }
        }
    }
    let mut totals = [0.0; COUNT];
    for ((total, [mut sum, second]), other) in totals.iter_mut().zip(sums).zip(others) {
        for index in 2 * pairs.len()..values.len().div_ceil(N) {
            sum = sum.add_product(isa.load_padded(values, index), isa.load_padded(other, index));
        }
        *total = (sum + second).sum();
    }
    totals
}
