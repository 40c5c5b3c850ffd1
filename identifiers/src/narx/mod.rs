//! Linear and polynomial difference equations, and their automatic identification.

mod describe;
mod model;
mod plan;
mod term;

pub use describe::NamedTerm;
pub use model::{MAX_SETTLING_STEPS, Narx, Parts};
pub use plan::Argument;
pub use term::{Equation, Factor, MAX_FACTORS, Term};
