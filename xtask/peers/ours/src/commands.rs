//! Whole runs of the `dynid` command, which lies beside this program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::protocol::{Job, Outcome, fastest};
use crate::simulation::CHECKED;

/// The command's seconds and its standard output. It runs in the program's own folder for scratch files.
fn dynid(words: &str, files: &[PathBuf]) -> Result<(f64, Vec<u8>)> {
    let program = std::env::current_exe()?.with_file_name("dynid");
    let start = Instant::now();
    let output = Command::new(program).args(words.split_whitespace()).args(files).output()?;
    ensure!(output.status.success(), "dynid {words}: {}", String::from_utf8_lossy(&output.stderr));
    Ok((start.elapsed().as_secs_f64(), output.stdout))
}

fn files(folder: &Path, prefix: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

fn train(job: &Job, flags: &str) -> Result<f64> {
    Ok(dynid(&format!("fit -u u -y y -o model.json {flags}"), &files(&job.input, "train")?)?.0)
}

/// The side's name may end in flags. The answer is the free-run RMSE on each test file.
pub fn fit(job: &Job) -> Outcome {
    let (family, warmup): (String, usize) = (job.setting(0)?, job.setting(1)?);
    let flags = job.side.find("--").map_or("", |start| &job.side[start..]);
    let seconds = train(job, &format!("--family {family} {flags}"))?;
    let error = |test| {
        let (_, json) = dynid(&format!("validate --json --warmup {warmup} model.json"), &[test])?;
        let figures: serde_json::Value = serde_json::from_slice(&json)?;
        figures["outputs"]["y"]["rmse"].as_f64().context("validate gave no RMSE")
    };
    Ok((seconds, files(&job.input, "test")?.into_iter().map(error).collect::<Result<_>>()?))
}

/// As [`simulate`](crate::simulation::simulate), from file to file.
pub fn predict(job: &Job) -> Outcome {
    train(job, "--family narx")?;
    fastest(|| {
        let words = "predict --warmup 2 -o predicted.csv model.json";
        let (seconds, _) = dynid(words, &files(&job.input, "test")?)?;
        let table = std::fs::read_to_string("predicted.csv")?;
        let last = table.lines().rev().take(CHECKED).map(str::parse);
        let mut outputs = last.collect::<Result<Vec<f64>, _>>()?;
        outputs.reverse();
        Ok((seconds, outputs))
    })
}

/// The answer is a checksum of the tables.
pub fn reproduce(job: &Job) -> Outcome {
    let study: String = job.setting(0)?;
    let (seconds, _) = dynid(&format!("reproduce {study} --out results"), &[])?;
    let tables = files(Path::new("results"), &study)?;
    let sum = |table| Ok(std::fs::read(table)?.into_iter().map(f64::from).sum());
    let is_table = |file: &&PathBuf| file.extension().is_some_and(|ending| ending == "parquet");
    Ok((seconds, tables.iter().filter(is_table).map(sum).collect::<Result<_>>()?))
}
