//! From records to a model: checks the data, fits each family that is asked for, and chooses.

mod feedback;
mod folds;
mod options;
mod spikes;
mod summary;
mod training;

pub use options::{
    Effort, Family, FitOptions, MAX_CANDIDATES, MAX_DEGREE, MAX_DELAY, MAX_LAGS, Polynomials,
    Progress,
};
pub use summary::{Fit, LeftOut, Spike, Summary};
pub use training::MIN_ROWS;

pub(crate) use folds::{Folds, Score, divide, excerpt};
pub(crate) use training::{Training, typical_length};

use crate::{AnyModel, Column, Error, Record, narx};

/// Identifies a model of the system that produced `records`. No lag reaches from one record into another.
///
/// The same records and options give the same model, bit for bit, with any number of threads.
pub fn fit(records: &[Record], options: &FitOptions) -> Result<Fit, Error> {
    options.check()?;
    let training = Training::new(records, options)?;
    let first = fit_families(&training, options)?;
    // A sharp peak that the model foresaw without having seen it belongs to the plant, and so to the fit.
    match training.acquit(&first.model, records, options)? {
        Some(training) => fit_families(&training, options),
        None => Ok(first),
    }
}

fn fit_families(training: &Training, options: &FitOptions) -> Result<Fit, Error> {
    if options.family == Family::StateSpace {
        return Err(Error::setting("the family", "auto, linear or narx", options.family));
    }
    let found = narx::search(training, options)?;
    let inputs = 0..training.scaling.inputs().len();
    let unused_inputs: Vec<usize> =
        inputs.filter(|&input| found.model.delay(input).is_none()).collect();
    // Past outputs say all that such an input could, so what it does to the plant stays unknown.
    if let Some(&input) = training.feedback_inputs.first()
        && training.feedback_inputs.iter().all(|input| unused_inputs.contains(input))
    {
        return Err(Error::FeedbackOnly(Column::Input(input)));
    }
    let summary = summarise(training, &found.score, &found.linear, unused_inputs);
    Ok(Fit { model: AnyModel::Narx(found.model), summary })
}

fn summarise(
    training: &Training,
    score: &Score,
    linear: &Score,
    unused_inputs: Vec<usize>,
) -> Summary {
    let left_out = training.scaling.outputs().iter().enumerate().map(|(output, scale)| LeftOut {
        rmse: score.nrmse(output) * scale.deviation,
        nrmse: score.nrmse(output),
        linear_rmse: linear.nrmse(output) * scale.deviation,
        linear_nrmse: linear.nrmse(output),
    });
    Summary {
        rows: training.rows,
        horizon: training.horizon(),
        left_out: left_out.collect(),
        spikes: training.spikes.clone(),
        unused_inputs,
        feedback_inputs: training.feedback_inputs.clone(),
    }
}
