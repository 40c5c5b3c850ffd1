//! `cargo xtask bench [FILTER] [--json]`: dynid timed beside its peers.
//!
//! To add work, write a module like [`rls`] that lists its cases, and teach a program under `xtask/peers` each side.

mod measure;
pub mod programs;
mod rls;

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use measure::{Case, Timing};

/// Times the cases whose name or peer contains the filter, and prints a table or JSON.
pub fn run(args: &[String]) -> Result<()> {
    let (mut filter, mut json) = (None, false);
    for arg in args {
        match arg.as_str() {
            "--json" => json = true,
            word if !word.starts_with('-') && filter.is_none() => {
                filter = Some(word.to_lowercase())
            }
            _ => bail!("unexpected argument `{arg}`; usage: cargo xtask bench [FILTER] [--json]"),
        }
    }
    let filter = filter.unwrap_or_default();
    let (cases, others): (Vec<Case>, Vec<Case>) = rls::cases().partition(|case| {
        case.name.contains(&filter) || case.peer.name.to_lowercase().contains(&filter)
    });
    let names: Vec<&str> = others.iter().map(|case| case.name.as_str()).collect();
    ensure!(!cases.is_empty(), "no case matches `{filter}`; the cases are {}", names.join(", "));

    let mut programs = programs::Programs::new()?;
    let mut rows = Vec::new();
    for case in &cases {
        eprintln!("timing {} beside {}", case.name, case.peer.name);
        rows.push((
            case,
            case.measure(&mut programs).with_context(|| format!("case {}", case.name))?,
        ));
    }
    let text = if json { as_json(&rows) } else { as_table(&rows) };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

fn as_json(rows: &[(&Case, Timing)]) -> String {
    let object = |(case, timing): &(&Case, Timing)| serde_json::json!({ "case": case.name, "peer": case.peer.name, "ours_s": timing.ours, "peer_s": timing.peer });
    format!("{:#}", rows.iter().map(object).collect::<serde_json::Value>())
}

fn as_table(rows: &[(&Case, Timing)]) -> String {
    let line = |[case, peer, ours, theirs, ratio]: [&str; 5]| {
        format!("| {case:<16} | {peer:<10} | {ours:>10} | {theirs:>10} | {ratio:>8} |")
    };
    let mut lines = vec![
        line(["Case", "Peer", "dynid", "Peer's", "Speed-up"]),
        line(["---", "---", "--:", "--:", "--:"]),
    ];
    for (case, Timing { ours, peer }) in rows {
        lines.push(line([
            &case.name,
            case.peer.name,
            &duration(*ours),
            &duration(*peer),
            &format!("{:.2}x", peer / ours),
        ]));
    }
    lines.join("\n")
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    format!("{:.1} {unit}", seconds / scale)
}
