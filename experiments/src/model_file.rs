//! The model file: a model, the columns that it reads, and how its fit went, as versioned JSON.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use dynid_identifiers::{AnyModel, Column, Horizon, Intervals, LeftOut, Model, Summary};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::{Signal, stored};

/// The version that is written, and the newest that is read.
const FORMAT_VERSION: i64 = 1;
/// A larger file is no model: the largest model takes a fraction of this.
const MOST_BYTES: u64 = 100 << 20;

/// What a model file holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    /// Where the model's signals are in a data file.
    #[serde(flatten)]
    pub columns: Columns,
    /// The sampling period in seconds, if the training data showed it.
    pub period: Option<f64>,
    /// How the training data were read.
    pub reading: Reading,
    /// How the fit went.
    pub training: Training,
    /// The model itself.
    pub model: AnyModel,
}

/// A model's signals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    /// The inputs, in the model's order.
    pub inputs: Vec<Signal>,
    /// The outputs, likewise.
    pub outputs: Vec<Signal>,
}

/// The flags of `fit` that other files from the same logger will need too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The column that `--time` named.
    pub time: Option<String>,
    /// The column that `--run` named.
    pub run: Option<String>,
    /// `--time-format`.
    pub time_format: Option<String>,
    /// `--timezone`.
    pub timezone: Option<String>,
    /// `--missing`.
    pub missing: Vec<String>,
}

/// What the fit found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The rows that were used.
    pub rows: usize,
    /// The unbroken runs that they came in.
    pub records: usize,
    /// How many steps ahead the left-out errors look. `None` is a free run.
    pub horizon: Option<usize>,
    /// Each output's errors on rows that were left out of the fit.
    pub left_out: Vec<LeftOutErrors>,
    /// How far measurements should fall from the predictions. A file may do without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervals: Option<Intervals>,
    /// The inputs, from 0, that the model does not read.
    pub unused_inputs: Vec<usize>,
    /// The inputs, from 0, that past outputs drove.
    pub feedback_inputs: Vec<usize>,
}

/// One output's left-out errors. JSON has no NaN, so a figure that could not be had is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LeftOutErrors {
    /// In the output's units.
    pub rmse: Option<f64>,
    /// Over the output's standard deviation.
    pub nrmse: Option<f64>,
    /// The best linear model's `rmse`.
    pub linear_rmse: Option<f64>,
    /// The best linear model's `nrmse`.
    pub linear_nrmse: Option<f64>,
    /// Whether the data support a model of this output.
    pub supported: bool,
}

impl Training {
    /// The lasting part of the summary of a fit to so many records.
    pub fn new(summary: &Summary, records: usize) -> Self {
        let finite = |value: f64| value.is_finite().then_some(value);
        let errors = |errors: &LeftOut| LeftOutErrors {
            rmse: finite(errors.rmse),
            nrmse: finite(errors.nrmse),
            linear_rmse: finite(errors.linear_rmse),
            linear_nrmse: finite(errors.linear_nrmse),
            supported: errors.is_supported(),
        };
        Self {
            rows: summary.rows,
            records,
            horizon: if let Horizon::Steps(steps) = summary.horizon {
                Some(steps.get())
            } else {
                None
            },
            left_out: summary.left_out.iter().map(errors).collect(),
            intervals: Some(summary.intervals.clone()),
            unused_inputs: summary.unused_inputs.clone(),
            feedback_inputs: summary.feedback_inputs.clone(),
        }
    }
}

impl Columns {
    /// The inputs' names.
    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(Signal::to_string).collect()
    }

    /// The columns that the inputs are taken from, each once: `v` and `sign(v)` share one.
    pub fn input_columns(&self) -> Vec<&str> {
        let mut columns = Vec::new();
        for Signal { column, .. } in &self.inputs {
            if !columns.contains(&column.as_str()) {
                columns.push(column);
            }
        }
        columns
    }

    /// The outputs' names.
    pub fn output_names(&self) -> Vec<String> {
        self.outputs.iter().map(Signal::to_string).collect()
    }

    /// The library's error, with the user's name for the column at fault.
    pub fn explain(&self, error: dynid_identifiers::Error) -> anyhow::Error {
        let named = error.column().and_then(|column| match column {
            Column::Input(index) => Some((column, "input", self.inputs.get(index)?)),
            Column::Output(index) => Some((column, "output", self.outputs.get(index)?)),
        });
        match named {
            Some((column, role, name)) => anyhow!(error.to_string().replacen(
                &column.to_string(),
                &format!("the {role} `{name}`"),
                1
            )),
            None => error.into(),
        }
    }
}

