//! The automatic search: runs every stage, chooses among their results, and follows the choice on all rows.

use rayon::prelude::*;

use super::candidate::Candidate;
use super::growth::Fitted;
use super::observer::{steadied, with_observer};
use super::one_step::full_models;
use super::recursion::{Goal, Recursion};
use super::regressors::Regressors;
use super::space::Space;
use super::stages::{Stage, stages};
use super::stress::Stress;
use super::{Narx, Parts, finish, rest};
use crate::engine::{Estimate, Settings};
use crate::selection::{
    Contender, Contest, Estimated, FOLDS, Folds, Score, Training, Work, excerpt,
};
use crate::{AnyModel, Error, FitOptions, Record};

/// The rows of one output that the stages work on; more outputs get fewer.
const SEARCH_ROWS: usize = 6000;
/// The most rows of one output on which the chosen model may still gain and lose terms.
const SELECTION_ROWS: usize = 32_000;

struct Search<'a> {
    training: &'a Training,
    space: Space,
    data: Regressors<'a>,
    stress: Stress,
}

/// The best linear equations and, if the plant `may_bend` and the data support it, the best polynomial ones.
pub(crate) fn search<'a>(
    training: &'a Training,
    options: &FitOptions,
    may_bend: bool,
) -> Result<Vec<impl Contender + use<'a>>, Error> {
    let (scaling, bounds) = (&training.scaling, &training.bounds);
    let segments = excerpt(
        &training.segments,
        scaling,
        training.search_rows((SEARCH_ROWS as f64 * bounds.effort.clamp(0.5, 4.0)) as usize),
    );
    let lengthened = rest::lengthen(&segments);
    let space = Space::new(&lengthened, scaling, bounds, options)?;
    let data = Regressors::new(&lengthened, scaling, space.lead());
    let goal = match bounds.is_closed_loop || bounds.moving.is_empty() {
        // Between sparse values an observer's correction dies away, and a drift would drown every term.
        _ if training.is_sparse() => Goal::Disturbed,
        true => Goal::OneStep,
        false => Goal::FreeRun,
    };
    let (stages, folds) = (stages(goal, options, may_bend), Folds::new(&lengthened, scaling));
    // On few rows, terms that were chosen with the left-out ones in view would flatter themselves.
    let is_short = segments == training.segments;
    let run = |fold: Option<usize>| {
        let mut data = data.clone();
        if let Some(fold) = fold {
            let prepare = |segments: &[Record]| {
                Regressors::new(&rest::lengthen(segments), scaling, space.lead()).data
            };
            data.data = if goal == Goal::OneStep {
                folds.leave_out(fold, prepare)?
            } else {
                prepare(&folds.training(fold)?)
            };
        }
        let mut results = Vec::<Fitted>::new();
        for stage in &stages {
            let goes_on = bounds
                .progress
                .report("choosing terms", results.len() as f64 / stages.len() as f64);
            results.push(match results.last() {
                Some(last) if !goes_on => last.clone(),
                _ => stage.run(&data, &space, &results)?,
            });
        }
        Ok(results)
    };
    let runs: Vec<_> =
        std::iter::once(None).chain((0..FOLDS).filter(|_| is_short).map(Some)).collect();
    let mut by_fold =
        runs.into_par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>, Error>>()?;
    let results = by_fold.remove(0);
    // Without the controller, a run of a closed-loop model shows nothing.
    let stress = Stress::new(
        if goal == Goal::OneStep { &[] } else { &segments },
        &results[0].candidate.to_model(scaling)?,
    )?;
    let search = Search { training, space, data, stress };

    let is_new = |&index: &usize| {
        results[..index].iter().all(|earlier| earlier.candidate != results[index].candidate)
    };
    let mut found: Vec<_> = (0..results.len())
        .filter(is_new)
        .map(|index| (Some(index), results[index].clone()))
        .collect();
    found.extend(search.full(&lengthened)?.into_iter().map(|full| (None, full)));
    let contender = |(index, fitted): (Option<usize>, Fitted)| {
        if !search.is_sound(&fitted.candidate)? {
            return Ok(None);
        }
        let finish = |estimate| Estimated::on(search.finished(estimate)?, &lengthened, training);
        let mut refits = Vec::new();
        for own in by_fold.iter().filter_map(|results| Some(&results[index?])) {
            // A result that could not be kept says nothing about one that can.
            if !search.is_sound(&own.candidate)? {
                refits.clear();
                break;
            }
            refits.push(finish(own.estimate.clone())?.model().clone());
        }
        Ok(Some(Searched {
            stage: index.map(|index| stages[index]),
            estimated: finish(fitted.estimate)?,
            refits,
        }))
    };
    let found = found.into_par_iter().map(contender).collect::<Result<Vec<_>, Error>>()?;
    let mut contest = Contest::new(&folds, training);
    contest.enter(found.iter().flatten().collect())?;

    let leaders =
        [true, false].map(|linear| contest.leader(|model| model.form().is_linear() == linear));
    let follow = |Searched { stage, estimated, refits }: &Searched<'_>| {
        let estimated =
            Estimated::new(search.follow(*stage, &estimated.estimate, refits)?, training)?;
        Ok(Searched { stage: *stage, estimated, refits: refits.clone() })
    };
    leaders.into_par_iter().flatten().map(|leader| follow(leader.contender)).collect()
}

