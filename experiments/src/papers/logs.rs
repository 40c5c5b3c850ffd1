//! A user's recordings of a rig, read for a paper's protocol.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::data::time::same_period;
use crate::data::{Measurements, ReadOptions, read_columns};

const MIN_ROWS: usize = 100;
const MAX_RECORDS: usize = 100;

/// The columns that a protocol reads, beside `time`, and how many rows it takes on.
pub struct Layout {
    pub roles: &'static [&'static str],
    pub max_rows: usize,
}

/// One unbroken, evenly sampled record.
#[derive(Clone)]
pub struct Log {
    /// The file's name, without its folder.
    pub name: String,
    pub period: f64,
    /// A column for each role of the [`Layout`].
    pub columns: Vec<Vec<f64>>,
}

impl Log {
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

/// The records to fit or tune on, and one that is only scored.
pub struct Logs {
    pub training: Vec<Log>,
    pub test: Option<Log>,
}

impl Logs {
    /// Reads the column `names[i]` of each file for the role `layout.roles[i]`. `--rows` leaves the test file whole.
    pub fn read(
        files: &[PathBuf],
        test: Option<&Path>,
        layout: &Layout,
        names: &[&str],
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut training = Vec::new();
        for path in files {
            training.extend(read_file(path, names, options)?);
        }
        let test = test.map(|path| {
            let mut logs = read_file(path, names, &ReadOptions { rows: None, ..options.clone() })?;
            ensure!(
                logs.len() == 1,
                "{}: a test file must hold one record, got {}",
                path.display(),
                logs.len()
            );
            Ok(logs.remove(0))
        });
        let logs = Self { training, test: test.transpose()? };
        let (records, rows) = (logs.training.len(), logs.all().map(Log::rows).sum::<usize>());
        ensure!(
            records <= MAX_RECORDS,
            "the protocol takes at most {MAX_RECORDS} records, got {records}"
        );
        ensure!(
            rows <= layout.max_rows,
            "the protocol takes at most {} rows, got {rows}; choose some with --rows or --resample",
            layout.max_rows
        );
        Ok(logs)
    }

    /// The period that all records share.
    pub fn common_period(&self) -> Result<f64> {
        let first = &self.training[0];
        match self.all().find(|log| !same_period(log.period, first.period)) {
            Some(other) => bail!(
                "{} is sampled every {} s, but {} every {} s; one model cannot serve both without --resample",
                first.name,
                first.period,
                other.name,
                other.period
            ),
            None => Ok(first.period),
        }
    }

    /// The names of the training files, and of the test file if there is one.
    pub fn names(&self) -> (String, String) {
        let mut names: Vec<_> = self.training.iter().map(|log| log.name.as_str()).collect();
        names.dedup();
        (names.join(", "), self.test.as_ref().map(|log| log.name.clone()).unwrap_or_default())
    }

    fn all(&self) -> impl Iterator<Item = &Log> {
        self.training.iter().chain(&self.test)
    }
}

fn read_file(path: &Path, names: &[&str], options: &ReadOptions) -> Result<Vec<Log>> {
    let data = read_columns(path, names, options)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    into_logs(&name, &data).with_context(|| path.display().to_string())
}

fn into_logs(name: &str, data: &Measurements) -> Result<Vec<Log>> {
    let period = data.period.context("the sampling period is unknown; pass --time or --period")?;
    for (signal, column) in data.signals.iter().zip(&data.columns) {
        let name = &signal.column;
        if let Some(row) = column.iter().position(|value| value.is_nan()) {
            let place = match data.lines.iter().enumerate().skip(row).find(|(_, line)| **line > 0) {
                Some((found, line)) if found == row => {
                    format!("line {line} has no value for `{name}`")
                }
                Some((_, line)) => format!("time has a gap before line {line}"),
                None => format!("`{name}` has no value in resampled row {}", row + 1),
            };
            bail!(
                "{place}, and the paper's protocol needs every sample; choose a whole stretch with --rows"
            );
        }
        ensure!(
            column.iter().any(|value| *value != column[0]),
            "`{name}` is {} in every row",
            column[0]
        );
    }
    let log = |rows: &std::ops::Range<usize>| {
        ensure!(
            rows.len() >= MIN_ROWS,
            "each unbroken record needs at least {MIN_ROWS} rows, got {}",
            rows.len()
        );
        let columns = data.columns.iter().map(|column| column[rows.clone()].to_vec()).collect();
        Ok(Log { name: name.to_owned(), period, columns })
    };
    data.records.iter().map(log).collect()
}
