//! Following the chosen way on all rows, and checking what comes of it.

use super::{Outcome, Search, Way};
use crate::fit::{Training, excerpt};
use crate::narx::candidate::Candidate;
use crate::narx::observer::{steadied, with_observer};
use crate::narx::one_step::full_models;
use crate::narx::refine::Refinement;
use crate::narx::stages::Stage;
use crate::narx::stress::Stress;
use crate::narx::{Data, Narx, finish};
use crate::{Error, Record};

/// The most rows of one output on which the chosen model may still gain and lose terms.
const SELECTION_ROWS: usize = 32_000;
/// The work of the last fit to all rows, in rows times [`Refinement::work`].
const POLISH_WORK: f64 = 1e6;

impl Search<'_> {
    /// The candidates that pass the stress test.
    pub fn sound(
        &self,
        candidates: &[Candidate],
        stress: &Stress,
    ) -> Result<Vec<Candidate>, Error> {
        let mut sound = Vec::new();
        for candidate in candidates {
            if stress.is_passed_by(&candidate.to_model(&self.training.scaling, 0)?)? {
                sound.push(candidate.clone());
            }
        }
        Ok(sound)
    }

    pub fn refit(&self, chosen: &Outcome, stress: &Stress) -> Result<Narx, Error> {
        let (Training { scaling, segments, .. }, space) = (self.training, &self.space);
        let mut rivals = self.sound(&chosen.candidates, stress)?;
        let refitted = match chosen.way {
            Way::Full(order, wiring) => {
                let data = Data::new(segments, scaling, space.lead_of(order));
                full_models(&data, space, &[order], wiring)?.remove(0)
            }
            Way::Selected(stage) => self.refit_selected(stage, &rivals, stress)?,
        };
        // A refit can turn a stable model unstable, or land in a poor minimum. Then a fold's model is the safer one.
        let refitted = self.sound(&[refitted], stress)?.pop();
        let mut candidate = match refitted {
            Some(refitted) if self.error(&refitted)? <= 1.2 * chosen.score.error() => refitted,
            _ => {
                rivals.extend(refitted);
                let errors =
                    rivals.iter().map(|rival| self.error(rival)).collect::<Result<Vec<_>, _>>()?;
                rivals.swap_remove(
                    (0..errors.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0),
                )
            }
        };
        if candidate.degree() > 1 {
            let data = Data::new(self.folds.segments(), scaling, space.lead());
            let widened =
                Candidate { margin: finish::margin(&data, &candidate)?, ..candidate.clone() };
            candidate = self.sound(&[widened], stress)?.pop().unwrap_or(candidate);
        }
        let candidate = steadied(candidate, scaling)?;
        let rows = segments.iter().map(Record::rows).sum();
        candidate.to_model(scaling, finish::settling_steps(&candidate.to_model(scaling, 0)?, rows))
    }

    /// Lets the best of the folds' results gain and lose terms on ever more rows, then fits its numbers to all.
    fn refit_selected(
        &self,
        stage: Stage,
        results: &[Candidate],
        stress: &Stress,
    ) -> Result<Candidate, Error> {
        let (Training { scaling, segments, .. }, space) = (self.training, &self.space);
        let searched = Data::new(self.folds.segments(), scaling, space.lead());
        let all = Data::new(segments, scaling, space.lead()).shared_out();
        let mut candidate = stage.best_of(&searched, space, results)?;
        let mut resume = |data: &Data<'_>, stage: Stage| -> Result<(), Error> {
            let grown = stage.resume(data, space, &candidate)?;
            self.sound(&[grown], stress)?.into_iter().for_each(|grown| candidate = grown);
            Ok(())
        };
        resume(&searched, stage)?;
        let sample = excerpt(segments, scaling, SELECTION_ROWS / space.outputs.pow(2));
        let sample = Data::new(&sample, scaling, space.lead()).shared_out();
        if 2 * sample.rows() > 3 * searched.rows() {
            // With several times the rows, terms come to light that the folds could not see.
            let factor = if sample.rows() > 4 * searched.rows() { 2 } else { 1 };
            resume(&sample, Stage { rounds: factor * stage.rounds, ..stage })?;
        }
        candidate = candidate.moved();
        let mut problem = Refinement::new(&all, &candidate, stage.goal);
        problem.balance(&problem.misfit(), 1.0);
        let iterations = (POLISH_WORK / (all.rows() as f64 * problem.work())) as usize;
        problem.solve(&mut candidate, iterations.clamp(3, 40), 1e-5)?;
        with_observer(&searched, candidate.moved(), stage.goal)
    }

    /// A candidate's error on the blocks of all folds, whether or not it was fitted to them.
    fn error(&self, candidate: &Candidate) -> Result<f64, Error> {
        let model = candidate.to_model(&self.training.scaling, 0)?;
        Ok(self
            .folds
            .merged(|fold| self.folds.score(&model, fold, self.training.horizon()))?
            .error())
    }
}
