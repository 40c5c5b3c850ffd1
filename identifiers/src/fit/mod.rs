//! From records to a model: checks the data, fits each family that is asked for, and chooses.

mod options;
mod summary;

pub use options::{
    Effort, Family, FitOptions, MAX_CANDIDATES, MAX_DEGREE, MAX_DELAY, MAX_LAGS, Polynomials,
    Progress,
};
pub use summary::{Fit, LeftOut, Spike, Summary};

use crate::{Error, Record, Scaling};

/// Identifies a model of the system that produced `records`. No lag reaches from one record into another.
pub fn fit(records: &[Record], options: &FitOptions) -> Result<Fit, Error> {
    options.check()?;
    Scaling::of(records)?;
    Err(Error::setting("the family", "one that has a search", options.family))
}
