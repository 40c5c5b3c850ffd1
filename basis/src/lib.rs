#![doc = include_str!("../README.md")]

mod basis;
mod error;
mod family;
mod plan;
mod term;

pub use basis::Basis;
pub use error::Error;
pub use family::{Chebyshev, Family, Powers, Sigmoids};
pub use term::{Factor, MAX_ORDER, MAX_TERMS, Term, product_count};
