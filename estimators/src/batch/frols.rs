//! Forward orthogonal term selection.

use super::Gram;
use super::products::{AT_ONCE, Products};
use crate::{Error, check};

/// A column counts as a mix of the chosen ones once they leave less than this of its sum of squares.
const DEPENDENT: f64 = 1e-11;

/// A column, and how much the residual sum of squares is lower with it than without.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    /// The column of the table.
    pub column: usize,
    /// The difference in the residual sum of squares.
    pub squares: f64,
}

/// Forward regression by orthogonal least squares (FROLS): explains one column of a [`Gram`] matrix by a few others.
///
/// Each step takes the column with the largest error-reduction ratio (wᵀy)² / (wᵀw · yᵀy), where y is the target and
/// w is the column made orthogonal to those chosen. The work is one row of a Cholesky factor, whatever the number of
/// rows. Columns can also be forced in, barred, and taken out again, for stepwise searches.
///
/// ```
/// use dynid_estimators::batch::{Frols, Gram};
///
/// let columns = [[1.0, 1.0, 1.0], [0.0, 1.0, 2.0], [0.0, 1.0, 4.0], [0.0, 3.0, 12.0]];
/// let gram = Gram::from_columns(&columns)?;
/// let mut frols = Frols::new(&gram, 3)?;
/// frols.select(2);
/// assert_eq!(frols.chosen(), [2]);
/// assert!((frols.weights()[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), dynid_estimators::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Frols<'a> {
    products: Products<'a>,
    target: usize,
    /// yᵀy.
    total: f64,
    chosen: Vec<usize>,
    /// For each chosen column, every column's component along its unit w.
    components: Vec<Vec<f64>>,
    /// wᵀw for each column.
    norms: Vec<f64>,
    /// wᵀy for each column.
    overlaps: Vec<f64>,
    /// The wᵀw below which each column is dependent.
    floors: Vec<f64>,
    barred: Vec<bool>,
}

impl<'a> Frols<'a> {
    /// Starts with no column chosen to explain the column `target`.
    pub fn new(gram: &'a Gram, target: usize) -> Result<Self, Error> {
        Self::start(Products::All(gram), target)
    }

    /// As [`new`](Self::new), on the columns of a table. It computes only the inner products that the steps need, a few
    /// columns' in each pass over the table. To choose a few of many columns, that is much quicker than a [`Gram`] matrix.
    pub fn from_columns(columns: &'a [impl AsRef<[f64]>], target: usize) -> Result<Self, Error> {
        let columns: Vec<&[f64]> = columns.iter().map(AsRef::as_ref).collect();
        columns
            .iter()
            .try_for_each(|column| check::length("each column", column, columns[0].len()))?;
        Self::start(Products::OnDemand { columns, known: Default::default() }, target)
    }

    fn start(mut products: Products<'a>, target: usize) -> Result<Self, Error> {
        let norms = products.squares();
        check::setting(
            "the target",
            "below the number of columns",
            target as f64,
            target < norms.len(),
        )?;
        check::finite("each column's sum of squares", &norms)?;
        Ok(Self {
            // Callers often force the first columns in.
            overlaps: products.row(target, std::array::from_fn(|column| column.min(target))),
            products,
            target,
            total: norms[target],
            chosen: Vec::new(),
            components: Vec::new(),
            floors: norms.iter().map(|norm| DEPENDENT * norm).collect(),
            barred: (0..norms.len()).map(|column| column == target).collect(),
            norms,
        })
    }

    /// Adds the best column until `count` are chosen, or none explains more than rounding does.
    pub fn select(&mut self, count: usize) {
        while self.chosen.len() < count
            && let Some(best) = self.best()
        {
            self.add(best.column);
        }
    }

    /// The column that would lower the residual most; the first one on a tie.
    pub fn best(&self) -> Option<Gain> {
        self.best_among(|_| true)
    }

    fn best_among(&self, allowed: impl Fn(usize) -> bool) -> Option<Gain> {
        let mut best = Gain { column: self.target, squares: self.rounding() };
        for (column, (&norm, &overlap)) in self.norms.iter().zip(&self.overlaps).enumerate() {
            let squares = overlap * (overlap / norm);
            if squares > best.squares
                && norm > self.floors[column]
                && !self.barred[column]
                && allowed(column)
            {
                best = Gain { column, squares };
            }
        }
        (best.column != self.target).then_some(best)
    }