/// The result of a stage, with what the same stage found without each fold if it was run there too.
struct Searched<'a> {
    stage: Option<Stage>,
    estimated: Estimated<'a, Recursion>,
    refits: Vec<AnyModel>,
}

impl Contender for Searched<'_> {
    fn model(&self) -> &AnyModel {
        self.estimated.model()
    }

    fn size(&self) -> usize {
        self.estimated.size()
    }

    /// Other terms may have served the folds better than these serve all rows, so the worse of the two counts.
    fn score(&self, folds: &Folds<'_>) -> Result<Score, Error> {
        if self.refits.is_empty() {
            return self.estimated.score(folds);
        }
        let refitted = folds.score(|fold| Ok(self.refits[fold].clone()))?;
        Ok(refitted.worse(folds.score(|_| Ok(self.model().clone()))?))
    }

    fn finish(&self) -> Result<(AnyModel, Vec<AnyModel>), Error> {
        self.estimated.finish()
    }
}

impl Search<'_> {
    /// Linear equations with every lag up to a high order, by one-step least squares. They suit echoes and seasons.
    fn full(&self, segments: &[Record]) -> Result<Vec<Fitted>, Error> {
        // Between sparse values a one-step fit has only interpolation to read.
        let Some(&highest) = self.space.orders.last().filter(|_| !self.training.is_sparse()) else {
            return Ok(Vec::new());
        };
        let data = Regressors::new(segments, self.data.scaling, self.space.lead_of(highest));
        let fit = |candidate: Candidate| {
            let start = Recursion::new(&candidate, Goal::OneStep, &[], &data).start(None, &data);
            Fitted::of(start.fitted(&data.data, Settings::steps(1)))
        };
        Ok(full_models(&data, &self.space, &self.space.orders, false)?
            .into_iter()
            .map(fit)
            .collect())
    }

    fn is_sound(&self, candidate: &Candidate) -> Result<bool, Error> {
        self.stress.is_passed_by(&candidate.to_model(self.data.scaling)?)
    }

    /// Lets the best of a stage's results, on all rows and on the folds, gain and lose terms on more rows, then fits its numbers to all.
    fn follow(
        &self,
        stage: Option<Stage>,
        searched: &Estimate<Recursion>,
        refits: &[AnyModel],
    ) -> Result<Estimate<Recursion>, Error> {
        let (Training { scaling, segments, bounds, .. }, lead) =
            (self.training, searched.dynamics.simulator().lead);
        let (mut candidate, goal) = (searched.dynamics.candidate(), searched.dynamics.goal);
        let sample =
            rest::lengthen(&excerpt(segments, scaling, SELECTION_ROWS / self.space.outputs.pow(2)));
        let sample = Regressors::new(&sample, scaling, lead);
        if let Some(stage) = stage.filter(|_| !bounds.progress.is_stopped()) {
            let rival = |model: &Narx| {
                let Parts { basis, equations, .. } = model.parts().clone();
                Candidate { basis, equations, ..candidate.clone() }
            };
            let rivals: Vec<_> = refits.iter().filter_map(AnyModel::as_narx).map(rival).collect();
            // With several times the rows, terms come to light that the search could not see.
            let rounds = stage.rounds * if sample.rows() > 2 * self.data.rows() { 2 } else { 1 };
            let grown = Stage { rounds, ..stage }.resume(
                &sample,
                &self.space,
                &candidate,
                &rivals,
                &searched.noise,
            )?;
            candidate = if self.is_sound(&grown)? { grown } else { candidate };
        }
        if candidate.degree() > 1 {
            let widened =
                Candidate { margin: finish::margin(&self.data, &candidate)?, ..candidate.clone() };
            candidate = if self.is_sound(&widened)? { widened } else { candidate };
        }
        let all = Regressors::new(&rest::lengthen(segments), scaling, lead);
        let start = searched.with(Recursion::new(&candidate, goal, &[], &all));
        let steps = Work::of(&start.dynamics, &all.data).final_steps();
        let fitted = start.clone().fitted(&all.data, Settings::steps(steps));
        // A refit can turn a sound model into one that runs away.
        let is_sound = self.is_sound(&fitted.dynamics.candidate())?;
        self.finished(if is_sound { fitted } else { start.fitted(&all.data, Settings::steps(0)) })
    }

    /// The same estimate, with an observer and with the steps in which it comes to rest.
    fn finished(&self, mut estimate: Estimate<Recursion>) -> Result<Estimate<Recursion>, Error> {
        let (goal, scaling) = (estimate.dynamics.goal, self.data.scaling);
        let mut candidate = with_observer(&self.data, estimate.dynamics.candidate(), goal);
        if goal != Goal::Disturbed {
            candidate = steadied(candidate, scaling)?;
        }
        candidate.settling_steps =
            finish::settling_steps(&candidate.to_model(scaling)?, self.training.rows);
        let data = Regressors::new(&[], scaling, estimate.dynamics.simulator().lead);
        estimate.dynamics = Recursion::new(&candidate, goal, &[], &data);
        Ok(estimate)
    }
}
