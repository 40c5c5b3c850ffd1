//! Fitting a candidate's numbers to the error of its runs, by Levenberg-Marquardt.

use dynid_estimators::batch::{Gram, LevenbergMarquardt, NormalEquations, Problem, Settings};
use rayon::prelude::*;

use super::Equation;
use super::candidate::Candidate;
use super::data::Data;
use super::misfit::Misfit;
use super::plan::{Plan, hold};
use super::simulation::{Simulator, Values};
use crate::fit::{SPARSE, divide};
use crate::{Error, MAX_OUTPUTS};

/// The most initial values that are fitted. The shortest series beyond that start from their measurements.
const MAX_INITIAL: usize = 160;
/// The usual effect of one nonlinear term on a run, in standard deviations of the output.
const EFFECT: f64 = 0.3;
/// The price of the square of a gain. It keeps small those that correct lags which hardly matter.
const GAIN_PRICE: f64 = 4.0;
/// Series are shared among threads only if the longest has this many rows.
const PARALLEL_ROWS: usize = 3000;

/// Which error is made small, and by changing what. Initial values are always fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// The free-run error, by the weights.
    FreeRun,
    /// The one-step error of the run that measurements correct, by the weights and the gains.
    OneStep,
    /// The same error, by the gains alone.
    Gains,
    /// The same error, by the initial values alone.
    Start,
}

/// A candidate as a least-squares problem.
///
/// Its parameters are the weights, the gains, and the initial values of each fitted series. Its Gram matrix has the
/// simulator's columns, then those initial values.
pub(super) struct Refinement<'a> {
    pub simulator: Simulator<'a>,
    parameters: Vec<f64>,
    /// The parameters before this one are held.
    first_free: usize,
    fitted_series: usize,
    /// The nonlinear terms.
    ridges: Vec<Ridge>,
    /// For each output, the ridge over the sum of squares of a term's derivatives.
    stiffness: Vec<f64>,
}

/// The price of the square of a nonlinear term's weight.
///
/// Nearly equal terms can fit a record by cancelling each other, and then fail on any other. So each term's own effect
/// on the run gets a prior of [`EFFECT`] standard deviations of the output.
struct Ridge {
    column: usize,
    output: usize,
    price: f64,
}

impl<'a> Refinement<'a> {
    pub fn new(data: &'a Data<'a>, candidate: &Candidate, goal: Goal) -> Self {
        let simulator = Simulator::new(data, candidate, goal != Goal::FreeRun);
        let mut parameters: Vec<f64> = candidate.terms().map(|term| term.weight).collect();
        if goal != Goal::FreeRun {
            parameters.extend(candidate.equations.iter().flat_map(|equation| &equation.gains));
        }
        let fitted_series = data.series.len().min((MAX_INITIAL / simulator.initial.len()).max(1));
        for (index, series) in data.series[..fitted_series].iter().enumerate() {
            let known = candidate.initial.get(index).map_or(&[][..], Vec::as_slice);
            let find = |key: &(usize, usize)| {
                known.iter().find(|known| (known.0, known.1) == *key).map(|known| known.2)
            };
            parameters.extend(
                simulator
                    .initial
                    .iter()
                    .zip(simulator.measured_initial(series))
                    .map(|(key, y)| find(key).unwrap_or(y)),
            );
        }
        let first_free = match goal {
            Goal::FreeRun | Goal::OneStep => 0,
            Goal::Gains => simulator.weight_count(),
            Goal::Start => simulator.first_initial(),
        };
        let ridges = if first_free == 0 { ridges(&candidate.equations, 0) } else { Vec::new() };
        Self {
            simulator,
            parameters,
            first_free,
            fitted_series,
            ridges,
            stiffness: vec![0.0; data.outputs()],
        }
    }

    /// Each output's errors.
    pub fn misfit(&self) -> Vec<Misfit> {
        let outputs = self.simulator.data.outputs();
        let runs = self.map_series(|series| {
            let mut errors = vec![Vec::new(); outputs];
            self.with_values(&self.parameters, series, |values| {
                self.simulator.run(&self.simulator.data.series[series], values, |output, error| {
                    errors[output].push(error)
                });
            });
            errors
        });
        let joined =
            |output: usize| runs.iter().map(|run| &run[output][..]).collect::<Vec<_>>().concat();
        let misfit = |errors: Vec<f64>| match SPARSE * errors.len() < self.simulator.data.rows() {
            true => Misfit::of_news(&errors),
            false => Misfit::of(&errors),
        };
        (0..outputs).map(joined).map(misfit).collect()
    }

