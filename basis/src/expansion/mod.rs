//! All that computes values. It is compiled once for each precision, which the parent module gives as `Real`.
#![allow(clippy::useless_conversion, reason = "errors hold `f64`, which `Real` may already be")]

mod basis;
mod family;
mod plan;
mod runs;
#[cfg(feature = "std")]
mod table;
mod unrolled;

pub use basis::Basis;
pub use family::{Chebyshev, Family, Powers, Sigmoids};
#[cfg(feature = "std")]
pub use table::Table;

use super::Real;
