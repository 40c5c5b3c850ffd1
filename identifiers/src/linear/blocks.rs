//! A sparse square matrix in block-triangular form.
//!
//! Most states of a model with dead time only hand a value on. Each of those is a block of its own, which costs next
//! to nothing to solve for, and whose pole is exactly 0 where a dense routine would scatter a ring of false ones.

use super::Complex;

/// The columns and values of a row's entries that are not 0.
pub(super) type SparseRow = Vec<(usize, f64)>;

/// Which of the first `states` columns the rows `readers` depend on, directly or through the states' own rows.
pub(super) fn sources(
    rows: &[SparseRow],
    states: usize,
    readers: impl IntoIterator<Item = usize>,
) -> Vec<bool> {
    let (mut found, mut pending) = (vec![false; states], Vec::from_iter(readers));
    while let Some(row) = pending.pop() {
        for &(column, _) in &rows[row] {
            if column < states && !std::mem::replace(&mut found[column], true) {
                pending.push(column);
            }
        }
    }
    found
}

/// The sets of states that all depend on each other. Each is sorted, and comes after those that it reads.
pub(super) fn blocks(rows: &[SparseRow], states: usize) -> Vec<Vec<usize>> {
    let mut reads: Vec<_> = (0..states).map(|state| sources(rows, states, [state])).collect();
    reads.iter_mut().enumerate().for_each(|(state, read)| read[state] = true);
    let mut blocks = Vec::new();
    for (state, read) in reads.iter().enumerate() {
        let mut block = (0..states).filter(|&other| read[other] && reads[other][state]);
        if block.next() == Some(state) {
            blocks.push([state].into_iter().chain(block).collect::<Vec<_>>());
        }
    }
    blocks.sort_by_cached_key(|block| reads[block[0]].iter().filter(|&&read| read).count());
    blocks
}

/// Replaces the rows of `x` with those of (zI − A)⁻¹x. They are not finite if z is an eigenvalue.
pub(super) fn resolve(
    rows: &[SparseRow],
    blocks: &[Vec<usize>],
    z: Complex,
    x: &mut [Vec<Complex>],
) {
    for block in blocks {
        let equation = |(place, &state): (usize, &usize)| {
            let mut equation = vec![Complex::ZERO; block.len()];
            equation[place] = z;
            equation.extend(&x[state]);
            for &(column, weight) in rows[state].iter().filter(|entry| entry.0 < x.len()) {
                match block.binary_search(&column) {
                    Ok(place) => equation[place] -= weight,
                    Err(_) => add_scaled(&mut equation[block.len()..], weight.into(), &x[column]),
                }
            }
            equation
        };
        let mut equations: Vec<_> = block.iter().enumerate().map(equation).collect();
        eliminate(&mut equations);
        for (&state, equation) in block.iter().zip(equations) {
            x[state].copy_from_slice(&equation[block.len()..]);
        }
    }
}

/// Turns the right-hand sides of the rows \[M | b\] into M⁻¹b, by elimination with partial pivoting.
///
/// It passes over zeros, so a difference equation of n lags takes n² operations where a dense routine takes n³.
fn eliminate(equations: &mut [Vec<Complex>]) {
    let size = equations.len();
    for k in 0..size {
        let magnitude = |row: &usize| equations[*row][k].l1_norm();
        let largest = (k..size).max_by(|a, b| magnitude(a).total_cmp(&magnitude(b))).unwrap_or(k);
        equations.swap(k, largest);
        let (done, below) = equations.split_at_mut(k + 1);
        let (pivot, pivot_row) = (done[k][k], &mut done[k][k..]);
        pivot_row.iter_mut().for_each(|value| *value /= pivot);
        for equation in below.iter_mut().filter(|equation| equation[k] != Complex::ZERO) {
            let factor = -equation[k];
            add_scaled(&mut equation[k..], factor, pivot_row);
        }
    }
    for k in (1..size).rev() {
        let (above, solved) = equations.split_at_mut(k);
        for equation in above.iter_mut().filter(|equation| equation[k] != Complex::ZERO) {
            let factor = -equation[k];
            add_scaled(&mut equation[size..], factor, &solved[0][size..]);
        }
    }
}

pub(super) fn add_scaled(sum: &mut [Complex], factor: Complex, values: &[Complex]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
