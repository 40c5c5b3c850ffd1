//! Running a model over a record: free run and K-step prediction.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::model::first_input;
use crate::{Error, Model, Record};

/// The most steps that a K-step prediction may take: rows times K.
pub const MAX_PREDICTION_STEPS: usize = 2_000_000_000;

/// How far ahead of the last measured output a model predicts. It parses from `free` or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Horizon {
    /// Simulation: outputs are read only during the warm-up.
    #[default]
    Free,
    /// Row k is predicted from the outputs up to row k − K, or up to the end of the warm-up if that is later.
    Steps(NonZeroUsize),
}

impl FromStr for Horizon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("free") {
            return Ok(Self::Free);
        }
        text.parse()
            .map(Self::Steps)
            .map_err(|_| Error::setting("the horizon", "`free` or a whole number from 1", text))
    }
}

impl fmt::Display for Horizon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Free => f.write_str("free"),
            Self::Steps(steps) => steps.fmt(f),
        }
    }
}

/// Predicts each output of `record`: one column per output, one value per row.
///
/// The first `warmup` rows set the state, and their predictions are NaN. If they hold no measured output, the model
/// starts at rest instead and predicts every row. A missing input is held at its last value, and its row is NaN.
/// Every other prediction is finite.
pub fn predict(
    model: &(impl Model + ?Sized),
    record: &Record,
    horizon: Horizon,
    warmup: usize,
) -> Result<Vec<Vec<f64>>, Error> {
    model.scaling().check_shape(record)?;
    let rows = record.rows();
    let head = record.slice(0..warmup);
    let mut u = first_input(model.scaling(), record);
    let measured = head.outputs().iter().flatten().any(|value| !value.is_nan());
    let (start, mut state) =
        if measured { (head.rows(), model.state_after(&head)?) } else { (0, model.rest(&u)?) };
    for row in 0..start {
        record.read_inputs(row, &mut u);
    }
    let steps = match horizon {
        Horizon::Free => rows - start,
        Horizon::Steps(steps) => steps.get().min(rows - start),
    };
    let origins = start..=rows - steps;
    Error::check_limit(
        "prediction steps (rows times horizon)",
        MAX_PREDICTION_STEPS,
        steps.saturating_mul(rows - start - steps),
    )?;

    let mut predictions = vec![vec![f64::NAN; rows]; record.outputs().len()];
    let mut y = vec![0.0; record.outputs().len()];
    let (mut ahead, mut held) = (state.clone(), u.clone());
    for origin in origins {
        ahead.copy_from_slice(&state);
        held.copy_from_slice(&u);
        for row in origin..origin + steps {
            let complete = record.read_inputs(row, &mut held);
            model.step_unchecked(&mut ahead, &held, &mut y);
            if complete && (origin == start || row + 1 == origin + steps) {
                predictions.iter_mut().zip(&y).for_each(|(column, &value)| column[row] = value);
            }
        }
        if origin + steps < rows {
            record.read_inputs(origin, &mut u);
            model.step_unchecked(&mut state, &u, &mut y);
            record.read_outputs(origin, &mut y);
            model.observe_unchecked(&mut state, &y);
        }
    }
    Ok(predictions)
}
