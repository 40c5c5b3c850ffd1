#![doc = include_str!("../README.md")]

mod bounds;
mod driver;
mod error;
mod kernel;
pub mod methods;
mod optimizer;
mod random;
mod search;
mod settings;
mod summary;
pub mod test_functions;

pub use bounds::Bounds;
pub use driver::{LANES, minimize, minimize_batch};
pub use error::Error;
pub use methods::Method;
pub use optimizer::{Factory, Optimizer, Plan};
/// The version of rand whose traits a [`Generator`] has.
pub use rand;
pub use random::Generator;
pub use search::Search;
pub use settings::{Budget, Patience, Settings};
pub use summary::{Candidate, Round, Stop, Summary};
