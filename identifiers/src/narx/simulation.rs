//! Running a candidate over training data, with the derivatives of its errors.
//!
//! The derivative s of a simulated output with respect to any parameter follows the model's own recursion:
//! s\[k\] = ∂f/∂θ + Σₗ (∂f/∂ŷ\[k − l\])·s\[k − l\]. All parameters go through it side by side, a vector at a time.

use dynid_estimators::batch::Gram;
use pulp::{Arch, Simd, WithSimd};

use super::candidate::Candidate;
use super::data::{Data, Series};
use super::plan::{FAR, Plan, Slopes, hold};
use super::term::depth;
use crate::{Column, Error};

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// Rows of derivatives are added to the Gram matrix this many at a time.
const BATCH: usize = 128;
/// How much the interpolated value of a missing initial output counts, beside a measured one.
const GUESSED: f64 = 0.02;

/// The parameters of a simulation, borrowed from wherever they are kept.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub weights: &'a [f64],
    /// The observer's gains, output after output. None make a free run.
    pub gains: &'a [f64],
    /// The outputs before the first predicted row: output after output, newest first.
    pub initial: &'a [f64],
}

/// A candidate's structure, laid out for some data.
///
/// A row of derivatives holds those for the weights, the gains, the initial outputs and the extra terms, then padding,
/// and last the residual.
pub(super) struct Simulator<'a> {
    pub data: &'a Data<'a>,
    plan: Plan,
    offsets: Vec<isize>,
    slopes: Slopes,
    /// Terms that are not in the model, whose derivatives say what adding them would do.
    extra: Option<(Plan, Vec<isize>)>,
    /// The output and the lag, from 0, that each gain corrects.
    gains: Vec<(usize, usize)>,
    /// The output and the lag, from 1, of each initial value.
    pub initial: Vec<(usize, usize)>,
    /// What each output's errors are multiplied by.
    pub emphasis: Vec<f64>,
    /// What the errors of each output's initial values are multiplied by, besides.
    pub trust: Vec<f64>,
    /// For each output, the share of an error that is taken off the next. See [`Misfit::of_news`](super::misfit::Misfit::of_news).
    pub carry: Vec<f64>,
}

impl<'a> Simulator<'a> {
    /// With `observing`, measurements correct the run through the candidate's gains.
    pub fn new(data: &'a Data<'a>, candidate: &Candidate, observing: bool) -> Self {
        let (equations, outputs) = (&candidate.equations, 0..data.outputs());
        let plan = Plan::new(candidate.frame(data.scaling), equations);
        let gains = outputs
            .clone()
            .filter(|_| observing)
            .flat_map(|j| (0..equations[j].gains.len()).map(move |lag| (j, lag)));
        let initial = outputs
            .flat_map(|j| (1..=depth(equations, Column::Output(j))).map(move |lag| (j, lag)));
        Self {
            data,
            offsets: data.offsets(&plan),
            slopes: Slopes::new(&plan),
            extra: None,
            gains: gains.collect(),
            initial: initial.collect(),
            emphasis: vec![1.0; data.outputs()],
            trust: vec![1.0; data.outputs()],
            carry: vec![0.0; data.outputs()],
            plan,
        }
    }

    /// Adds the derivatives for extra terms. The last column then holds J·weights − residual, the target of the
    /// linearised problem, so that a regression on it can also take terms out.
    pub fn probe(&mut self, extra: Plan) {
        let offsets = self.data.offsets(&extra);
        self.extra = Some((extra, offsets));
    }

    pub fn weight_count(&self) -> usize {
        self.plan.term_count()
    }

    /// The column of the first initial value.
    pub fn first_initial(&self) -> usize {
        self.weight_count() + self.gains.len()
    }

    /// The column of the first extra term.
    pub fn first_extra(&self) -> usize {
        self.first_initial() + self.initial.len()
    }

    pub fn columns(&self) -> usize {
        (self.first_extra() + self.extra.as_ref().map_or(0, |(plan, _)| plan.term_count()) + 1)
            .next_multiple_of(LANES)
    }

    /// The initial values as measured or interpolated.
    pub fn measured_initial(&self, series: &Series) -> impl Iterator<Item = f64> {
        self.initial
            .iter()
            .map(|&(output, lag)| series.table[(self.data.lead - lag) * self.data.width() + output])
    }

