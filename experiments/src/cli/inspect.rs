//! `dynid inspect`: what a model file holds, and the model's linearisation.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result};
use dynid_identifiers::Model;

use super::{console, description, files, operating_point};
use crate::data::atomic;
use crate::model_file::ModelFile;
use crate::report::dynamics::{Dynamics, Table};
use crate::report::number::significant;

#[derive(clap::Args)]
pub struct Args {
    /// A model file from `dynid fit`
    model: PathBuf,
    /// Linearise for these inputs: a value for each column, or COL=VALUE for some [default: their means in training]
    #[arg(long, value_name = "U", value_delimiter = ',', allow_hyphen_values = true)]
    at: Vec<String>,
    /// Write a page with the step and frequency responses there
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print it as JSON, with the matrices A, B, C and D
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    files::check_outputs(&args.report, [&args.model])?;
    let file = ModelFile::load(&args.model)?;
    let dynamics = match Dynamics::at(&file, &operating_point::input(&file, &args.at)?) {
        Err(error) if args.at.is_empty() && args.report.is_none() => {
            console::warn(format_args!("the model is not linearised: {error}"));
            None
        }
        dynamics => Some(dynamics.context("the model cannot be linearised")?),
    };
    if let Some((path, dynamics)) = args.report.as_ref().zip(dynamics.as_ref()) {
        atomic::write(path, |out| Ok(out.write_all(dynamics.page().as_bytes())?))?;
    }
    let text = if args.json {
        let mut description = description::as_json(&file)?;
        description["linear"] = dynamics.as_ref().map(Dynamics::as_json).into();
        format!("{description:#}\n")
    } else {
        format!(
            "{}\n{}\nIts default warm-up is {} rows.\n{}",
            description::as_text(&file, usize::MAX)?,
            ranges(&file),
            file.model.warmup(),
            dynamics.as_ref().map(in_words).unwrap_or_default()
        )
    };
    Ok(stdout().write_all(text.as_bytes())?)
}

fn in_words(dynamics: &Dynamics) -> String {
    let mut text = format!("\n{}", console::paragraph(&dynamics.sentences().join(" ")));
    for Table { caption, headings, rows } in dynamics.tables() {
        let headings: Vec<_> = headings.iter().map(String::as_str).collect();
        text += &format!("\n{caption}:\n{}", console::table(&headings, rows));
    }
    text
}

fn ranges(file: &ModelFile) -> String {
    let scaling = file.model.scaling();
    let names = file.columns.input_names().into_iter().chain(file.columns.output_names());
    let rows = names.zip(scaling.inputs().iter().chain(scaling.outputs())).map(|(name, scale)| {
        [name, significant(scale.min, 4), significant(scale.mean, 4), significant(scale.max, 4)]
            .to_vec()
    });
    console::table(&["In training", "lowest", "mean", "highest"], rows.collect())
}
