//! Inputs that excite a plant for identification.
//!
//! Each is an endless iterator of samples within ± its amplitude. Use `take` for a length, `map` for an offset and
//! [`OpenLoop`](crate::OpenLoop) to drive a rig.

mod chirp;
mod multisine;
mod prbs;
mod steps;

pub use chirp::Chirp;
pub use multisine::Multisine;
pub use prbs::Prbs;
pub use steps::RandomSteps;
