//! Solvers that see all the data at once: linear least squares, term selection and Levenberg-Marquardt.

mod frols;
mod gram;
mod least_squares;
mod levenberg_marquardt;
mod products;

pub use frols::{Frols, Gain};
pub use gram::{Gram, MAX_GRAM_COLUMNS};
pub use least_squares::LeastSquares;
pub use levenberg_marquardt::{
    LevenbergMarquardt, NormalEquations, Problem, Settings, Stop, Summary,
};
