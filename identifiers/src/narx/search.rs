//! The automatic fit: runs every way of getting a candidate on every fold, picks a way, and follows it on all rows.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::candidate::Candidate;
use super::data::Data;
use super::one_step::full_models;
use super::refine::{Goal, Refinement, correlation_time};
use super::space::Space;
use super::stages::{Stage, stages};
use super::{Narx, finish};
use crate::fit::{Folds, Score, Training, excerpt, typical_length};
use crate::{Effort, Error, FitOptions, Horizon, Record};

/// The rows of one output that the folds work on; more outputs get fewer.
const SEARCH_ROWS: usize = 6000;
/// The most rows of one output on which the chosen model may still gain and lose terms.
const SELECTION_ROWS: usize = 70_000;
/// A simpler model may be this fraction worse and still tie, if the left-out blocks disagree that much.
const TIE: f64 = 0.02;
/// The same, for a linear model against a nonlinear one, which has more ways to fail on new data.
const LINEAR_TIE: f64 = 0.08;

/// The chosen model, fitted to all rows, and the left-out errors of the way that it was found.
pub(crate) struct Found {
    pub model: Narx,
    pub score: Score,
    /// The left-out errors of the best linear model.
    pub linear: Score,
}

#[derive(Clone, Copy, Debug)]
enum Way {
    /// The linear model with every lag up to an order, by one-step least squares.
    Full {
        order: usize,
        delayed: bool,
    },
    Selected(Stage),
}

/// What one way gave on each fold.
struct Outcome {
    way: Way,
    candidates: Vec<Candidate>,
    score: Score,
}

impl Outcome {
    fn is_linear(&self) -> bool {
        self.candidates.iter().all(|candidate| candidate.degree() <= 1)
    }

    /// A nonlinear term counts once for each degree.
    fn complexity(&self) -> usize {
        self.candidates.iter().flat_map(Candidate::terms).map(|term| term.degree()).sum()
    }
}

struct Search<'a> {
    training: &'a Training,
    options: &'a FitOptions,
    space: Space,
    folds: Folds<'a>,
    stages: Vec<Stage>,
}

/// Identifies a linear or polynomial model.
pub(crate) fn search(training: &Training, options: &FitOptions) -> Result<Found, Error> {
    let scaling = &training.scaling;
    Space::check(scaling, options)?;
    let segments = excerpt(&training.segments, scaling, search_rows(training, options.effort));
    let space = Space::new(&segments, scaling, &training.feedback_inputs, options)?;
    let deepest = space.lead_of(space.orders[space.orders.len() - 1]);
    let warmup =
        (space.lead() + 20).max(deepest).min(typical_length(&segments) / 4).max(space.lead());
    let goal = if training.horizon() == Horizon::Free { Goal::FreeRun } else { Goal::OneStep };
    let folds = Folds::new(&segments, scaling, 4, warmup);
    let search = Search { training, options, space, folds, stages: stages(goal, options) };

    let outcomes = search.cross_validate()?;
    let linear = simplest_of_the_best(outcomes.iter().filter(|outcome| outcome.is_linear()));
    let best = simplest_of_the_best(outcomes.iter());
    let chosen =
        if linear.score.ties(&best.score, LINEAR_TIE) && !best.is_linear() { linear } else { best };
    if std::env::var("NARX_DEBUG").is_ok() {
        eprintln!("{:?}", search.space);
        for o in &outcomes {
            eprintln!(
                "{} {:.5} {:?} {:?}",
                if std::ptr::eq(o, chosen) { "*" } else { " " },
                o.score.error(),
                o.candidates.iter().map(|c| c.terms().count()).collect::<Vec<_>>(),
                o.way
            );
        }
    }
    options.progress.report("refitting on all rows", 0.0);
    let model = search.refit(chosen)?;
    options.progress.report("refitting on all rows", 1.0);
    Ok(Found { model, score: chosen.score.clone(), linear: linear.score.clone() })
}

