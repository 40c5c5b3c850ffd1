//! The state after a warm-up.

use super::candidate::Candidate;
use super::data::{Data, Series, place};
use super::refine::{Goal, Refinement};
use super::{Narx, Parts};
use crate::{Column, Error, Model, Record};

/// Fits the first outputs of a run to the whole warm-up, and then follows the warm-up with the observer.
///
/// Copying the last measurements would not do: an oversampled model takes their noise for a steep slope. A warm-up that
/// is shorter than the lags is taken to have been steady before.
pub(super) fn state_after(model: &Narx, warmup: &Record) -> Result<Vec<f64>, Error> {
    let Parts { scaling, basis, margin, equations, .. } = model.parts();
    let (outputs, inputs) = (scaling.outputs().len(), scaling.inputs().len());
    let columns = || (0..outputs).map(Column::Output).chain((0..inputs).map(Column::Input));
    let depths: Vec<usize> = columns().map(|column| model.depth(column)).collect();
    let lead = depths.iter().copied().max().unwrap_or(0);
    let series = Series::new(warmup, scaling, lead.saturating_sub(warmup.rows()));
    let data = Data { scaling, series: vec![series], lead };
    let (series, width) = (&data.series[0], data.width());

    let mut candidate = Candidate {
        basis: *basis,
        margin: *margin,
        equations: equations.clone(),
        initial: Vec::new(),
    };
    let copies = equations.iter().all(|equation| equation.gains == [1.0]);
    if series.rows > lead && !copies && depths[..outputs].iter().sum::<usize>() <= 200 {
        Refinement::new(&data, &candidate, Goal::Start).solve(&mut candidate, 8, 1e-4)?;
    }

    let mut state = model.mean_state();
    let past = columns()
        .zip(&depths)
        .flat_map(|(column, &depth)| (1..=depth).map(move |lag| (column, lag)));
    for (value, (column, lag)) in state.iter_mut().zip(past) {
        *value = series.table[(lead - lag) * width + place(column, outputs)];
    }
    state
        .iter_mut()
        .zip(candidate.initial.iter().flatten())
        .for_each(|(value, fitted)| *value = fitted.2);
    let (mut u, mut y) = (vec![0.0; inputs], vec![0.0; outputs]);
    for row in lead..series.rows {
        let standard = series.table[row * width + outputs..].iter().zip(scaling.inputs());
        u.iter_mut().zip(standard).for_each(|(u, (&standard, scale))| *u = scale.restore(standard));
        warmup.read_inputs(row, &mut u);
        model.step_unchecked(&mut state, &u, &mut y);
        warmup.read_outputs(row, &mut y);
        model.observe_unchecked(&mut state, &y);
    }
    Ok(state)
}
