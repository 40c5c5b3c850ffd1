//! A temporary folder to run the binary in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

/// How a run ended.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary, ready to run in this folder.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dynid"));
        command.current_dir(self.0.path());
        command
    }

    /// Runs `dynid` with arguments that are separated by spaces.
    pub fn run(&self, line: &str) -> Run {
        self.run_args(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn run_args(&self, args: &[&str]) -> Run {
        self.execute(self.command().args(args))
    }

    /// Runs the `dynid` commands of a page under `docs`, and returns what they printed.
    ///
    /// Of the shell, it knows continued lines, a variable `U`, and `> FILE`.
    pub fn follow(&self, page: &str) -> String {
        let page = fs::read_to_string(format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR")));
        let page = page.unwrap().replace("\\\n", "");
        let inputs = page.lines().find_map(|line| line.strip_prefix("U=")).unwrap_or_default();
        let run = |line: &str| {
            let (call, file) = line.split_once(" > ").unzip();
            let printed = self.run(&call.unwrap_or(line).replace("$U", inputs)).succeeds().stdout;
            file.inspect(|file| self.write(file, &printed));
            printed
        };
        page.lines().filter_map(|line| line.strip_prefix("dynid ")).map(run).collect()
    }

    /// The field `linear` of `dynid inspect ARGUMENTS --json`.
    pub fn linear(&self, arguments: &str) -> Value {
        let printed = self.run(&format!("inspect {arguments} --json")).succeeds().stdout;
        serde_json::from_str::<Value>(&printed).unwrap()["linear"].take()
    }

    /// Runs any program in this folder.
    pub fn execute(&self, command: &mut Command) -> Run {
        let output = command.current_dir(self.0.path()).output().unwrap();
        Run {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Asserts the exit status, and that the message has all of `words`.
    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
    }
}

/// The named column of plain CSV, with NaN for an empty cell.
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let index = reader.headers().unwrap().iter().position(|heading| heading == name).expect(name);
    let number = |cell: &str| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() };
    reader.records().map(|row| number(&row.unwrap()[index])).collect()
}
