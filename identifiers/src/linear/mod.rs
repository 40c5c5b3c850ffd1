//! The linearisation of any [`Model`](crate::Model), and what a controller's design reads from it.
//!
//! [`linearise`] finds the equilibrium for an input and differentiates the model's step there. The
//! [`LinearSystem`] that results has matrices, poles, gains, delays, and step and frequency responses.

mod blocks;
mod jacobian;
mod operating_point;
mod poles;
mod response;
mod system;

pub use faer::c64 as Complex;

pub use operating_point::{Linearisation, MAX_ORDER, linearise};
pub use poles::Pole;
pub use response::{Bode, Channel, Resonance};
pub use system::{LinearSystem, Matrices};
