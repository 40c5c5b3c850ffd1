//! The integration tests of the estimators.

mod batch;
