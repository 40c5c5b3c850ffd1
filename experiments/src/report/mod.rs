//! Self-contained HTML pages, and the plots in them.

pub mod number;
pub mod page;
pub mod plot;
pub(crate) mod reproduction;
pub mod validation;