/// The rows that the folds work on: enough to hold many swings of a slow output, and many values of a sparse one.
fn search_rows(training: &Training, effort: Effort) -> usize {
    let outputs = training.scaling.outputs();
    let usual = match effort {
        Effort::Quick => SEARCH_ROWS / 2,
        Effort::Normal => SEARCH_ROWS,
        Effort::Thorough => 4 * SEARCH_ROWS,
    };
    let usual = (usual / outputs.len()).max(usual / 3);
    let slowness = |output: usize| {
        let values = training
            .segments
            .iter()
            .flat_map(|segment| &segment.outputs()[output])
            .filter(|y| !y.is_nan());
        correlation_time(
            &values.take(200_000).map(|&y| outputs[output].standardise(y)).collect::<Vec<_>>(),
        )
    };
    let swings = 40.0 * (0..outputs.len()).map(slowness).fold(0.0, f64::max);
    let rows_per_value = training.segments.iter().map(Record::rows).sum::<usize>() / training.rows;
    (swings as usize).clamp(usual, 4 * usual) * rows_per_value.min(8)
}

fn simplest_of_the_best<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> &'a Outcome {
    let best = outcomes
        .clone()
        .min_by(|a, b| a.score.error().total_cmp(&b.score.error()))
        .expect("order 1 is always tried");
    outcomes
        .filter(|outcome| outcome.score.ties(&best.score, TIE))
        .min_by_key(|outcome| outcome.complexity())
        .unwrap_or(best)
}

