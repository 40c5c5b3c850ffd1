//! Files in and out: users' measurements, and tables of results.
//!
//! A [`Source`] is a file of any format as rows of cells. [`Measurements`] are its chosen columns
//! as evenly sampled records, after the flags in [`ReadOptions`].

pub mod atomic;
pub mod limits;
mod measurements;
mod options;
pub mod output;
pub mod parquet;
mod resample;
mod scan;
pub(crate) mod selection;
mod signal;
pub mod source;
mod span;
pub(crate) mod stored;
pub mod table;
pub mod time;

pub use measurements::{Measurements, read_columns};
pub use options::ReadOptions;
pub use signal::{Function, Signal};
pub use source::Source;
pub use span::Span;
