//! Building and installing the programs under `xtask/peers`.

use std::collections::HashMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    /// `ours`, on the library crates alone.
    Library,
    /// `ours`, with the `dynid` command beside it.
    Command,
    Crates,
    /// A file in `cpp`, and further flags for the compiler.
    Cpp(&'static str, &'static [&'static str]),
    /// A script in `python`, and the name of its list of requirements.
    Python(&'static str, &'static str),
}

/// The programs built so far in this run.
pub struct Programs {
    pub folder: PathBuf,
    built: HashMap<Program, PathBuf>,
}

impl Programs {
    pub fn new() -> Result<Self> {
        let folder = target()?.join("peers");
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self { folder, built: HashMap::new() })
    }

    /// A command that runs the program with its libraries held to one thread.
    pub fn command(&mut self, program: Program) -> Result<Command> {
        if !self.built.contains_key(&program) {
            self.built.insert(program, self.build(program)?);
        }
        let mut command = Command::new(&self.built[&program]);
        if let Program::Python(script, _) = program {
            command.arg(format!("{PEERS}/python/{script}.py"));
            command
                .envs(["OMP_NUM_THREADS", "POLARS_MAX_THREADS", "NPROC"].map(|name| (name, "1")));
        }
        if program == Program::Library {
            // NumPy asks for huge pages for its large arrays. This makes the C library do the same.
            command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        }
        command.current_dir(&self.folder);
        Ok(command)
    }

    fn build(&self, program: Program) -> Result<PathBuf> {
        let peers = Path::new(PEERS);
        match program {
            Program::Library => {
                // The workspace's versions of every dependency.
                std::fs::copy(peers.join("../../Cargo.lock"), peers.join("ours/Cargo.lock"))?;
                cargo(&peers.join("ours"), "ours", &target()?, None)
            }
            Program::Command => dynid().and_then(|_| self.build(Program::Library)),
            Program::Crates => {
                let flags = Some("-Ctarget-cpu=native");
                cargo(&peers.join("crates"), "crates", &self.folder.join("crates"), flags)
            }
            Program::Cpp(name, flags) => {
                let executable = self.folder.join(name.to_owned() + &flags.concat());
                let mut command = Command::new("g++");
                command.args([
                    "-std=c++17",
                    "-O3",
                    "-march=native",
                    "-DNDEBUG",
                    "-I/usr/include/eigen3",
                ]);
                command.arg(peers.join(format!("cpp/{name}.cpp"))).args(flags);
                output(command.arg("-o").arg(&executable)).context(
                    "the C++ peers need g++ and Debian's libeigen3-dev and libpagmo-dev",
                )?;
                Ok(executable)
            }
            Program::Python(_, needs) => python(
                &self.folder.join(needs),
                &peers.join(format!("python/requirements-{needs}.txt")),
            ),
        }
    }
}

/// Builds the `dynid` command.
pub fn dynid() -> Result<PathBuf> {
    cargo(&Path::new(PEERS).join("../../experiments"), "dynid", &target()?, None)
}

/// Installs a list of requirements in an environment, and returns its interpreter.
pub fn python(folder: &Path, requirements: &Path) -> Result<PathBuf> {
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    }
    let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement"];
    output(Command::new(&python).args(pip).arg(requirements))?;
    Ok(python)
}

fn cargo(package: &Path, name: &str, target: &Path, flags: Option<&str>) -> Result<PathBuf> {
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--release", "--target-dir"]).arg(target).current_dir(package);
    output(command.envs(flags.map(|flags| ("RUSTFLAGS", flags))))?;
    Ok(target.join(format!("release/{name}{EXE_SUFFIX}")))
}

/// Cargo's target folder, which holds this program.
pub fn target() -> Result<PathBuf> {
    Ok(std::env::current_exe()?
        .ancestors()
        .nth(2)
        .context("xtask is not in a target folder")?
        .to_owned())
}

/// Runs a command to its end, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