    /// Weights each output by the inverse of its error, so that a noisy one does not drown the others.
    ///
    /// Initial values may stray from their measurements only as far as noise explains. Otherwise a spare slow pole
    /// would let them absorb the model's faults, which no warm-up could repeat.
    pub fn balance(&mut self, misfit: &[Misfit], caution: f64) {
        self.stiffness = misfit
            .iter()
            .map(|misfit| {
                misfit.mean_square.min(1.0) * misfit.correlation_time
                    / (misfit.rows * EFFECT.powi(2))
            })
            .collect();
        let emphasis = |misfit: &Misfit| {
            (misfit.mean_square * misfit.correlation_time.powf(caution)).sqrt().recip()
        };
        let trust = |misfit: &Misfit| {
            (misfit.mean_square * misfit.correlation_time / misfit.noise).sqrt().clamp(1.0, 1e3)
        };
        self.simulator.emphasis = misfit.iter().map(emphasis).collect();
        self.simulator.trust = misfit.iter().map(trust).collect();
        self.simulator.carry = misfit.iter().map(|misfit| misfit.carry).collect();
    }

    /// Lowers the cost until an iteration gains less than `tolerance`, and writes the result to `candidate`.
    /// Returns the work done, in the units of [`work`](Self::work).
    pub fn solve(
        &mut self,
        candidate: &mut Candidate,
        iterations: usize,
        tolerance: f64,
    ) -> Result<f64, Error> {
        let settings = Settings { damping: 1e-8, tolerance, scaled: true };
        let mut solver =
            LevenbergMarquardt::new(self.parameters[self.first_free..].to_vec(), settings)?;
        let summary = solver.run(self, iterations);
        self.set(solver.parameters());
        let (shared, initial) = self.parameters.split_at(self.simulator.first_initial());
        let mut shared = shared.iter().copied();
        let weights = candidate.equations.iter_mut().flat_map(|equation| &mut equation.terms);
        weights.zip(shared.by_ref()).for_each(|(term, weight)| term.weight = weight);
        candidate
            .equations
            .iter_mut()
            .flat_map(|equation| &mut equation.gains)
            .zip(shared)
            .for_each(|(gain, value)| *gain = value);
        let keyed = |values: &[f64]| {
            self.simulator
                .initial
                .iter()
                .zip(values)
                .map(|(&(output, lag), &y)| (output, lag, y))
                .collect()
        };
        candidate.initial = initial.chunks(self.simulator.initial.len()).map(keyed).collect();
        Ok(self.work() * (summary.iterations as f64 + summary.trials as f64 / 4.0))
    }

    /// About how long one linearisation takes for each row, beside that of a small model of one output.
    pub fn work(&self) -> f64 {
        let columns = self.simulator.columns() as f64;
        self.simulator.data.outputs() as f64 * (0.3 + columns / 30.0 + (columns / 80.0).powi(2))
    }

    /// The Gram matrix of the linearised problem with `extra` terms, and its columns for gains and initial values.
    pub fn probe(
        &mut self,
        candidate: &Candidate,
        extra: &[Equation],
    ) -> Result<(Gram, Vec<usize>), Error> {
        self.simulator.probe(Plan::new(candidate.frame(self.simulator.data.scaling), extra));
        self.ridges.extend(ridges(extra, self.simulator.first_extra()));
        let gram = self.stiffened_gram()?;
        let others = (self.simulator.weight_count()..self.parameters.len())
            .map(|parameter| self.column(parameter));
        Ok((gram, others.collect()))
    }

    /// What the ridge adds to the cost.
    fn penalty(&self) -> f64 {
        self.prices().map(|(column, price)| price * self.parameters[column].powi(2)).sum()
    }

    fn prices(&self) -> impl Iterator<Item = (usize, f64)> {
        let gains =
            self.simulator.weight_count().max(self.first_free)..self.simulator.first_initial();
        self.ridges
            .iter()
            .map(|ridge| (ridge.column, ridge.price))
            .chain(gains.map(|column| (column, GAIN_PRICE)))
    }

    /// The ridge's part of the cost, beside that of the errors.
    pub fn penalty_ratio(&self, misfit: &[Misfit]) -> f64 {
        let squares = misfit
            .iter()
            .zip(&self.simulator.emphasis)
            .map(|(misfit, emphasis)| misfit.rows * misfit.mean_square * emphasis * emphasis);
        self.penalty() / squares.sum::<f64>()
    }

    /// Sets the ridge's prices from the Gram matrix, and adds them to it.
    fn stiffened_gram(&mut self) -> Result<Gram, Error> {
        let mut gram = self.gram()?;
        for Ridge { column, output, price } in &mut self.ridges {
            *price = hold(self.stiffness[*output] * gram.get(*column, *column), 0.0, 1e200);
        }
        self.prices().try_for_each(|(column, price)| gram.add_ridge(column, price))?;
        Ok(gram)
    }

