//! Records in the layout that every family trains on.

use std::ops::Range;

use crate::{Record, Scale, Scaling};

/// Every standardised value is held within this, so that an unstable model stays finite.
pub const FAR: f64 = 1e9;

/// An input that a model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Feed {
    /// The input, from 0.
    pub input: usize,
    /// The samples by which it is delayed before the model sees it.
    pub delay: usize,
}

/// Standardised runs, one after the other and row after row. Each starts from a state of its own.
#[derive(Clone, Debug)]
pub struct Data {
    /// The values of u in a row.
    pub inputs: usize,
    /// The values of y in a row.
    pub outputs: usize,
    /// The rows of each run.
    pub runs: Vec<Range<usize>>,
    /// The outputs, with NaN where one is missing.
    pub y: Vec<f64>,
    /// Whether each value of `y` is measured and not left out.
    pub counts: Vec<bool>,
    u: Vec<f64>,
    filled: Vec<f64>,
}

/// Some consecutive rows of [`Data`].
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The number of rows.
    pub rows: usize,
    /// The values of u in a row.
    pub inputs: usize,
    /// The values of y in a row.
    pub outputs: usize,
    /// The inputs, row after row.
    pub u: &'a [f64],
    /// The outputs, with NaN where one is missing.
    pub y: &'a [f64],
    /// The same, with the gaps interpolated.
    pub filled: &'a [f64],
}

impl Data {
    /// Makes a run of each segment. A missing input holds its last value.
    pub fn new(segments: &[Record], scaling: &Scaling) -> Self {
        let (inputs, outputs) = (scaling.inputs().len(), scaling.outputs().len());
        let (mut runs, mut u, mut y, mut filled) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for segment in segments {
            let first = y.len() / outputs;
            runs.push(first..first + segment.rows());
            let measured = by_rows(segment.outputs(), scaling.outputs(), segment.rows());
            let held = by_rows(segment.inputs(), scaling.inputs(), segment.rows());
            u.extend(fill_gaps(held, inputs, false));
            y.extend_from_slice(&measured);
            filled.extend(fill_gaps(measured, outputs, true));
        }
        let counts = y.iter().map(|y| !y.is_nan()).collect();
        Self { inputs, outputs, runs, y, counts, u, filled }
    }

    /// The rows of all runs.
    pub fn rows(&self) -> usize {
        self.y.len() / self.outputs
    }

    /// The number of outputs that count.
    pub fn values(&self) -> usize {
        self.counts.iter().filter(|&&counts| counts).count()
    }

