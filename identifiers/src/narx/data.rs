//! Standardised segments in the layout that training reads, and one-step regressions on them.

use dynid_estimators::batch::Gram;

use super::plan::{FAR, Frame, Plan, hold};
use super::{Equation, Factor, Term};
use crate::fit::divide;
use crate::{Column, Error, Polynomials, Record, Scaling};

/// A term without its weight.
pub(crate) type Product = Vec<Factor>;

/// The linear term `column`\[k − `lag`\].
pub(crate) fn past(column: Column, lag: usize) -> Product {
    vec![Factor { column, lag, degree: 1 }]
}

/// One standardised segment.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub rows: usize,
    /// Row after row of outputs, then inputs. Missing outputs are interpolated, and missing inputs held.
    pub table: Vec<f64>,
    /// Row after row of outputs, with NaN where one is missing.
    pub measured: Vec<f64>,
}

impl Series {
    /// Puts `padding` unmeasured copies of the first row before the record.
    pub fn new(record: &Record, scaling: &Scaling, padding: usize) -> Self {
        let (rows, outputs) = (padding + record.rows(), record.outputs().len());
        let width = outputs + record.inputs().len();
        let (mut table, mut measured) = (vec![0.0; rows * width], vec![f64::NAN; rows * outputs]);
        for (column, values) in record.columns() {
            let (place, scale) = (place(column, outputs), &scaling[column]);
            let mut last: Option<(usize, f64)> = None;
            for (row, value) in (padding..).zip(values).filter(|(_, value)| !value.is_nan()) {
                let value = hold(scale.standardise(*value), -FAR, FAR);
                let (from, start) = last.map_or((0, value), |(row, value)| (row + 1, value));
                for between in from..row {
                    let part = if place < outputs {
                        (between + 1 - from) as f64 / (row + 1 - from) as f64
                    } else {
                        0.0
                    };
                    table[between * width + place] = start + part * (value - start);
                }
                table[row * width + place] = value;
                if place < outputs {
                    measured[row * outputs + place] = value;
                }
                last = Some((row, value));
            }
            if let Some((row, value)) = last {
                (row..rows).for_each(|after| table[after * width + place] = value);
            }
        }
        Self { rows, table, measured }
    }
}

/// A column's place in a row of [`Series::table`].
pub(super) fn place(column: Column, outputs: usize) -> usize {
    match column {
        Column::Output(output) => output,
        Column::Input(input) => outputs + input,
    }
}

/// A series and a row of it.
pub(crate) type Row = (u32, u32);

/// Segments to train on. The first `lead` rows of each only supply lags, so that all models are judged on the same rows.
#[derive(Clone, Debug)]
pub(crate) struct Data<'a> {
    pub(super) scaling: &'a Scaling,
    /// The longest first.
    pub(super) series: Vec<Series>,
    pub(super) lead: usize,
}

impl<'a> Data<'a> {
    pub fn new(segments: &[Record], scaling: &'a Scaling, lead: usize) -> Self {
        let long_enough = segments.iter().filter(|segment| segment.rows() > lead);
        let mut series: Vec<_> =
            long_enough.map(|segment| Series::new(segment, scaling, 0)).collect();
        series.sort_by_key(|series| std::cmp::Reverse(series.rows));
        Self { scaling, series, lead }
    }

    /// Cuts very long series into a few pieces, each with its own initial values, so that threads can share them.
    pub(super) fn shared_out(mut self) -> Self {
        let (width, outputs, lead) = (self.width(), self.outputs(), self.lead);
        let longest = (self.rows() / 8).max(16_000);
        let pieces = |series: Series| {
            divide(lead..series.rows, (series.rows - lead).div_ceil(longest).next_power_of_two())
                .map(move |rows| Series {
                    rows: lead + rows.len(),
                    table: series.table[(rows.start - lead) * width..rows.end * width].to_vec(),
                    measured: series.measured[(rows.start - lead) * outputs..rows.end * outputs]
                        .to_vec(),
                })
        };
        self.series = self.series.into_iter().flat_map(pieces).collect();
        self
    }

