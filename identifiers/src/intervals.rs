//! Prediction intervals for a model of any family, from the quantiles of its own errors.

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use crate::selection::{excerpt, typical_length};
use crate::{AnyModel, Error, Horizon, Model, Record, Scale, predict};

/// The levels of the intervals, in percent.
const LEVELS: [u8; 5] = [50, 80, 90, 95, 99];
/// The same, in standard deviations of a normal distribution.
const QUANTILES: [f64; 5] = [0.674_490, 1.281_552, 1.644_854, 1.959_964, 2.575_829];
/// A table reaches this many powers of 4, if a disturbance drifts for that long.
const MOST_KNOTS: usize = 10;
/// The rows on which errors are measured.
const ROWS: usize = 15_000;
/// The plausible models whose predictions are compared, and the steps that all of them may take.
const COMPARED: usize = 24;
const COMPARED_STEPS: usize = 20_000_000;
/// The horizons at which errors are measured. The last stands for a free run.
const KNOTS: [usize; 6] = [1, 4, 16, 64, 256, 1024];

/// The share of measurements that an interval should hold: 50, 80, 90, 95 or 99 percent. The default is 95.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(usize);

impl Level {
    /// The level in percent.
    pub fn percent(self) -> u8 {
        LEVELS[self.0]
    }
}

impl Default for Level {
    fn default() -> Self {
        Self(3)
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let percent = text.trim_end_matches('%').parse().ok();
        let index = LEVELS.iter().position(|&level| Some(level) == percent);
        index
            .map(Self)
            .ok_or_else(|| Error::setting("the level", "50, 80, 90, 95 or 99 percent", text))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent())
    }
}

/// For each level, the half-width at the horizons 1, 4, 16, ….
type Table = [Vec<f64>; LEVELS.len()];

/// How far measurements fall from a model's predictions, by output, level and horizon.
///
/// A width has two parts. One is a quantile of the model's errors in training, or of the forecast of its disturbance if
/// that is wider. The other is how far the [`plausible`](Self::plausible) models disagree on the very inputs in hand.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(from = "Stored"))]
pub struct Intervals {
    tables: Vec<Table>,
    plausible: Vec<AnyModel>,
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Stored {
    Version1(Vec<Table>),
    Version2 { tables: Vec<Table>, plausible: Vec<AnyModel> },
}

#[cfg(feature = "serde")]
impl From<Stored> for Intervals {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Version1(tables) => Self { tables, plausible: Vec::new() },
            Stored::Version2 { tables, plausible } => Self { tables, plausible },
        }
    }
}

impl Intervals {
    /// Measures `model` on `segments` that it was trained on.
    pub(crate) fn calibrate(
        model: &AnyModel,
        plausible: Vec<AnyModel>,
        segments: &[Record],
    ) -> Result<Self, Error> {
        let segments = excerpt(segments, model.scaling(), ROWS.max(16 * model.warmup()));
        let (scales, warmup) =
            (model.scaling().outputs(), model.warmup().min(typical_length(&segments) / 2));
        let mut errors = vec![[const { Vec::new() }; KNOTS.len()]; scales.len()];
        for segment in segments.iter().filter(|segment| segment.rows() > warmup) {
            collect_errors(model, segment, warmup, &mut errors)?;
        }
        let table = |(output, errors): (usize, &mut [Vec<f64>; KNOTS.len()])| {
            errors.iter_mut().for_each(|errors| errors.sort_unstable_by(f64::total_cmp));
            let forecast = forecast(model, &plausible, output);
            std::array::from_fn(|level| {
                let quantile = |errors: &Vec<f64>| {
                    errors.get(errors.len() * usize::from(LEVELS[level]) / 100).copied()
                };
                let free = quantile(&errors[KNOTS.len() - 1])
                    .unwrap_or(QUANTILES[level] * scales[output].deviation);
                let width = |(knot, deviation): (usize, &f64)| {
                    errors
                        .get(knot)
                        .and_then(quantile)
                        .unwrap_or(free)
                        .max(QUANTILES[level] * deviation)
                };
                forecast.iter().enumerate().map(width).collect()
            })
        };
        let tables = errors.iter_mut().enumerate().map(table).collect();
        Ok(Self { tables, plausible })
    }

    /// Equally likely models that the data allow, in random order, from the chosen structure and from its rivals. The
    /// spread of any figure over them is its uncertainty. A model from a version 1 file has none.
    pub fn plausible(&self) -> &[AnyModel] {
        &self.plausible
    }

    /// Whether these can belong to `model`.
    pub fn fits(&self, model: &dyn Model) -> bool {
        let is_sound = |widths: &Vec<f64>| {
            !widths.is_empty() && widths.iter().all(|width| (0.0..f64::INFINITY).contains(width))
        };
        let shape =
            |model: &dyn Model| (model.scaling().inputs().len(), model.scaling().outputs().len());
        self.tables.len() == shape(model).1
            && self.tables.as_flattened().iter().all(is_sound)
            && self.plausible.iter().all(|other| shape(other) == shape(model))
    }

