//! Judging a model on records: error figures and residual correlations.

mod correlation;
mod errors;

pub use correlation::Correlation;
pub use errors::Errors;

use std::num::NonZeroUsize;

use crate::{Error, Horizon, Model, Record, predict};

/// A model's errors on some records.
#[derive(Clone, Debug)]
pub struct Validation {
    /// For each record, a column per output. Rows without a prediction are NaN.
    pub predictions: Vec<Vec<Vec<f64>>>,
    /// The figures of each output.
    pub outputs: Vec<OutputValidation>,
}

/// The figures of one output.
#[derive(Clone, Debug)]
pub struct OutputValidation {
    /// The errors at the horizon that was asked for.
    pub errors: Errors,
    /// The errors one step ahead.
    pub one_step: Errors,
    /// The residual's correlation with its own past, from lag 1. Values outside the band show a disturbance, or
    /// dynamics that the model lacks.
    pub autocorrelation: Correlation,
    /// The residual's correlation with each input, at negative and positive lags. Values outside the band at
    /// positive lags show an effect of that input that the model lacks; at negative lags, feedback.
    pub cross_correlations: Vec<Correlation>,
}

/// Scores `model` on `records`, wherever an output is both measured and predicted.
///
/// Each run of rows with no missing input gets its own `warmup`, which is not scored. The residuals are measured minus
/// predicted at `horizon`.
pub fn validate(
    model: &(impl Model + ?Sized),
    records: &[Record],
    horizon: Horizon,
    warmup: usize,
) -> Result<Validation, Error> {
    if records.is_empty() {
        return Err(Error::NoRecords);
    }
    let run = |horizon| -> Result<Vec<_>, Error> {
        records.iter().map(|record| predict_stretches(model, record, horizon, warmup)).collect()
    };
    let (predictions, one_step) =
        rayon::join(|| run(horizon), || run(Horizon::Steps(NonZeroUsize::MIN)));
    let (predictions, one_step) = (predictions?, one_step?);
    let of_output = |output: usize| {
        let errors = |predictions: &[Vec<Vec<f64>>]| {
            let pairs = records.iter().zip(predictions).flat_map(|(record, predicted)| {
                record.outputs()[output].iter().copied().zip(predicted[output].iter().copied())
            });
            Errors::of(pairs).ok_or_else(|| nothing_to_score(records, output, warmup))
        };
        let (errors, one_step) = (errors(&predictions)?, errors(&one_step)?);
        let residuals: Vec<Vec<f64>> = (records.iter().zip(&predictions))
            .map(|(record, predicted)| {
                record.outputs()[output]
                    .iter()
                    .zip(&predicted[output])
                    .map(|(y, p)| y - p)
                    .collect()
            })
            .collect();
        let (autocorrelation, cross_correlations) = correlation::of_residuals(&residuals, records);
        Ok(OutputValidation { errors, one_step, autocorrelation, cross_correlations })
    };
    let outputs =
        (0..model.scaling().outputs().len()).map(of_output).collect::<Result<_, Error>>()?;
    Ok(Validation { predictions, outputs })
}

fn predict_stretches(
    model: &(impl Model + ?Sized),
    record: &Record,
    horizon: Horizon,
    warmup: usize,
) -> Result<Vec<Vec<f64>>, Error> {
    model.scaling().check_shape(record)?;
    let mut columns = vec![vec![f64::NAN; record.rows()]; record.outputs().len()];
    for rows in record.stretches().into_iter().filter(|rows| rows.len() > warmup) {
        let predicted = predict(model, &record.slice(rows.clone()), horizon, warmup)?;
        for (column, predicted) in columns.iter_mut().zip(predicted) {
            column[rows.start + warmup..rows.end].copy_from_slice(&predicted[warmup..]);
        }
    }
    Ok(columns)
}

fn nothing_to_score(records: &[Record], output: usize, warmup: usize) -> Error {
    let column = crate::Column::Output(output);
    if records.iter().flat_map(|record| record.column(column)).all(|value| value.is_nan()) {
        return Error::Empty(column);
    }
    Error::setting("the warm-up", "short enough to leave a measured output to score", warmup)
}
