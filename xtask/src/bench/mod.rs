//! `cargo xtask bench [FILTER] [--json]`: dynid timed beside its peers.
//!
//! To add work, list its sizes in [`cases`], and teach a program under `xtask/peers` each side.

mod cases;
mod inputs;
mod measure;
pub mod programs;
mod table;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use inputs::Input;
use measure::Case;
use programs::{Program, Programs};

const USAGE: &str = "cargo xtask bench [FILTER...] [--json] [--data DIR]";

/// Times the cases whose name or peer contains a filter, and prints a table or JSON.
pub fn run(args: &[String]) -> Result<()> {
    let (mut filters, mut json) = (Vec::new(), false);
    let mut data = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data"));
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--json" => json = true,
            "--data" => data = std::path::absolute(args.next().context("--data needs a folder")?)?,
            word if !word.starts_with('-') => filters.push(word.to_lowercase()),
            _ => bail!("unexpected argument `{arg}`; usage: {USAGE}"),
        }
    }
    let mut cases = cases::all(&data);
    let mut names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    names.dedup();
    cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| case.matches(filter)));
    ensure!(!cases.is_empty(), "no case matches; the cases are {}", names.join(", "));

    let mut programs = Programs::new()?;
    let mut rows = Vec::new();
    for case in &cases {
        if let Input::Folder(folder) = &case.input
            && !folder.is_dir()
        {
            eprintln!("skipping {}: there is no {}; see --data", case.name, folder.display());
            continue;
        }
        let row = case.measure(&mut programs).with_context(|| format!("case {}", case.name))?;
        eprintln!("{}", table::line(&row));
        rows.push(row);
    }
    let text = if json { table::json(&rows) } else { table::markdown(&rows) };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// `cargo xtask bench commands [FILTER]`: the time and memory of the work that has no peer.
pub fn commands(args: &[String]) -> Result<()> {
    let (mut programs, dynid) = (Programs::new()?, programs::dynid()?);
    let mut script = programs.command(Program::Python("commands", "models"))?;
    ensure!(script.arg(dynid).args(args).status()?.success(), "timing the commands failed");
    Ok(())
}

impl Case {
    /// `rls/1` matches no case, and `rls/15` one: a filter that ends in a digit ends the name.
    fn matches(&self, filter: &str) -> bool {
        if filter.ends_with(|last: char| last.is_ascii_digit()) {
            return self.name.ends_with(filter);
        }
        let peers = self.peers.iter().map(|peer| peer.name.to_lowercase());
        peers.chain([self.name.clone()]).any(|name| name.contains(filter))
    }
}