    /// A view of `rows`.
    pub fn run(&self, rows: &Range<usize>) -> Run<'_> {
        let (y, filled) = (&self.y[self.cells(rows)], &self.filled[self.cells(rows)]);
        Run {
            rows: rows.len(),
            inputs: self.inputs,
            outputs: self.outputs,
            u: self.u(rows),
            y,
            filled,
        }
    }

    /// The inputs of `rows`.
    pub fn u(&self, rows: &Range<usize>) -> &[f64] {
        &self.u[rows.start * self.inputs..rows.end * self.inputs]
    }

    /// Where the outputs of `rows` lie in `y`, and in anything else that is laid out like it.
    pub fn cells(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.outputs..rows.end * self.outputs
    }

    /// The same runs with `feeds` as their inputs, which are taken to have been steady before each run.
    pub fn fed(&self, feeds: &[Feed]) -> Self {
        let mut u = Vec::with_capacity(self.rows() * feeds.len());
        for run in &self.runs {
            for row in 0..run.len() {
                u.extend(feeds.iter().map(|feed| {
                    self.u[(run.start + row.saturating_sub(feed.delay)) * self.inputs + feed.input]
                }));
            }
        }
        Self { inputs: feeds.len(), u, ..self.clone() }
    }

    /// The same runs with other `outputs` in a row. `y` has NaN for those that are missing.
    pub fn with_outputs(&self, y: Vec<f64>, outputs: usize) -> Self {
        let of_run = |run: &Range<usize>| {
            fill_gaps(y[run.start * outputs..run.end * outputs].to_vec(), outputs, true)
        };
        Self {
            inputs: self.inputs,
            outputs,
            runs: self.runs.clone(),
            counts: y.iter().map(|y| !y.is_nan()).collect(),
            u: self.u.clone(),
            filled: self.runs.iter().flat_map(of_run).collect(),
            y,
        }
    }

    /// The same runs with one output alone.
    pub fn output(&self, output: usize) -> Self {
        self.with_outputs(self.y[output..].iter().step_by(self.outputs).copied().collect(), 1)
    }

    /// The same runs, without the outputs of their first `rows`.
    pub fn ignoring_first(mut self, rows: usize) -> Self {
        for cells in self.heads(rows).collect::<Vec<_>>() {
            self.y[cells.clone()].fill(f64::NAN);
            self.counts[cells].fill(false);
        }
        self
    }

    /// The cells of each run's first `rows`.
    pub fn heads(&self, rows: usize) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().map(move |run| self.cells(&(run.start..run.end.min(run.start + rows))))
    }

    /// The same runs, with every input `gain` times as far from its mean.
    pub fn amplified(&self, gain: f64) -> Self {
        Self { u: self.u.iter().map(|u| gain * u).collect(), ..self.clone() }
    }

    /// The same runs, with each input less its `origin`.
    pub fn relative_to(&self, origin: &[f64]) -> Self {
        Self {
            u: self.u.iter().zip(origin.iter().cycle()).map(|(u, origin)| u - origin).collect(),
            ..self.clone()
        }
    }

    /// A run for each of `ranges`.
    pub fn gather(&self, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let (runs, y, counts, u, filled) = Default::default();
        let mut data = Self { runs, y, counts, u, filled, ..*self };
        for rows in ranges {
            data.runs.push(data.rows()..data.rows() + rows.len());
            data.u.extend_from_slice(self.u(&rows));
            data.y.extend_from_slice(&self.y[self.cells(&rows)]);
            data.filled.extend_from_slice(&self.filled[self.cells(&rows)]);
            data.counts.extend_from_slice(&self.counts[self.cells(&rows)]);
        }
        data
    }

    /// Cuts the runs into pieces of at most `longest` rows, which threads can share. Each piece also gets the `lead`
    /// rows before it.
    pub fn split(&self, longest: usize, lead: usize) -> Self {
        self.gather(self.runs.iter().filter(|run| run.len() > lead).flat_map(|run| {
            let parts = (run.len() - lead).div_ceil(longest).next_power_of_two();
            divide(run.start + lead..run.end, parts).map(move |rows| rows.start - lead..rows.end)
        }))
    }
}

fn by_rows(columns: &[Vec<f64>], scales: &[Scale], rows: usize) -> Vec<f64> {
    let row = |row: usize| {
        let cells = columns.iter().zip(scales);
        cells.map(move |(column, scale)| scale.standardise(column[row]).clamp(-FAR, FAR))
    };
    (0..rows).flat_map(row).collect()
}

/// Replaces each NaN in a table by the value before it, or by a line between its neighbours.
fn fill_gaps(mut table: Vec<f64>, width: usize, interpolates: bool) -> Vec<f64> {
    for column in 0..width {
        let (rows, mut last) = (table.len() / width, None);
        for row in 0..=rows {
            let value = table.get(row * width + column).copied();
            if value.is_some_and(f64::is_nan) {
                continue;
            }
            let (from, before) = last.unwrap_or((0, value.unwrap_or(0.0)));
            let rise = value.filter(|_| interpolates).map_or(0.0, |value| value - before);
            for between in from..row {
                let part = (between + 1 - from) as f64 / (row + 1 - from) as f64;
                table[between * width + column] = before + part * rise;
            }
            last = value.map(|value| (row + 1, value));
        }
    }
    table
}

/// Cuts `rows` into `parts` ranges of nearly equal length.
pub fn divide(rows: Range<usize>, parts: usize) -> impl Iterator<Item = Range<usize>> {
    let edge = move |part: usize| rows.start + rows.len() * part / parts;
    (0..parts).map(move |part| edge(part)..edge(part + 1))
}

/// Clamps, and turns NaN into `low`.
#[inline(always)]
pub fn hold(value: f64, low: f64, high: f64) -> f64 {
    let above = if value > low { value } else { low };
    if above < high { above } else { high }
}
