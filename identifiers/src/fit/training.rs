//! Records made ready for any family to fit.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::{FitOptions, Spike, feedback, rest, spikes};
use crate::{Column, Error, Horizon, Model, Record, Scaling, predict};

/// The fewest usable rows that a fit accepts.
pub const MIN_ROWS: usize = 20;

/// An output is sparse if it has more than this many rows to a value.
pub(crate) const SPARSE: usize = 4;

/// Shorter runs of rows say too little about dynamics to be used.
const MIN_SEGMENT: usize = 4;

/// The data of a fit, in the user's units.
#[derive(Debug)]
pub(crate) struct Training {
    pub scaling: Scaling,
    /// Runs of rows with no missing input. Spikes are NaN.
    pub segments: Vec<Record>,
    /// The rows with at least one output.
    pub rows: usize,
    pub spikes: Vec<Spike>,
    /// The inputs that past outputs drive.
    pub feedback_inputs: Vec<usize>,
}

impl Training {
    /// Checks the records, and masks whatever looks like a spike.
    pub fn new(records: &[Record], options: &FitOptions) -> Result<Self, Error> {
        let rows = records.iter().map(Record::rows).sum();
        if !records.is_empty() && rows < MIN_ROWS {
            return Err(Error::TooFewRows { needed: MIN_ROWS, got: rows });
        }
        let spikes = spikes::find(records, &Scaling::of(records)?);
        Self::without(spikes, records, options)
    }

    /// The same data without masking the spikes that `model` foresaw, or `None` if it foresaw none.
    pub fn acquit(
        &self,
        model: &dyn Model,
        records: &[Record],
        options: &FitOptions,
    ) -> Result<Option<Self>, Error> {
        let mut spikes = Vec::new();
        for group in self.spikes.chunk_by(|a, b| a.record == b.record) {
            let record = mask(&records[group[0].record], group)?;
            let predicted =
                predict(model, &record, Horizon::Steps(NonZeroUsize::MIN), model.warmup())?;
            let foreseen = |spike: &Spike| {
                let (guess, around) = (
                    predicted[spike.output][spike.row],
                    spikes::around(&record.outputs()[spike.output], spike.row),
                );
                (spike.value - guess).abs() < 0.5 * (spike.value - around).abs()
            };
            spikes.extend(group.iter().filter(|spike| !foreseen(spike)));
        }
        (spikes.len() < self.spikes.len())
            .then(|| Self::without(spikes, records, options))
            .transpose()
    }

    /// The horizon at which models of these data are compared. A free run says nothing about a time series, which
    /// has nothing to drive it, and rewards the inverse of the controller in a closed loop.
    pub fn horizon(&self) -> Horizon {
        let driven = self.scaling.inputs().iter().any(|scale| !scale.is_constant());
        if driven && self.feedback_inputs.is_empty() {
            Horizon::Free
        } else {
            Horizon::Steps(NonZeroUsize::MIN)
        }
    }

    /// Whether few rows have any output.
    pub fn is_sparse(&self) -> bool {
        SPARSE * self.rows < self.segments.iter().map(Record::rows).sum()
    }

    fn without(
        spikes: Vec<Spike>,
        records: &[Record],
        options: &FitOptions,
    ) -> Result<Self, Error> {
        let mut segments = Vec::new();
        for (index, record) in records.iter().enumerate() {
            let own = spikes.partition_point(|spike| spike.record < index)
                ..spikes.partition_point(|spike| spike.record <= index);
            segments.extend(split(mask(record, &spikes[own])?)?);
        }
        let measured = |segment: &Record| measured_rows(segment, 0..segment.rows());
        segments.retain(|segment| segment.rows() >= MIN_SEGMENT && measured(segment) > 0);
        let rows = segments.iter().map(measured).sum();
        if rows < MIN_ROWS {
            return Err(Error::TooFewRows { needed: MIN_ROWS, got: rows });
        }
        let scaling = Scaling::of(&segments)?;
        for column in (0..scaling.outputs().len()).map(Column::Output) {
            let got = segments
                .iter()
                .flat_map(|segment| segment.column(column))
                .filter(|y| !y.is_nan())
                .count();
            if got < MIN_ROWS {
                return Err(Error::TooFewValues { column, needed: MIN_ROWS, got });
            }
        }
        let feedback_inputs = feedback::find(&segments, &scaling, options.closed_loop)?;
        let segments = segments.into_iter().map(rest::lengthen).collect::<Result<_, _>>()?;
        Ok(Self { scaling, segments, rows, spikes, feedback_inputs })
    }
}

fn measured_rows(record: &Record, rows: Range<usize>) -> usize {
    rows.filter(|&row| record.outputs().iter().any(|output| !output[row].is_nan())).count()
}

fn mask(record: &Record, spikes: &[Spike]) -> Result<Record, Error> {
    let mut outputs = record.outputs().to_vec();
    spikes.iter().for_each(|spike| outputs[spike.output][spike.row] = f64::NAN);
    Record::new(record.inputs().to_vec(), outputs)
}

/// Cuts a record at its missing inputs. A seldom logged input, or a seldom measured output, would leave only crumbs,
/// so then each input holds its last value instead.
fn split(mut record: Record) -> Result<Vec<Record>, Error> {
    let stretches = record.stretches();
    if stretches.first().is_some_and(|rows| rows.len() == record.rows()) {
        return Ok(vec![record]);
    }
    let sizes: Vec<usize> =
        stretches.iter().map(|rows| measured_rows(&record, rows.clone())).collect();
    let rows_in = |shortest| sizes.iter().filter(|&&rows| rows >= shortest).sum::<usize>();
    if 2 * rows_in(MIN_ROWS) <= rows_in(1) {
        let mut inputs = record.inputs().to_vec();
        for input in &mut inputs {
            for row in 1..input.len() {
                if input[row].is_nan() {
                    input[row] = input[row - 1];
                }
            }
        }
        record = Record::new(inputs, record.outputs().to_vec())?;
    }
    Ok(record.stretches().into_iter().map(|rows| record.slice(rows)).collect())
}

/// The length of segment that the median row lies in.
pub(crate) fn typical_length(segments: &[Record]) -> usize {
    let mut lengths: Vec<usize> = segments.iter().map(Record::rows).collect();
    lengths.sort_unstable();
    let (half, mut rows) = (lengths.iter().sum::<usize>() / 2, 0);
    let reaches_half = |length: &usize| {
        rows += length;
        rows > half
    };
    lengths.into_iter().find(reaches_half).unwrap_or(0)
}