    fn gram(&self) -> Result<Gram, Error> {
        let (simulator, columns) = (&self.simulator, self.simulator.columns());
        let (count, initial) = (simulator.data.series.len(), simulator.initial.len());
        let fitted = (0..self.fitted_series).map(|series| series..series + 1);
        let groups: Vec<_> = fitted
            .chain(divide(self.fitted_series..count, 8.min(count - self.fitted_series)))
            .collect();
        let parts = groups.par_iter().with_min_len(self.grain()).map(|group| {
            let mut gram = Gram::new(columns)?;
            for series in group.clone() {
                self.with_values(&self.parameters, series, |values| {
                    simulator.differentiate(&simulator.data.series[series], values, &mut gram)
                })?;
            }
            Ok(gram)
        });
        let mut sum = Gram::new(columns + self.fitted_series * initial)?;
        for (series, part) in parts.collect::<Result<Vec<_>, Error>>()?.iter().enumerate() {
            let mut places: Vec<usize> = (0..columns).collect();
            if series < self.fitted_series {
                (0..initial).for_each(|index| {
                    places[simulator.first_initial() + index] = columns + series * initial + index
                });
            }
            sum.add_gram(part, &places)?;
        }
        Ok(sum)
    }

    fn column(&self, parameter: usize) -> usize {
        parameter
            .checked_sub(self.simulator.first_initial())
            .map_or(parameter, |index| self.simulator.columns() + index)
    }

    fn set(&mut self, free: &[f64]) {
        self.parameters[self.first_free..].copy_from_slice(free);
    }

    fn with_values<T>(
        &self,
        parameters: &[f64],
        series: usize,
        work: impl FnOnce(Values<'_>) -> T,
    ) -> T {
        let simulator = &self.simulator;
        let (shared, initial) = parameters.split_at(simulator.first_initial());
        let (weights, gains) = shared.split_at(simulator.weight_count());
        match initial.chunks(simulator.initial.len()).nth(series) {
            Some(initial) => work(Values { weights, gains, initial }),
            None => work(Values {
                weights,
                gains,
                initial: &simulator
                    .measured_initial(&simulator.data.series[series])
                    .collect::<Vec<_>>(),
            }),
        }
    }

    fn map_series<T: Send>(&self, work: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        (0..self.simulator.data.series.len())
            .into_par_iter()
            .with_min_len(self.grain())
            .map(work)
            .collect()
    }

    fn grain(&self) -> usize {
        PARALLEL_ROWS.div_ceil(self.simulator.data.series.first().map_or(1, |series| series.rows))
    }
}

impl Problem for Refinement<'_> {
    fn cost(&mut self, free: &[f64]) -> f64 {
        self.set(free);
        let simulator = &self.simulator;
        let costs = self.map_series(|series| {
            let (mut cost, mut before) = (0.0, [0.0; MAX_OUTPUTS]);
            let initial = self.with_values(&self.parameters, series, |values| {
                simulator.run(&simulator.data.series[series], values, |output, error| {
                    let news = error - simulator.carry[output] * before[output];
                    before[output] = error;
                    cost += (simulator.emphasis[output] * news).powi(2)
                })
            });
            initial + cost
        });
        costs.iter().sum::<f64>() + self.penalty()
    }

    fn linearise(&mut self, free: &[f64], normal: &mut NormalEquations) -> f64 {
        self.set(free);
        let Ok(gram) = self.stiffened_gram() else { return f64::NAN };
        let residual = self.simulator.columns() - 1;
        let columns: Vec<usize> = (self.first_free..self.parameters.len())
            .map(|parameter| self.column(parameter))
            .collect();
        for (i, &column) in columns.iter().enumerate() {
            normal.gradient[i] = gram.get(column, residual);
            (0..=i).for_each(|j| normal.matrix[i * free.len() + j] = gram.get(columns[j], column));
        }
        self.prices().for_each(|(column, price)| {
            normal.gradient[column - self.first_free] += price * self.parameters[column]
        });
        gram.get(residual, residual) + self.penalty()
    }
}

/// The nonlinear terms of some equations, whose first term has the column `first`.
fn ridges(equations: &[Equation], first: usize) -> Vec<Ridge> {
    let terms = equations
        .iter()
        .enumerate()
        .flat_map(|(output, equation)| equation.terms.iter().map(move |term| (output, term)));
    (first..)
        .zip(terms)
        .filter(|(_, (_, term))| term.degree() > 1)
        .map(|(column, (output, _))| Ridge { column, output, price: 0.0 })
        .collect()
}

#[cfg(test)]
mod tests;
