//! dynid's side of `cargo xtask bench`.

mod commands;
mod filters;
mod kernels;
#[path = "../../problems.rs"]
mod problems;
#[path = "../../protocol.rs"]
mod protocol;
mod simulation;

use filters::filter;

fn main() -> anyhow::Result<()> {
    protocol::serve(|job| match job.work.as_str() {
        "rls" => kernels::rls(job),
        "kalman" | "ekf" | "ukf" => problems::with_states!(filter(job)),
        "basis" => kernels::basis(job),
        "frols" => kernels::frols(job),
        "simulate" => simulation::simulate(job),
        "fit" => commands::fit(job),
        "predict" => commands::predict(job),
        "reproduce" => commands::reproduce(job),
        _ => kernels::optimizer(job),
    })
}
