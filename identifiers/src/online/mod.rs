//! Networks that learn sample by sample. Any [`Basis`](dynid_basis::Basis) goes with any
//! [`Regression`](dynid_estimators::Regression).

mod adaptive;
mod delay_line;
mod narx;
mod rhonn;
mod rhonn_structure;
mod ring;
mod tracker;

pub use adaptive::{AdaptiveRls, Change, MAX_ACTIVE};
pub use delay_line::{DelayLine, Lags};
pub use narx::OnlineNarx;
pub use rhonn::Rhonn;
pub use rhonn_structure::{Block, Neuron, RhonnStructure};
pub use tracker::{
    Estimator, Event, Expansion, MAX_OUTPUT_DELAY, MAX_VALUE, Outcome, Tracker, TrackerSettings,
};

use crate::{Column, Error};

/// Checks that there are `expected` values and that each is finite. `column` names one by its position.
fn check_values(
    what: &'static str,
    expected: usize,
    values: &[f64],
    column: fn(usize) -> Column,
) -> Result<(), Error> {
    Error::check_count(what, expected, values.len())?;
    match values.iter().position(|value| !value.is_finite()) {
        Some(position) => Err(Error::NotFinite(column(position))),
        None => Ok(()),
    }
}
