//! Building the programs under `xtask/peers`.

use std::collections::HashMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

/// One side of a comparison.
pub struct Program {
    pub name: &'static str,
    /// Builds it, given a folder for its files, and returns the executable.
    pub build: fn(&Path) -> Result<PathBuf>,
}

pub const OURS: Program = Program { name: "dynid", build: build_ours };

/// The programs built so far in this run.
pub struct Programs {
    pub folder: PathBuf,
    built: HashMap<&'static str, PathBuf>,
}

impl Programs {
    pub fn new() -> Result<Self> {
        let folder = target()?.join("peers");
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self { folder, built: HashMap::new() })
    }

    pub fn built(&mut self, program: &Program) -> Result<PathBuf> {
        if !self.built.contains_key(program.name) {
            self.built.insert(program.name, (program.build)(&self.folder)?);
        }
        Ok(self.built[program.name].clone())
    }
}

/// Cargo's target folder, which holds this program.
pub fn target() -> Result<PathBuf> {
    Ok(std::env::current_exe()?
        .ancestors()
        .nth(2)
        .context("xtask is not in a target folder")?
        .to_owned())
}

fn build_ours(_folder: &Path) -> Result<PathBuf> {
    let (package, target) = (Path::new(PEERS).join("ours"), target()?);
    // The workspace's versions of every dependency.
    std::fs::copy(Path::new(PEERS).join("../../Cargo.lock"), package.join("Cargo.lock"))?;
    output(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--target-dir"])
            .arg(&target)
            .current_dir(package),
    )?;
    Ok(target.join(format!("release/ours{EXE_SUFFIX}")))
}

/// Runs a command to its end, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
