//! The terms of a difference equation.

use crate::Column;

/// The most variables that one term may multiply.
pub const MAX_FACTORS: usize = 3;

/// The basis function of some degree, applied to a past value of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Factor {
    /// The column.
    pub column: Column,
    /// How many rows back; at least 1 for an output.
    pub lag: usize,
    /// The function's degree, at least 1.
    pub degree: usize,
}

/// A weighted product of factors. With no factor it is a constant.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Term {
    /// The weight, for standardised columns.
    pub weight: f64,
    /// At most [`MAX_FACTORS`] factors.
    pub factors: Vec<Factor>,
}

impl Term {
    /// The sum of the factors' degrees.
    pub fn degree(&self) -> usize {
        self.factors.iter().map(|factor| factor.degree).sum()
    }
}

/// How one output follows from the past, and how a measurement corrects it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Equation {
    /// The terms whose sum is the standardised output. The first is the constant.
    pub terms: Vec<Term>,
    /// A measurement y\[k\] adds `gains[l]`·(y\[k\] − ŷ\[k\]) to the stored ŷ\[k − l\]. A single gain of 1 replaces the
    /// prediction with the measurement; smaller ones average noise away.
    pub gains: Vec<f64>,
    /// Whether the output is held at the lowest and at the highest end of its training range, like a tank that empties
    /// or overflows.
    pub saturates: [bool; 2],
}

impl Equation {
    /// An equation that does not saturate, and that replaces each prediction with its measurement.
    pub fn new(terms: Vec<Term>) -> Self {
        Self { terms, gains: vec![1.0], saturates: [false; 2] }
    }

    /// Whether it has neither a term above degree 1 nor a saturation.
    pub fn is_linear(&self) -> bool {
        self.saturates == [false; 2] && self.terms.iter().all(|term| term.degree() <= 1)
    }
}

/// How many past values of `column` the equations need to keep.
pub(super) fn depth(equations: &[Equation], column: Column) -> usize {
    let factors =
        equations.iter().flat_map(|equation| &equation.terms).flat_map(|term| &term.factors);
    let deepest = factors
        .filter(|factor| factor.column == column)
        .map(|factor| factor.lag)
        .max()
        .unwrap_or(0);
    match column {
        Column::Input(_) => deepest,
        Column::Output(output) => deepest.max(equations[output].gains.len()).max(1),
    }
}