    /// The inner products of a column with every column. The runners-up are likely to be wanted next.
    fn products_of(&mut self, column: usize) -> Vec<f64> {
        let mut likely = [column; AT_ONCE - 1];
        if !self.products.knows(column) {
            for place in 0..likely.len() {
                let new = |other| {
                    !(other == column || likely.contains(&other) || self.products.knows(other))
                };
                likely[place] = self.best_among(new).map_or(column, |best| best.column);
            }
        }
        self.products.row(column, likely)
    }

    /// Keeps [`best`](Self::best) from offering a column.
    pub fn bar(&mut self, column: usize) {
        if let Some(barred) = self.barred.get_mut(column) {
            *barred = true;
        }
    }

    /// Chooses a column, barred or not. Returns `false`, and does nothing, if it does not exist, is the target or is a
    /// mix of those chosen.
    pub fn add(&mut self, column: usize) -> bool {
        if column == self.target
            || !self.norms.get(column).is_some_and(|&norm| norm > self.floors[column])
        {
            return false;
        }
        let mut row = self.products_of(column);
        for earlier in &self.components {
            let along = earlier[column];
            row.iter_mut().zip(earlier).for_each(|(value, other)| *value -= along * other);
        }
        let scale = self.norms[column].sqrt().recip();
        row.iter_mut().for_each(|value| *value *= scale);
        self.account(&row, -1.0);
        self.norms[column] = 0.0;
        self.chosen.push(column);
        self.components.push(row);
        true
    }

    /// Takes a chosen column out again. Returns `false` if it was not chosen.
    pub fn remove(&mut self, column: usize) -> bool {
        let Some(position) = self.chosen.iter().position(|&chosen| chosen == column) else {
            return false;
        };
        self.chosen.remove(position);
        // Rotations restore the triangle, and leave in the last row the direction that only this column spanned.
        for (index, &pivot) in self.chosen.iter().enumerate().skip(position) {
            let (above, below) = self.components.split_at_mut(index + 1);
            let (upper, lower) = (&mut above[index], &mut below[0]);
            let length = upper[pivot].hypot(lower[pivot]);
            let (cos, sin) = (upper[pivot] / length, lower[pivot] / length);
            upper
                .iter_mut()
                .zip(lower)
                .for_each(|(a, b)| (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
        }
        if let Some(row) = self.components.pop() {
            self.account(&row, 1.0);
        }
        true
    }

    /// The chosen column that would be missed least, passing over the first `keep`.
    pub fn weakest(&self, keep: usize) -> Option<Gain> {
        let (weights, count) = (self.weights(), self.chosen.len());
        let mut inverse_row = vec![0.0; count];
        let gain = |position: usize| {
            // The loss is θ² over the squared length of this row of the factor's inverse.
            inverse_row.fill(0.0);
            inverse_row[position] = 1.0;
            let mut length = 0.0;
            for (index, row) in self.components.iter().enumerate().skip(position) {
                let value = inverse_row[index] / row[self.chosen[index]];
                length += value * value;
                for (later, &column) in inverse_row.iter_mut().zip(&self.chosen).skip(index + 1) {
                    *later -= value * row[column];
                }
            }
            Gain { column: self.chosen[position], squares: weights[position].powi(2) / length }
        };
        (keep..count).map(gain).min_by(|a, b| a.squares.total_cmp(&b.squares))
    }

    /// The chosen columns, in order.
    pub fn chosen(&self) -> &[usize] {
        &self.chosen
    }

    /// The error-reduction ratio of each chosen column, given those before it.
    pub fn ratios(&self) -> Vec<f64> {
        let total = self.total.max(f64::MIN_POSITIVE);
        self.components.iter().map(|row| row[self.target].powi(2) / total).collect()
    }

    /// The least-squares weight of each chosen column.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.chosen.len()];
        for (index, row) in self.components.iter().enumerate().rev() {
            let later: f64 = (index + 1..weights.len())
                .map(|other| row[self.chosen[other]] * weights[other])
                .sum();
            weights[index] = (row[self.target] - later) / row[self.chosen[index]];
        }
        weights
    }

    /// The residual sum of squares, or the rounding error of the target's if that is more.
    pub fn residual_squares(&self) -> f64 {
        self.norms[self.target].max(self.rounding())
    }

    fn rounding(&self) -> f64 {
        64.0 * f64::EPSILON * self.total
    }

    /// Takes a unit direction's components out of every column (`sign` −1), or puts them back (+1).
    fn account(&mut self, row: &[f64], sign: f64) {
        let along_target = sign * row[self.target];
        for ((norm, overlap), component) in self.norms.iter_mut().zip(&mut self.overlaps).zip(row) {
            *norm += sign * component * component;
            *overlap += along_target * component;
        }
    }
}
