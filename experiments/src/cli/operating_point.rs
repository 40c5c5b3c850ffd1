//! `--at`: the input at which a model is linearised.

use anyhow::{Result, bail, ensure};
use dynid_identifiers::Model;

use super::{WrongCall, console};
use crate::model_file::ModelFile;
use crate::report::number::significant;

/// The model's inputs for `settings`: a value for every input column, or `COL=VALUE` for some. The others, and all if
/// there are no settings, stay at their training means.
pub fn input(file: &ModelFile, settings: &[String]) -> Result<Vec<f64>> {
    let (columns, scaling) = (file.columns.input_columns(), file.model.scaling());
    let listed = columns.iter().map(|column| format!("`{column}`")).collect::<Vec<_>>().join(", ");
    ensure!(
        settings.is_empty() || !columns.is_empty(),
        WrongCall("--at sets inputs, but the model has none".into())
    );
    let named = settings.iter().filter(|setting| setting.contains('=')).count();
    ensure!(
        named == settings.len() || (named == 0 && settings.len() == columns.len()),
        WrongCall(format!("--at takes either COL=VALUE pairs or one value for each of {listed}"))
    );

    let mut input = scaling.mean_input();
    for (position, setting) in settings.iter().enumerate() {
        let (name, value) =
            setting.rsplit_once('=').unwrap_or_else(|| (columns[position], setting));
        let exact = columns.iter().find(|column| **column == name.trim());
        let alike =
            || columns.iter().find(|column| column.to_lowercase() == name.trim().to_lowercase());
        let Some(column) = exact.or_else(alike) else {
            bail!(WrongCall(format!("--at names `{name}`, but the model's inputs are {listed}")))
        };
        let Some(value) = value.trim().parse().ok().filter(|value: &f64| value.is_finite()) else {
            bail!(WrongCall(format!("--at must give `{column}` a finite number, got `{value}`")))
        };
        for (input, signal) in input
            .iter_mut()
            .zip(&file.columns.inputs)
            .filter(|(_, signal)| signal.column == *column)
        {
            *input = signal.function.map_or(value, |function| function.apply(value));
        }
    }
    for ((value, scale), signal) in input.iter().zip(scaling.inputs()).zip(&file.columns.inputs) {
        if !(scale.min..=scale.max).contains(value) {
            console::warn(format_args!(
                "`{signal}` = {} is outside its training range of {} to {}; there the model extrapolates",
                significant(*value, 4),
                significant(scale.min, 4),
                significant(scale.max, 4)
            ));
        }
    }
    Ok(input)
}
