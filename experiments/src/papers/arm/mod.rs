//! Guerra, Garcia-Hernandez and Llama: a UKF-trained neural identifier of a two-link arm, tuned by ALO and BWO.

pub mod baselines;
mod claims;
pub mod problem;
pub mod recording;
mod study;
pub mod tables;
#[cfg(test)]
mod tests;

pub use claims::claims;
pub use study::run;
pub use tables::Tables;

use dynid_plants::arm::Setup;

use super::logs::Layout;
use crate::study::Simulation;
use crate::study::tasks::tune;

pub const PAPER: &str = "arm";
pub static LAYOUT: Layout =
    Layout { inputs: Setup::INPUTS, outputs: Setup::OUTPUTS, task: &tune::TASK };

pub const NEURONS: [&str; 4] = ["q1", "q2", "v1", "v2"];
pub const UNTUNED: &str = "none";
/// The paper's ALO is taken to be the program of ALO's author.
pub const ALO: &str = "alo-author";
pub const BWO: &str = "bwo";
/// The columns of the paper's Table II.
pub const PAPER_ROWS: [&str; 3] = [UNTUNED, ALO, BWO];
/// The optimizers that are compared at equal budgets.
pub const OPTIMIZERS: [&str; 8] = [ALO, BWO, "alo", "random", "firefly", "de", "pso", "cmaes"];
