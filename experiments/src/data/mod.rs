//! Files in and out: users' measurements, and tables of results.

pub mod atomic;
pub mod parquet;
pub mod table;
