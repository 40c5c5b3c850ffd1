//! `dynid export`: a model as C or Python.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{WrongCall, console, files};
use crate::data::atomic;
use crate::export::{Export, Language, Name, Precision, export};
use crate::model_file::ModelFile;

#[derive(clap::Args)]
pub struct Args {
    /// A model file from `dynid fit`
    model: PathBuf,
    /// The language
    #[arg(long, value_name = "c|python", ignore_case = true)]
    to: Language,
    /// Use single precision, in C
    #[arg(long)]
    float: bool,
    /// The prefix of every name in C; in camel case, the class in Python
    #[arg(long, value_name = "NAME", default_value = "model")]
    name: Name,
    /// Where to write the code [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        !args.float || args.to == Language::C,
        WrongCall("--float is for --to c; Python computes in double precision".into())
    );
    files::check_outputs(&args.output, [&args.model])?;
    let interface = if args.float { Precision::Single } else { Precision::Double };
    let Export { source, arithmetic } =
        export(&ModelFile::load(&args.model)?, args.to, interface, &args.name)?;
    if arithmetic != interface {
        console::warn(
            "this model would drift in single precision, so the code takes and gives float but computes in double; \
             if the data were oversampled, a fit with --resample cures that",
        );
    }
    match args.output.filter(|path| path.as_os_str() != "-") {
        Some(path) => atomic::write(&path, |out| Ok(out.write_all(source.as_bytes())?)),
        None => Ok(stdout().write_all(source.as_bytes())?),
    }
}