    /// The half-width of the interval around each value that [`predict`] gives for the same arguments.
    ///
    /// It depends on how many rows have passed since the last output that the prediction could use.
    pub fn half_widths(
        &self,
        record: &Record,
        horizon: Horizon,
        warmup: usize,
        level: Level,
    ) -> Result<Vec<Vec<f64>>, Error> {
        Error::check_count("output columns", self.tables.len(), record.outputs().len())?;
        let lead = match horizon {
            Horizon::Free => usize::MAX,
            Horizon::Steps(steps) => steps.get(),
        };
        let column = |(table, measured): (&Table, &Vec<f64>)| {
            let mut last = measured.iter().take(warmup).rposition(|y| !y.is_nan());
            let width = |row: usize| {
                last = last.max(row.checked_sub(lead).filter(|&known| !measured[known].is_nan()));
                interpolate(
                    &table[level.0],
                    last.map_or(usize::MAX, |last| row.saturating_sub(last)),
                )
            };
            (0..measured.len()).map(width).collect()
        };
        let mut widths: Vec<Vec<f64>> =
            self.tables.iter().zip(record.outputs()).map(column).collect();
        let steps = record.rows().saturating_mul(if horizon == Horizon::Free {
            1
        } else {
            lead.min(record.rows())
        });
        let count = (COMPARED_STEPS / steps.max(1)).clamp(4, COMPARED).min(self.plausible.len());
        let predictions =
            self.plausible[..count].par_iter().map(|model| predict(model, record, horizon, warmup));
        let predictions = predictions.collect::<Result<Vec<_>, _>>()?;
        for (output, widths) in widths.iter_mut().enumerate().filter(|_| count > 1) {
            for (row, width) in widths.iter_mut().enumerate() {
                let spread = Scale::of(predictions.iter().map(|columns| columns[output][row]))
                    .filter(|scale| !scale.is_constant());
                *width =
                    width.hypot(QUANTILES[level.0] * spread.map_or(0.0, |scale| scale.deviation));
            }
        }
        Ok(widths)
    }
}

/// The deviation of an output's disturbance at the horizons 1, 4, 16, ….
///
/// A record seldom shows how long a drift goes on, so the plausible models' disturbances count too, where they are wider.
fn forecast(model: &AnyModel, plausible: &[AnyModel], output: usize) -> Vec<f64> {
    let variances = |model: &AnyModel| {
        let horizons = (0..MOST_KNOTS).map(|knot| 1 << (2 * knot));
        Some(model.disturbances().get(output)?.forecast_variances(horizons).collect::<Vec<_>>())
    };
    let others: Vec<_> = plausible.iter().take(COMPARED).filter_map(variances).collect();
    let deviation = |(knot, own): (usize, f64)| {
        let mean = others.iter().map(|other| other[knot]).sum::<f64>() / others.len().max(1) as f64;
        own.max(mean).sqrt() * model.scaling().outputs()[output].deviation
    };
    variances(model)
        .unwrap_or(vec![0.0; MOST_KNOTS])
        .into_iter()
        .enumerate()
        .map(deviation)
        .collect()
}

fn interpolate(widths: &[f64], ahead: usize) -> f64 {
    let knot = |index: usize| 4_usize.saturating_pow(index as u32);
    match (0..widths.len()).position(|index| knot(index) >= ahead) {
        Some(0) => widths[0],
        Some(next) => {
            let along = libm::log(ahead as f64 / knot(next - 1) as f64) / libm::log(4.0);
            widths[next - 1] + along * (widths[next] - widths[next - 1])
        }
        None => widths[widths.len() - 1],
    }
}

/// Adds the size of each error, by output and knot.
///
/// A forecast of K rows starts every K/4 rows, and its last quarter counts. So each knot sees each row once.
fn collect_errors(
    model: &dyn Model,
    segment: &Record,
    warmup: usize,
    errors: &mut [[Vec<f64>; KNOTS.len()]],
) -> Result<(), Error> {
    let mut note = |knot: usize, row: usize, predicted: &mut dyn Iterator<Item = f64>| {
        for ((errors, measured), predicted) in
            errors.iter_mut().zip(segment.outputs()).zip(predicted)
        {
            errors[knot]
                .extend(Some((measured[row] - predicted).abs()).filter(|error| !error.is_nan()));
        }
    };
    let free = predict(model, segment, Horizon::Free, warmup)?;
    (warmup..segment.rows())
        .for_each(|row| note(KNOTS.len() - 1, row, &mut free.iter().map(|column| column[row])));

    let mut state = model.state_after(&segment.slice(0..warmup))?;
    let (mut ahead, mut u, mut y) =
        (state.clone(), model.scaling().mean_input(), vec![0.0; free.len()]);
    for origin in warmup..segment.rows() {
        let due = KNOTS[..KNOTS.len() - 1]
            .iter()
            .take_while(|&&knot| origin % knot.div_ceil(4) == 0)
            .count();
        ahead.copy_from_slice(&state);
        for (steps, row) in (1..=KNOTS[due - 1]).zip(origin..segment.rows()) {
            segment.read_inputs(row, &mut u);
            model.step_unchecked(&mut ahead, &u, &mut y);
            if let Some(knot) = KNOTS.iter().position(|&knot| steps <= knot && 4 * steps > 3 * knot)
            {
                note(knot, row, &mut y.iter().copied());
            }
        }
        segment.read_inputs(origin, &mut u);
        model.step_unchecked(&mut state, &u, &mut y);
        segment.read_outputs(origin, &mut y);
        model.observe_unchecked(&mut state, &y);
    }
    Ok(())
}