impl Search<'_> {
    fn cross_validate(&self) -> Result<Vec<Outcome>, Error> {
        let (done, total) = (AtomicUsize::new(0), self.folds.count() * self.stages.len());
        let tick = || {
            self.options.progress.report(
                "choosing terms",
                (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / total as f64,
            )
        };
        let mut folds = (0..self.folds.count())
            .into_par_iter()
            .map(|fold| self.run_fold(fold, &tick))
            .collect::<Result<Vec<_>, _>>()?;
        let mut outcomes = folds.remove(0);
        for fold in folds {
            for (outcome, other) in outcomes.iter_mut().zip(fold) {
                outcome.candidates.extend(other.candidates);
                outcome.score = other.score.merge(&outcome.score);
            }
        }
        Ok(outcomes)
    }

    fn run_fold(&self, fold: usize, tick: &(dyn Fn() + Sync)) -> Result<Vec<Outcome>, Error> {
        let (scaling, space) = (&self.training.scaling, &self.space);
        let segments = self.folds.training(fold)?;
        let data = Data::new(&segments, scaling, space.lead());
        let outcome = |way, candidate: Candidate| -> Result<Outcome, Error> {
            let score = self.folds.score(
                &candidate.to_model(scaling, 0)?,
                fold,
                self.training.horizon(),
            )?;
            Ok(Outcome { way, candidates: vec![candidate], score })
        };
        let mut outcomes = Vec::new();
        let (low, high) =
            space.orders.split_at(space.orders.partition_point(|&order| order <= space.lags));
        for orders in [low, high].into_iter().filter(|orders| !orders.is_empty()) {
            let data = Data::new(&segments, scaling, space.lead_of(orders[orders.len() - 1]));
            for delayed in
                [false, true].into_iter().filter(|&delayed| !delayed || space.has_dead_time())
            {
                for (&order, candidate) in
                    orders.iter().zip(full_models(&data, space, orders, delayed, false)?)
                {
                    outcomes.push(outcome(Way::Full { order, delayed }, candidate)?);
                }
            }
        }
        let (first_stage, mut results) = (outcomes.len(), Vec::new());
        for stage in &self.stages {
            let t0 = std::time::Instant::now(); // DEBUG
            let fitted = stage.run(&data, space, &results)?;
            if fold == 0 && std::env::var("NARX_DEBUG").is_ok() {
                eprintln!(
                    "{:?} {:?} {:.5?}",
                    t0.elapsed(),
                    fitted
                        .candidate
                        .terms()
                        .map(|t| (t
                            .factors
                            .iter()
                            .map(|f| format!(
                                "{}{}^{}",
                                if matches!(f.column, crate::Column::Input(_)) { "u" } else { "y" },
                                f.lag,
                                f.degree
                            ))
                            .collect::<String>()
                            + &format!(":{:.3}", t.weight)))
                        .take(9)
                        .collect::<Vec<_>>()
                        .join(" "),
                    fitted
                        .misfit
                        .iter()
                        .map(|m| (m.mean_square.sqrt(), m.correlation_time))
                        .collect::<Vec<_>>()
                );
            }
            let way = Way::Selected(*stage);
            outcomes.push(
                match results.iter().position(|earlier| earlier.candidate == fitted.candidate) {
                    Some(same) => {
                        let Outcome { candidates, score, .. } = &outcomes[first_stage + same];
                        Outcome { way, candidates: candidates.clone(), score: score.clone() }
                    }
                    None => {
                        outcome(way, with_observer(&data, fitted.candidate.clone(), stage.goal)?)?
                    }
                },
            );
            results.push(fitted);
            tick();
        }
        Ok(outcomes)
    }

    fn refit(&self, chosen: &Outcome) -> Result<Narx, Error> {
        let (Training { scaling, segments, .. }, space) = (self.training, &self.space);
        let mut candidate = match chosen.way {
            Way::Full { order, delayed } => full_models(
                &Data::new(segments, scaling, space.lead_of(order)),
                space,
                &[order],
                delayed,
                false,
            )?
            .remove(0),
            Way::Selected(stage) => self.refit_selected(stage, &chosen.candidates)?,
        };
        // A refit can turn a stable model unstable, or land in a poor minimum. Then a fold's model is the safer one.
        if self.error(&candidate)? > 1.2 * chosen.score.error() {
            let errors = chosen
                .candidates
                .iter()
                .chain([&candidate])
                .map(|candidate| Ok((self.error(candidate)?, candidate)));
            let errors = errors.collect::<Result<Vec<_>, Error>>()?;
            candidate = errors
                .iter()
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(&candidate, |best| best.1)
                .clone();
        }
        if candidate.degree() > 1 {
            let sample = excerpt(segments, scaling, SELECTION_ROWS);
            candidate.margin =
                finish::margin(&Data::new(&sample, scaling, space.lead()), &candidate)?;
        }
        let rows = segments.iter().map(Record::rows).sum();
        candidate.to_model(scaling, finish::settling_steps(&candidate.to_model(scaling, 0)?, rows))
    }

    fn refit_selected(&self, stage: Stage, results: &[Candidate]) -> Result<Candidate, Error> {
        let (Training { scaling, segments, .. }, space) = (self.training, &self.space);
        let searched = Data::new(self.folds.segments(), scaling, space.lead());
        let mut candidate = stage
            .resume(&searched, space, &results.iter().collect::<Vec<_>>(), stage.rounds)?
            .candidate;
        let all = Data::new(segments, scaling, space.lead()).shared_out();
        if all.rows() > searched.rows() {
            let sample = excerpt(segments, scaling, SELECTION_ROWS / space.outputs.pow(2));
            let sample = Data::new(&sample, scaling, space.lead()).shared_out();
            if sample.rows() > searched.rows() {
                candidate =
                    stage.resume(&sample, space, &[&candidate], stage.rounds / 2)?.candidate;
            }
            candidate = candidate.moved();
        }
        let mut problem = Refinement::new(&all, &candidate, stage.goal);
        problem.balance(&problem.misfit());
        problem.solve(
            &mut candidate,
            (1_000_000 / (all.rows() * space.outputs).max(1)).clamp(4, 40),
            1e-6,
        )?;
        with_observer(&searched, candidate.moved(), stage.goal)
    }

    /// A candidate's error on the blocks of all folds, whether or not it was fitted to them.
    fn error(&self, candidate: &Candidate) -> Result<f64, Error> {
        let model = candidate.to_model(&self.training.scaling, 0)?;
        let score = |fold| self.folds.score(&model, fold, self.training.horizon());
        (1..self.folds.count())
            .try_fold(score(0)?, |sum, fold| Ok(sum.merge(&score(fold)?)))
            .map(|sum| sum.error())
    }
}

/// Fits the gains of a candidate whose weights were fitted without them.
fn with_observer(
    data: &Data<'_>,
    mut candidate: Candidate,
    goal: Goal,
) -> Result<Candidate, Error> {
    if goal == Goal::FreeRun {
        let mut errors = |gains: &[f64]| {
            candidate.equations.iter_mut().for_each(|equation| equation.gains = gains.to_vec());
            Refinement::new(data, &candidate, Goal::Gains).misfit()
        };
        let (free, copying) = (errors(&[]), errors(&[1.0]));
        for (equation, (free, copying)) in
            candidate.equations.iter_mut().zip(free.iter().zip(&copying))
        {
            equation.gains = vec![f64::from(copying.mean_square < free.mean_square)];
        }
        candidate.fit_gains_to_lags();
        let mut problem = Refinement::new(data, &candidate, Goal::Gains);
        problem.balance(&problem.misfit());
        problem.solve(&mut candidate, 8, 1e-2)?;
    }
    Ok(candidate)
}
