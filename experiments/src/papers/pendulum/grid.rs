//! The paper's grid of fits, and the variants that put it in context.

use std::ops::Range;

use anyhow::Result;
use indicatif::ProgressBar;

use super::cell::{Cell, Fit, Update};
use super::recording::Recording;
use super::tables::{ErrorRow, SignalRow, VariantRow};
use super::{CHEBYSHEV, VARIABLES};
use crate::papers::trials;
use crate::statistics::{correlation, deviation, mean, mean_square};

/// Every cell on every record, with a row for each split.
pub fn errors(recordings: &[Recording], progress: &ProgressBar) -> Result<Vec<ErrorRow>> {
    let rows = on_each_record(
        "pendulum: the grid",
        recordings,
        &Cell::grid(),
        progress,
        |recording, cell| {
            let fit = cell.fit(Update::Stable, recording)?;
            let validation = &recording.validation;
            Ok([
                score(
                    recording,
                    cell,
                    &fit,
                    "train",
                    cell.lags..recording.train_rows,
                    recording.settled(),
                ),
                score(recording, cell, &fit, "validation", validation.clone(), validation.clone()),
            ])
        },
    )?;
    Ok(rows.concat())
}

/// The linear counterparts of the grid's cells, and the cells again with the two other updates.
pub fn variants(recordings: &[Recording], progress: &ProgressBar) -> Result<Vec<VariantRow>> {
    let grid = Cell::grid();
    let linear = grid
        .iter()
        .filter(|cell| cell.basis == CHEBYSHEV && cell.order == 2)
        .map(|cell| cell.linear());
    let mut rows = Vec::new();
    for (variant, stage, update, cells) in [
        ("arx", "pendulum: linear models", Update::Stable, linear.collect()),
        ("guarded", "pendulum: guarded RLS", Update::Guarded, grid.clone()),
        ("textbook", "pendulum: textbook RLS", Update::Textbook, grid.clone()),
    ] {
        rows.extend(on_each_record(stage, recordings, &cells, progress, |recording, cell| {
            let errors = cell.fit(update, recording)?.errors;
            Ok(VariantRow {
                seed: recording.seed,
                variant: variant.to_owned(),
                basis: cell.basis.to_owned(),
                variable: cell.variable.to_owned(),
                lags: cell.lags,
                order: cell.order,
                forgetting: cell.forgetting,
                settled_mse: mean_square(errors[recording.settled()].iter().copied()),
            })
        })?);
    }
    Ok(rows)
}

/// The record with the selected Chebyshev models' predictions.
pub fn signals(recording: &Recording) -> Result<Vec<SignalRow>> {
    let fit = |variable| Cell::selected(CHEBYSHEV, variable).fit(Update::Stable, recording);
    let fits = VARIABLES.into_iter().map(fit).collect::<Result<Vec<_>>>()?;
    let row = |row: usize| {
        let [theta, x, theta_dot, x_dot] = recording.outputs.each_ref().map(|output| output[row]);
        let [theta_hat, x_hat, theta_dot_hat, x_dot_hat] =
            [0, 1, 2, 3].map(|output| recording.outputs[output][row] - fits[output].errors[row]);
        let (time, u) = (row as f64 * recording.period, recording.force[row]);
        SignalRow {
            time,
            u,
            theta,
            x,
            theta_dot,
            x_dot,
            theta_hat,
            x_hat,
            theta_dot_hat,
            x_dot_hat,
        }
    };
    Ok((0..recording.force.len()).map(row).collect())
}

/// Runs one trial for each pair of a record and a cell.
pub fn on_each_record<Outcome: Send>(
    stage: &'static str,
    recordings: &[Recording],
    cells: &[Cell<'static>],
    progress: &ProgressBar,
    trial: impl Fn(&Recording, Cell<'static>) -> Result<Outcome> + Sync,
) -> Result<Vec<Outcome>> {
    let pairs =
        recordings.iter().flat_map(|recording| cells.iter().map(move |cell| (recording, *cell)));
    let keyed = pairs
        .map(|(recording, cell)| (format!("record {}/{cell}", recording.seed), (recording, cell)));
    trials::run(stage, keyed, progress, |_, (recording, cell)| trial(recording, cell))
}

fn score(
    recording: &Recording,
    cell: Cell,
    fit: &Fit,
    split: &str,
    rows: Range<usize>,
    settled: Range<usize>,
) -> ErrorRow {
    let (measured, errors) = (&cell.measured(recording)[rows.clone()], &fit.errors[rows]);
    let predicted: Vec<f64> = measured.iter().zip(errors).map(|(y, error)| y - error).collect();
    ErrorRow {
        seed: recording.seed,
        basis: cell.basis.to_owned(),
        variable: cell.variable.to_owned(),
        lags: cell.lags,
        order: cell.order,
        forgetting: cell.forgetting,
        terms: fit.weights.len(),
        split: split.to_owned(),
        mse: mean_square(errors.iter().copied()),
        mae: mean(errors.iter().map(|error| error.abs())),
        r: correlation(measured, &predicted),
        settled_mse: mean_square(fit.errors[settled].iter().copied()),
        mean_error: mean(errors.iter().copied()),
        half_width: 1.96 * deviation(errors) / (errors.len() as f64 - 1.0).sqrt(),
    }
}
