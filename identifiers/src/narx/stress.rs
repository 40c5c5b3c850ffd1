//! Whether a nonlinear model stays sensible on inputs that it has not met.
//!
//! A polynomial can fit every left-out block and still run away after some step that the record happens to lack. The
//! training inputs, played backwards and upside down, hold new moves of the same kind. There is no measurement for them,
//! but there is the linear model, which a sound model should stay about as close to as it does on the real inputs.

use super::Narx;
use crate::{Error, Horizon, Model, Record, Scaling, predict};

/// How many times further from the linear model a run may stray on the new inputs than on the real ones.
const FURTHER: f64 = 2.0;
/// What it may stray besides, in standard deviations of the output.
const SLACK: f64 = 0.5;

/// Some inputs, and the linear model's response to each.
pub(super) struct Stress {
    real: Vec<Trial>,
    new: Vec<Trial>,
}

struct Trial {
    record: Record,
    linear: Vec<Vec<f64>>,
}

impl Stress {
    pub fn new(segments: &[Record], linear: &Narx) -> Result<Self, Error> {
        let trials = |backwards: bool, upside_down: bool| {
            segments.iter().map(move |segment| {
                let record = rearranged(segment, linear.scaling(), backwards, upside_down)?;
                Ok(Trial { linear: predict(linear, &record, Horizon::Free, 0)?, record })
            })
        };
        Ok(Self {
            real: trials(false, false).collect::<Result<_, Error>>()?,
            new: trials(true, false)
                .chain(trials(false, true))
                .chain(trials(true, true))
                .collect::<Result<_, Error>>()?,
        })
    }

    /// Whether `model` stays about as close to the linear model on the new inputs as on the real ones.
    pub fn is_passed_by(&self, model: &Narx) -> Result<bool, Error> {
        Ok(model.is_linear()
            || furthest(&self.new, model)? <= FURTHER * furthest(&self.real, model)? + SLACK)
    }
}

/// The segment's inputs in another order or mirrored in their range, with no outputs.
fn rearranged(
    segment: &Record,
    scaling: &Scaling,
    backwards: bool,
    upside_down: bool,
) -> Result<Record, Error> {
    let mut inputs = segment.inputs().to_vec();
    for (input, scale) in inputs.iter_mut().zip(scaling.inputs()) {
        if backwards {
            input.reverse();
        }
        // Mirroring an input that mostly sits at one end of its range would make a different experiment.
        if upside_down && (scale.min + scale.max - 2.0 * scale.mean).abs() < scale.deviation {
            input.iter_mut().for_each(|value| *value = scale.min + (scale.max - *value));
        }
    }
    Record::new(inputs, vec![vec![f64::NAN; segment.rows()]; segment.outputs().len()])
}

fn furthest(trials: &[Trial], model: &Narx) -> Result<f64, Error> {
    let mut furthest = 0.0_f64;
    for Trial { record, linear } in trials {
        for ((run, linear), scale) in predict(model, record, Horizon::Free, 0)?
            .iter()
            .zip(linear)
            .zip(model.scaling().outputs())
        {
            // Beyond the measured range the linear model is the less credible of the two.
            let gaps = run.iter().zip(linear).map(|(y, linear)| {
                (y - linear).abs().min((y - linear.clamp(scale.min, scale.max)).abs())
            });
            furthest = gaps.fold(furthest, |furthest, gap| furthest.max(gap / scale.deviation));
        }
    }
    Ok(furthest)
}
