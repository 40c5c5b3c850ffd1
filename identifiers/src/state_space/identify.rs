//! The automatic fit: searches on the folds, then trains the best networks on all rows.

use super::arena::{Arena, Recipe};
use super::candidate::step_work;
use super::finish::finish;
use super::linear::SIMPLEST;
use super::member::Member;
use super::model::{MAX_MEMBERS, Parts, StateSpace};
use super::pieces::{Feed, SHORTEST_RUN};
use super::ranking::{Entry, disagreement, median};
use super::search::{PER_FOLD, search};
use crate::fit::{Folds, Score, Training};
use crate::{Effort, Error, FitOptions, Horizon, MIN_ROWS};

/// Even the shortest search takes about this many steps.
const FEWEST_STEPS: f64 = 1500.0;

/// The variance of a median of ten, as a share of the typical member's square distance from it.
const SCATTER: f64 = 0.1;

/// Scatter may at most double an error. Any more comes from the new input itself, as when it drives an integrator far
/// beyond the record, and there the equation is a guess too.
const MOST_SCATTER: f64 = 3.0;

/// Picking among many networks lowers their left-out mean square by about this over the number of values.
const LUCK: f64 = 80.0;

/// The end of a search: enough to compare the family with others before paying for the last training.
pub(crate) struct Finalists<'a> {
    training: &'a Training,
    options: &'a FitOptions,
    arena: Arena,
    /// Best first.
    entries: Vec<Entry>,
    /// The work that is left for the last training.
    budget: f64,
}

impl<'a> Finalists<'a> {
    /// Searches on `folds`. A network reads the inputs through one of `wirings`, which differ only in their delays.
    pub fn search(
        training: &'a Training,
        folds: &Folds,
        wirings: &[Vec<Feed>],
        options: &'a FitOptions,
    ) -> Result<Self, Error> {
        let arena = Arena::new(folds, &training.scaling, wirings)?;
        if arena.values() < MIN_ROWS {
            let rule = format!(
                "auto, linear or narx unless {MIN_ROWS} rows lie in runs of {} or more",
                arena.lead + SHORTEST_RUN
            );
            return Err(Error::setting("the family", rule, "state-space"));
        }
        let smallest = Recipe { states: options.states.unwrap_or(2), units: 1, ..SIMPLEST };
        let least = FEWEST_STEPS * step_work(arena.shape(smallest), arena.pieces(smallest));
        if least > most_work(options.effort).max(most_work(Effort::Normal)) {
            let rule = "auto, linear or narx when there are too many columns, states or rows between measurements for this effort";
            return Err(Error::setting("the family", rule, "state-space"));
        }
        let rows: usize = training.segments.iter().map(|segment| segment.rows()).sum();
        let searched: usize = folds.segments().iter().map(|segment| segment.rows()).sum();
        let budget = budget(training, rows, options.effort);
        // The more rows the search does not see, the more work is kept for them.
        let share = 0.85 - 0.3 * (1.0 - searched as f64 / rows as f64);
        let entries = search(&arena, options, share * budget);
        Ok(Self { training, options, arena, entries, budget: (1.0 - share) * budget })
    }

    /// The errors on each fold's blocks of the median of the best networks that left them out.
    ///
    /// Those networks were picked on the same blocks, so some only look good. Two terms allow for that: the luck of
    /// the pick, and the scatter of a median whose members disagree on a new input.
    pub fn score(&self, folds: &Folds) -> Result<Score, Error> {
        let of_fold = |fold| {
            let own = self.entries.iter().filter(|entry| entry.recipe.fold == fold);
            let members = self
                .chosen(own, if self.options.single { 1 } else { PER_FOLD })
                .into_iter()
                .map(|entry| {
                    let pieces = self.arena.pieces(entry.recipe);
                    let (network, prior) =
                        entry.candidate.deploy(pieces, &entry.candidate.errors(pieces));
                    Member::new(network, prior, pieces)
                });
            let parts = Parts {
                scaling: self.training.scaling.clone(),
                settling_steps: 0,
                members: members.collect(),
            };
            folds.score(&StateSpace::new(parts)?, fold, Horizon::Free)
        };
        let best = self.chosen(self.entries.iter(), MAX_MEMBERS);
        let distances = disagreement(&best, best.len(), &self.arena, 1.0);
        let variance = |output: usize| {
            SCATTER * median(&mut distances.iter().map(|one| one[output]).collect::<Vec<_>>())
        };
        let score = folds.merged(of_fold)?;
        let luck = LUCK / self.arena.values() as f64;
        Ok(score.clone().with_variance(|output| {
            let square = score.nrmse(output).powi(2);
            variance(output).min(MOST_SCATTER * square) + luck * square
        }))
    }

    /// Whether at least half of the best networks have no units.
    pub fn are_mostly_linear(&self) -> bool {
        let best = self.chosen(self.entries.iter(), MAX_MEMBERS);
        2 * best.iter().filter(|entry| entry.recipe.units == 0).count() >= best.len()
    }

    /// Trains the best networks on all rows.
    pub fn finish(&self) -> Result<StateSpace, Error> {
        let FitOptions { single, progress, .. } = self.options;
        progress.report("training on all rows", 0.0);
        let best = self.chosen(self.entries.iter(), if *single { 3 } else { MAX_MEMBERS });
        let model = finish(best, &self.arena, self.training, self.budget, *single);
        progress.report("training on all rows", 1.0);
        model
    }

    /// Up to `most` of the ranked `entries`: none that is far behind the first, and not too many of one fold.
    fn chosen<'e>(&self, entries: impl Iterator<Item = &'e Entry>, most: usize) -> Vec<&'e Entry> {
        const OF_ONE_FOLD: usize = 4;
        let mut folds = Vec::new();
        let has_room = |entry: &&Entry| {
            folds.push(entry.recipe.fold);
            folds.iter().filter(|&&fold| fold == entry.recipe.fold).count() <= OF_ONE_FOLD
        };
        let mut entries: Vec<&Entry> = entries.filter(has_room).take(most).collect();
        let within =
            |margin: f64| entries.partition_point(|entry| entry.score <= entries[0].score + margin);
        // The fewer the independent values, the less a lead says. And it takes three for a median to outvote one.
        let doubt = entries
            .first()
            .map_or(0.0, |best| 60.0 * best.correlation_time / self.arena.values() as f64);
        entries.truncate(within(1.5 + doubt).max(within(2.0).min(3)));
        entries
    }
}

/// The work of a whole fit, in about nanoseconds of one core. It grows more slowly than the data, up to a cap.
fn budget(training: &Training, rows: usize, effort: Effort) -> f64 {
    let columns = training.scaling.inputs().len() + training.scaling.outputs().len();
    let usual = 4.5e9
        * libm::pow(rows.max(200) as f64 / 1000.0, 0.55)
        * libm::pow(columns as f64 / 2.0, 0.75);
    let factor = match effort {
        Effort::Quick => 0.2,
        Effort::Normal => 1.0,
        Effort::Thorough => 5.0,
    };
    (factor * usual).min(most_work(effort))
}

fn most_work(effort: Effort) -> f64 {
    match effort {
        Effort::Quick => 6.4e9,
        Effort::Normal => 44e9,
        Effort::Thorough => 220e9,
    }
}
