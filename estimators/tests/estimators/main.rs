//! The integration tests of the estimators.
