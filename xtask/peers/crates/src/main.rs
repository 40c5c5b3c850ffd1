//! The Rust peers of `cargo xtask bench`.

mod filters;
mod optimizers;
#[path = "../../problems.rs"]
mod problems;
#[path = "../../protocol.rs"]
mod protocol;

use filters::filter;

fn main() -> anyhow::Result<()> {
    protocol::serve(|job| match job.work.as_str() {
        "kalman" | "ekf" | "ukf" => problems::with_states!(filter(job)),
        _ => protocol::fastest(|| optimizers::minimize(job)),
    })
}
