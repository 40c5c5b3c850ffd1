#![doc = include_str!("../README.md")]

pub mod batch;
mod check;
mod error;
mod filter;
mod gaussian;
mod regression;
mod simd;

pub use error::Error;
pub use filter::{
    ExtendedKalmanFilter, Filter, FilterSettings, FnSystem, KalmanFilter, LinearSystem, System,
    UnscentedKalmanFilter, diagonal, jacobian_error, wrap,
};
pub use gaussian::SigmaPoints;
pub use regression::{
    KalmanRegression, Regression, Rls, TextbookRls, UnscentedRegression, Variances, dot,
    score_variances,
};
