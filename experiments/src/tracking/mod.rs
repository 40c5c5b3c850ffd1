//! What `track` and `tune` are made of: rows as they come, tables as they grow, scores, and two kinds of file.

pub mod feed;
mod pace;
pub mod scores;
pub mod search;
pub mod settings_file;
pub mod sink;
pub mod state_file;
mod stream;
pub mod trace;
