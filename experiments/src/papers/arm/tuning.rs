//! The searches for the filters' settings.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use dynid_optimizers::{
    Bounds, Budget, Candidate, Method, Search, Settings, Summary, minimize_batch,
};

use super::problem::{DIMENSION, Problem, REACH};

const POPULATION: usize = 50;

/// A run's best candidate, as the sigma-point filter scores it.
pub struct Tuned {
    pub candidate: Vec<f64>,
    pub objective: f64,
    /// The search's own score for it.
    pub closed_form: f64,
    pub evaluations: usize,
    /// After each iteration, the evaluations so far and the lowest objective.
    pub history: Vec<(usize, f64)>,
}

/// Searches with the closed-form filter, and scores each iteration's best candidate again.
pub fn by_iterations(
    problem: &Problem,
    method: Method,
    iterations: usize,
    seed: u64,
) -> Result<Tuned> {
    let (mut history, mut best, mut last_seen) = (Vec::new(), None::<Tuned>, f64::INFINITY);
    let summary = search(problem, method, Budget::Rounds(iterations), seed, |search| {
        if let Some(found) = search.best().filter(|found| found.value < last_seen) {
            last_seen = found.value;
            let tuned = rescored(problem, found, search.evaluations());
            // The two filters differ by rounding, so a tiny gain in one can be a loss in the other.
            if best.as_ref().is_none_or(|best| tuned.objective < best.objective) {
                best = Some(tuned);
            }
        }
        history.push((
            search.evaluations(),
            best.as_ref().map_or(f64::INFINITY, |best| best.objective),
        ));
    })?;
    Ok(Tuned { history, evaluations: summary.evaluations, ..best.context(NOTHING_FINITE)? })
}

/// Searches with the closed-form filter, and scores the final candidate again.
pub fn by_evaluations(
    problem: &Problem,
    method: Method,
    evaluations: usize,
    seed: u64,
) -> Result<Tuned> {
    let summary = search(problem, method, Budget::Evaluations(evaluations), seed, |_| {})?;
    Ok(rescored(problem, &summary.best.context(NOTHING_FINITE)?, summary.evaluations))
}

/// The best candidate that a long search of each neuron on its own finds. The neurons do not affect each other.
pub fn best_in_box(problem: &Problem, seed: u64) -> Result<Vec<f64>> {
    let settings =
        Settings { population: 32, budget: Budget::Rounds(100), seed, ..Settings::default() };
    let mut candidate = Vec::new();
    for neuron in 0..4 {
        let summary = minimize_batch(
            &Method::De,
            &Bounds::cube(3, -REACH, REACH)?,
            &settings,
            |points, scores| {
                scores.fill(0.0);
                problem.add_neuron_scores(neuron, points.chunks(3), scores);
            },
        )?;
        candidate.extend(summary.best.context(NOTHING_FINITE)?.point);
    }
    Ok(candidate)
}

const NOTHING_FINITE: &str = "the filters overflow with every setting; scale the data down";

fn search(
    problem: &Problem,
    method: Method,
    budget: Budget,
    seed: u64,
    mut after_round: impl FnMut(&Search),
) -> Result<Summary> {
    // Runs already fill the threads.
    let settings =
        Settings { population: POPULATION, budget, seed, parallel: false, ..Settings::default() };
    let search = Search::new(&method, &Bounds::cube(DIMENSION, -REACH, REACH)?, &settings)?;
    let observer = |search: &Search| {
        after_round(search);
        ControlFlow::Continue(())
    };
    Ok(search.run_batch(
        |candidates, objectives| problem.score_batch(candidates, objectives),
        observer,
    )?)
}

fn rescored(problem: &Problem, found: &Candidate, evaluations: usize) -> Tuned {
    let objective = problem.objective(&found.point);
    Tuned {
        candidate: found.point.clone(),
        objective,
        closed_form: found.value,
        evaluations,
        history: Vec::new(),
    }
}