    /// Runs over a series, and gives `residual` each output's index and error wherever it is measured. Returns the cost
    /// of the initial values.
    #[inline(always)]
    pub fn run(
        &self,
        series: &Series,
        values: Values<'_>,
        mut residual: impl FnMut(usize, f64),
    ) -> f64 {
        let (outputs, width) = (self.data.outputs(), self.data.width());
        let mut cost = 0.0;
        let mut table = self.start(series, values, |_, output, _, error| {
            cost += (self.emphasis[output] * error).powi(2)
        });
        let mut slots = vec![0.0; self.plan.slots];
        for row in self.data.lead..series.rows {
            let (here, measured) = (row * width, &series.measured[row * outputs..][..outputs]);
            self.plan.load(&mut slots, |variable| {
                table[here.wrapping_add_signed(self.offsets[variable])]
            });
            for (output, y) in measured.iter().enumerate() {
                table[here + output] = self.plan.output(output, values.weights, &slots);
                if !y.is_nan() {
                    residual(output, table[here + output] - y);
                }
            }
            self.observe(&mut table, row, measured, values.gains);
        }
        cost
    }

    /// Adds a series' rows of derivatives to `gram`.
    pub fn differentiate(
        &self,
        series: &Series,
        values: Values<'_>,
        gram: &mut Gram,
    ) -> Result<(), Error> {
        struct Job<'a>(&'a Simulator<'a>, &'a Series, Values<'a>, &'a mut Gram);
        impl WithSimd for Job<'_> {
            type Output = Result<(), Error>;

            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) -> Self::Output {
                self.0.differentiate_inline(self.1, self.2, self.3)
            }
        }
        Arch::new().dispatch(Job(self, series, values, gram))
    }

    #[inline(always)]
    fn differentiate_inline(
        &self,
        series: &Series,
        values: Values<'_>,
        gram: &mut Gram,
    ) -> Result<(), Error> {
        let (outputs, width, columns) = (self.data.outputs(), self.data.width(), self.columns());
        let blocks = columns / LANES;
        let kept =
            (self.initial.iter().map(|&(_, lag)| lag).max().unwrap_or(0) + 1).next_power_of_two();
        let place = |row: usize, output: usize| ((row & (kept - 1)) * outputs + output) * blocks;
        let mut recent = vec![[0.0; LANES]; kept * outputs * blocks];
        let mut batch = vec![
            [0.0; LANES];
            (BATCH.min(series.rows * outputs) + self.initial.len() + outputs)
                * blocks
        ];
        let mut filled = self.initial.len() * blocks;
        let mut table = self.start(series, values, |index, output, trust, error| {
            let (column, row) =
                (self.first_initial() + index, self.data.lead - self.initial[index].1);
            recent[place(row, output)..].as_flattened_mut()[column] = 1.0;
            let derivatives = batch[index * blocks..].as_flattened_mut();
            derivatives[column] = self.emphasis[output] * trust;
            derivatives[columns - 1] =
                self.emphasis[output] * if self.extra.is_some() { -error } else { error };
        });
        let (mut slots, mut slopes) = (vec![0.0; self.plan.slots], vec![0.0; self.plan.slots]);
        let mut extra_slots = vec![0.0; self.extra.as_ref().map_or(0, |(plan, _)| plan.slots)];
        let mut direct = vec![[0.0; LANES]; outputs * blocks];
        let mut before = direct.clone();
        let mut links = Vec::with_capacity(self.plan.variables.len());

        for row in self.data.lead..series.rows {
            let (here, measured) = (row * width, &series.measured[row * outputs..][..outputs]);
            self.plan.load(&mut slots, |variable| {
                table[here.wrapping_add_signed(self.offsets[variable])]
            });
            self.plan.load_slopes(&slots, &mut slopes);
            if let Some((plan, offsets)) = &self.extra {
                plan.load(&mut extra_slots, |variable| {
                    table[here.wrapping_add_signed(offsets[variable])]
                });
            }
            for (output, direct) in direct.chunks_exact_mut(blocks).enumerate() {
                let value = self.plan.output(output, values.weights, &slots);
                table[here + output] = value;
                self.plan.write_terms(output, &slots, direct.as_flattened_mut());
                if let Some((plan, _)) = &self.extra {
                    plan.write_terms(
                        output,
                        &extra_slots,
                        &mut direct.as_flattened_mut()[self.first_extra()..],
                    );
                    // J·weights obeys the same recursion, driven by the output itself.
                    direct[blocks - 1][LANES - 1] = value;
                }
                links.clear();
                self.slopes.each(output, values.weights, &slots, &slopes, |source, lag, slope| {
                    links.push((place(row - lag, source), slope))
                });
                let (low, high) = self.plan.limits[output];
                let new = place(row, output);
                for (block, &direct) in direct.iter().enumerate() {
                    let mut sum = direct;
                    for &(source, slope) in &links {
                        add_scaled(&mut sum, slope, recent[source + block]);
                    }
                    recent[new + block] = sum;
                }
                if value <= low || value >= high {
                    recent[new..new + blocks].fill([0.0; LANES]);
                }
                if !measured[output].is_nan() {
                    let (emphasis, error) = (self.emphasis[output], value - measured[output]);
                    for (out, &lanes) in
                        batch[filled..filled + blocks].iter_mut().zip(&recent[new..])
                    {
                        *out = [0.0; LANES];
                        add_scaled(out, emphasis, lanes);
                    }
                    filled += blocks;
                    batch[filled - 1][LANES - 1] +=
                        emphasis * if self.extra.is_some() { -error } else { error };
                    if self.carry[output] > 0.0 {
                        let row = &mut batch[filled - blocks..filled];
                        for (now, before) in row.iter_mut().zip(&mut before[output * blocks..]) {
                            let earlier = std::mem::replace(before, *now);
                            add_scaled(now, -self.carry[output], earlier);
                        }
                    }
                }
            }
            // The newest values are corrected last, since the corrections of the others need their derivatives.
            for (index, &(output, lag)) in
                self.gains.iter().enumerate().rev().filter(|(_, gain)| !measured[gain.0].is_nan())
            {
                let (new, corrected) = (place(row, output), place(row - lag, output));
                for block in 0..blocks {
                    let predicted = recent[new + block];
                    add_scaled(&mut recent[corrected + block], -values.gains[index], predicted);
                }
                recent[corrected..].as_flattened_mut()[self.weight_count() + index] +=
                    measured[output] - table[here + output];
            }
            self.observe(&mut table, row, measured, values.gains);
            if row % 32 == 0 {
                // The derivatives for initial values decay into subnormal numbers, which are slow.
                recent
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|value| *value = if value.abs() < 1e-30 { 0.0 } else { *value });
            }
            if filled >= BATCH * blocks {
                gram.add_rows(batch[..filled].as_flattened())?;
                filled = 0;
            }
        }
        Ok(gram.add_rows(batch[..filled].as_flattened())?)
    }

    /// A copy of the table with the initial values in place. Each is tied to its measurement: `tie` gets its index, its
    /// output, the trust in that measurement and the error times the trust.
    fn start(
        &self,
        series: &Series,
        values: Values<'_>,
        mut tie: impl FnMut(usize, usize, f64, f64),
    ) -> Vec<f64> {
        let mut table = series.table.clone();
        for (index, (&(output, lag), &value)) in self.initial.iter().zip(values.initial).enumerate()
        {
            let row = self.data.lead - lag;
            let trust = if series.measured[row * self.data.outputs() + output].is_nan() {
                GUESSED
            } else {
                self.trust[output]
            };
            let cell = &mut table[row * self.data.width() + output];
            tie(index, output, trust, trust * (value - *cell));
            *cell = value;
        }
        table
    }

    #[inline(always)]
    fn observe(&self, table: &mut [f64], row: usize, measured: &[f64], gains: &[f64]) {
        let width = self.data.width();
        for (&(output, lag), gain) in self.gains.iter().zip(gains).rev() {
            let innovation = measured[output] - table[row * width + output];
            if !innovation.is_nan() {
                let cell = &mut table[(row - lag) * width + output];
                *cell = hold(*cell + gain * innovation, -FAR, FAR);
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sum: &mut Lanes, factor: f64, lanes: Lanes) {
    for (sum, value) in sum.iter_mut().zip(lanes) {
        *sum += factor * value;
    }
}