    /// Whether an output often sits exactly at the lowest and at the highest end of its range.
    pub(super) fn rests_at_ends(&self, output: usize) -> [bool; 2] {
        let scale = &self.scaling.outputs()[output];
        let values = self
            .series
            .iter()
            .flat_map(|series| series.measured.iter().skip(output).step_by(self.outputs()));
        [scale.min, scale.max].map(|end| {
            values.clone().filter(|&&y| y == scale.standardise(end)).count()
                >= (self.rows() / 200).max(5)
        })
    }

    /// The rows that are predicted.
    pub(super) fn rows(&self) -> usize {
        self.series.iter().map(|series| series.rows - self.lead).sum()
    }

    pub(super) fn outputs(&self) -> usize {
        self.scaling.outputs().len()
    }

    pub(super) fn width(&self) -> usize {
        self.outputs() + self.scaling.inputs().len()
    }

    /// Where each variable of a plan lies in a table, from the start of the present row.
    pub(super) fn offsets(&self, plan: &Plan) -> Vec<isize> {
        let offset = |column, lag: usize| {
            place(column, self.outputs()) as isize - (lag * self.width()) as isize
        };
        plan.variables.iter().map(|variable| offset(variable.column, variable.lag)).collect()
    }

    /// The rows after the lead whose outputs are all measured, and those of the `depth` rows before.
    pub fn complete_rows(&self, depth: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        for (index, series) in (0..).zip(&self.series) {
            let mut run = 0;
            for (row, outputs) in series.measured.chunks_exact(self.outputs()).enumerate() {
                run = if outputs.iter().any(|y| y.is_nan()) { 0 } else { run + 1 };
                if run > depth && row >= self.lead {
                    rows.push((index, row as u32));
                }
            }
        }
        rows
    }

    /// The rows for a one-step fit: the complete ones, or if that loses too many, all that have a measurement.
    pub(super) fn regression_rows(&self, depth: usize) -> Vec<Row> {
        let complete = self.complete_rows(depth);
        let mut measured = Vec::new();
        for (index, series) in (0..).zip(&self.series) {
            let rows = (0..).zip(series.measured.chunks_exact(self.outputs())).skip(self.lead);
            measured.extend(
                rows.filter(|(_, outputs)| outputs.iter().any(|y| !y.is_nan()))
                    .map(|(row, _)| (index, row)),
            );
        }
        if 3 * complete.len() >= measured.len() { complete } else { measured }
    }

    /// The Gram matrix of `products` of the measured values, in powers. Their lags must not pass the lead.
    pub fn gram(&self, products: &[Product], rows: &[Row]) -> Result<Gram, Error> {
        self.gram_in(
            Frame { scaling: self.scaling, basis: Polynomials::Volterra, margin: 0.0 },
            products,
            rows,
        )
    }

    pub(super) fn gram_in(
        &self,
        frame: Frame<'_>,
        products: &[Product],
        rows: &[Row],
    ) -> Result<Gram, Error> {
        let terms =
            products.iter().map(|factors| Term { weight: 0.0, factors: factors.clone() }).collect();
        let plan = Plan::new(frame, &[Equation::new(terms)]);
        let offsets = self.offsets(&plan);
        Ok(Gram::from_rows(products.len(), rows.len(), |range, block| {
            let mut slots = vec![0.0; plan.slots];
            for (&(series, row), out) in
                rows[range].iter().zip(block.chunks_exact_mut(products.len()))
            {
                let (table, here) =
                    (&self.series[series as usize].table, row as usize * self.width());
                plan.load(&mut slots, |variable| {
                    table[here.wrapping_add_signed(offsets[variable])]
                });
                out.iter_mut()
                    .zip(plan.terms(0..products.len(), &slots))
                    .for_each(|(out, value)| *out = value);
            }
        })?)
    }

    /// Each output at lag 0, to follow the regressors in a Gram matrix.
    pub(super) fn targets(&self) -> impl Iterator<Item = Product> {
        (0..self.outputs()).map(|output| past(Column::Output(output), 0))
    }
}
