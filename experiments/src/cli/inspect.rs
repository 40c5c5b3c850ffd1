//! `dynid inspect`: what a model file holds.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use dynid_identifiers::Model;

use super::{console, description};
use crate::model_file::ModelFile;
use crate::report::number::significant;

#[derive(clap::Args)]
pub struct Args {
    /// A model file from `dynid fit`
    model: PathBuf,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let text = if args.json {
        format!("{:#}\n", description::as_json(&file)?)
    } else {
        format!(
            "{}\n{}\nIts default warm-up is {} rows.\n",
            description::as_text(&file, usize::MAX)?,
            ranges(&file),
            file.model.warmup()
        )
    };
    Ok(stdout().write_all(text.as_bytes())?)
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