#[derive(Serialize)]
struct Envelope<'a> {
    format_version: i64,
    checksum: String,
    #[serde(flatten)]
    contents: &'a ModelFile,
}

impl ModelFile {
    /// Writes the JSON.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let checksum = checksum(&serde_json::to_value(self)?);
        serde_json::to_writer_pretty(
            &mut *out,
            &Envelope { format_version: FORMAT_VERSION, checksum, contents: self },
        )?;
        Ok(writeln!(out)?)
    }

    /// Reads a model file, and refuses one that is damaged, cut short or of a newer version.
    pub fn load(path: &Path) -> Result<Self> {
        let load = || {
            let file = File::open(path)?;
            let mut bytes = Vec::new();
            if file.metadata()?.len() <= MOST_BYTES {
                file.take(MOST_BYTES).read_to_end(&mut bytes)?;
                return Self::parse(&bytes);
            }
            bail!("it is too large to be a model file")
        };
        load().with_context(|| path.display().to_string())
    }

    /// Like [`load`](Self::load), from the file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
        ensure!(!text.is_empty(), "the model file is empty");
        ensure!(
            text.starts_with(b"{"),
            "it is not a model file, which is JSON that `dynid fit` writes"
        );
        let mut fields: serde_json::Map<String, Value> =
            serde_json::from_slice(text).map_err(|error| {
                anyhow!(
                    "the model file is {}: {error}",
                    if error.is_eof() { "truncated" } else { "damaged" }
                )
            })?;
        let version = fields.remove("format_version").as_ref().and_then(Value::as_i64);
        stored::check_version(version, FORMAT_VERSION, "model")?;
        let stated = fields.remove("checksum");
        let contents = Value::Object(fields);
        let file = Self::deserialize(&contents).context("the model file is damaged")?;
        ensure!(
            file.is_consistent(),
            "the model file is damaged: its columns, period or training figures do not fit its model"
        );
        ensure!(
            stated.is_none_or(|stated| stated == checksum(&contents)),
            "the model file is damaged: it does not match its checksum; if you edited it on purpose, delete the `checksum` line"
        );
        Ok(file)
    }

    fn is_consistent(&self) -> bool {
        let (inputs, outputs) =
            (self.model.scaling().inputs().len(), self.model.scaling().outputs().len());
        let Training { left_out, unused_inputs, feedback_inputs, .. } = &self.training;
        (self.columns.inputs.len(), self.columns.outputs.len(), left_out.len())
            == (inputs, outputs, outputs)
            && unused_inputs.iter().chain(feedback_inputs).all(|&input| input < inputs)
            && self.training.intervals.as_ref().is_none_or(|intervals| intervals.fits(outputs))
            && self.period.is_none_or(|period| period.is_normal() && period > 0.0)
    }
}

/// FNV-1a of the keys and values. Layout, the order of keys and the spelling of numbers do not count.
fn checksum(contents: &Value) -> String {
    fn add(hash: u64, bytes: &[u8]) -> u64 {
        bytes
            .iter()
            .chain(&[0xff])
            .fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    }
    fn walk(hash: u64, value: &Value) -> u64 {
        match value {
            Value::Object(fields) => {
                let sorted: std::collections::BTreeMap<_, _> = fields.iter().collect();
                sorted
                    .into_iter()
                    .fold(hash, |hash, (key, value)| walk(add(hash, key.as_bytes()), value))
            }
            Value::Array(items) => add(items.iter().fold(hash, walk), b"]"),
            Value::Number(number) => {
                add(hash, &(number.as_f64().unwrap_or(0.0) + 0.0).to_le_bytes())
            }
            Value::String(text) => add(hash, text.as_bytes()),
            Value::Bool(truth) => add(hash, &[u8::from(*truth)]),
            Value::Null => add(hash, &[]),
        }
    }
    format!("{:016x}", walk(0xcbf2_9ce4_8422_2325, contents))
}
