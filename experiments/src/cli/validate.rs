//! `dynid validate`: a model's errors on measured data.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use dynid_identifiers::{Correlation, Errors, Horizon, OutputValidation, validate};
use serde_json::{Value, json};

use super::running::RunArgs;
use super::{console, files};
use crate::data::atomic;
use crate::report::validation::{self, Findings};

#[derive(clap::Args)]
pub struct Args {
    /// A model file from `dynid fit`
    model: PathBuf,
    /// The data, best from runs that the fit did not see
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Write a report with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    files::check_outputs(&args.report, args.files.iter().chain([&args.model]))?;
    let run = args.run.load(&args.model, &args.files, true)?;
    run.warnings.iter().for_each(console::warn);
    let spinner = console::spinner("validating");
    let validation = validate(&run.file.model, &run.data.records, run.horizon, run.warmup)
        .map_err(|error| run.data.columns.explain(error))?;
    let findings = Findings {
        file: &run.file,
        columns: &run.data.columns,
        sources: &args.files,
        records: &run.data.records,
        horizon: run.horizon,
        warmup: run.warmup,
        validation: &validation,
        notices: &run.warnings,
    };
    if let Some(path) = &args.report {
        atomic::write(path, |file| Ok(file.write_all(validation::page(&findings)?.as_bytes())?))?;
    }
    drop(spinner);
    let text = if args.json { format!("{:#}\n", as_json(&findings)) } else { as_text(&findings) };
    Ok(stdout().write_all(text.as_bytes())?)
}

fn as_text(findings: &Findings) -> String {
    let mut text = format!(
        "{}\n\n{}",
        findings.scope(),
        console::table(&validation::ERROR_HEADINGS, findings.error_rows())
    );
    for output in 0..findings.columns.outputs.len() {
        text += "\n";
        text.extend(findings.diagnosis(output).iter().map(|sentence| console::paragraph(sentence)));
    }
    text
}

fn as_json(findings: &Findings) -> Value {
    let errors = |errors: &Errors| json!({ "rmse": errors.rmse, "nrmse": errors.nrmse, "mae": errors.mae, "r2": errors.r2, "rows": errors.rows });
    let correlation = |correlation: &Correlation| json!({ "first_lag": correlation.first_lag, "values": correlation.values, "band": correlation.band });
    let output = |(index, output): (usize, &OutputValidation)| {
        let mut figures = errors(&output.errors);
        figures["coverage"] = json!(findings.coverage(index));
        figures["one_step"] = errors(&output.one_step);
        figures["autocorrelation"] = correlation(&output.autocorrelation);
        figures["cross_correlation"] = findings
            .columns
            .input_names()
            .into_iter()
            .zip(output.cross_correlations.iter().map(correlation))
            .collect();
        figures
    };
    json!({
        "outputs": findings.columns.output_names().into_iter().zip(findings.validation.outputs.iter().enumerate().map(output)).collect::<Value>(),
        "horizon": match findings.horizon { Horizon::Free => json!("free"), Horizon::Steps(steps) => json!(steps) },
        "warmup": findings.warmup,
        "records": findings.records.len(),
        "warnings": findings.notices,
    })
}
