//! The automatic fit: searches on the folds, then trains the best networks on all rows.

use rayon::prelude::*;

use super::candidate::step_work;
use super::finish::{affordable_steps, finish, settling_steps};
use super::folded::{FoldedData, Hyperparameters, SHORTEST_RUN};
use super::linear::SIMPLEST;
use super::median::median;
use super::member::Member;
use super::model::{MAX_MEMBERS, Parts, StateSpace};
use super::ranking::Entry;
use super::search::{PER_FOLD, search};
use crate::engine::Feed;
use crate::selection::{Contender, FOLDS, Folds, Score, Training, excerpt};
use crate::{AnyModel, Effort, Error, FitOptions, Form, MIN_ROWS, Record};

/// The values of one output that the search works on, at the usual effort.
const SEARCH_VALUES: usize = 6000;
/// Even the shortest search takes about this many steps.
const FEWEST_STEPS: f64 = 1500.0;

/// The end of a search: enough to compare the family with others before paying for the last training.
pub(crate) struct Finalists<'a> {
    training: &'a Training,
    single: bool,
    data: FoldedData,
    /// Best first.
    entries: Vec<Entry>,
    /// The work that is left for the last training.
    budget: f64,
    model: Option<AnyModel>,
}

impl<'a> Finalists<'a> {
    /// Each network is trained without one of `folds`. It reads the inputs that `guide` does, with its dead times or
    /// without.
    pub fn search(
        training: &'a Training,
        folds: &Folds,
        guide: &AnyModel,
        options: &FitOptions,
    ) -> Result<Self, Error> {
        let (scaling, wirings) = (&training.scaling, wirings(training, guide));
        let usual = (SEARCH_VALUES as f64 * training.bounds.effort.clamp(0.5, 4.0)) as usize;
        let segments = excerpt(&training.segments, scaling, training.search_rows(usual));
        let data = FoldedData::new(&Folds::new(&segments, scaling), scaling, &wirings)?;
        if data.values() < MIN_ROWS {
            let rule = format!(
                "another unless {MIN_ROWS} rows lie in runs of {} or more",
                data.lead + SHORTEST_RUN
            );
            return Err(Error::setting("the family", rule, "state-space"));
        }
        let smallest =
            Hyperparameters { states: options.states.unwrap_or(2), units: 1, ..SIMPLEST };
        if FEWEST_STEPS * step_work(data.shape(smallest), data.training(smallest))
            > most_work(options.effort).max(most_work(Effort::Normal))
        {
            let rule = "another when there are too many columns, states or rows between measurements for this effort";
            return Err(Error::setting("the family", rule, "state-space"));
        }
        let [searched, rows] = [&segments, &training.segments]
            .map(|segments| segments.iter().map(Record::rows).sum::<usize>());
        let budget = budget(training, rows, options.effort);
        // The more rows the search does not see, the more work is kept for them.
        let share = 0.85 - 0.3 * (1.0 - searched as f64 / rows as f64);
        let entries = search(&data, options, training.bounds.is_closed_loop, share * budget);
        let mut finalists = Self {
            training,
            single: options.single,
            data,
            entries,
            budget: (1.0 - share) * budget,
            model: None,
        };
        if searched < rows {
            finalists.move_to(FoldedData::new(folds, scaling, &wirings)?);
        }
        finalists.model =
            Some(finalists.median_of(finalists.chosen(finalists.entries.iter(), PER_FOLD))?);
        Ok(finalists)
    }

    /// Trains the best networks, and the best of each fold, on longer data. They keep their order.
    fn move_to(&mut self, data: FoldedData) {
        const SHARE: f64 = 0.7;
        let (mut entries, budget) =
            (self.chosen(self.entries.iter(), MAX_MEMBERS), SHARE * self.budget);
        affordable_steps(&mut entries, &data, budget);
        for fold in 0..FOLDS {
            if entries.iter().all(|entry| entry.choices.fold != fold) {
                entries.extend(self.entries.iter().find(|entry| entry.choices.fold == fold));
            }
        }
        let steps = if self.training.bounds.progress.report("training on all rows", 0.0) {
            affordable_steps(&mut entries.clone(), &data, budget)
        } else {
            1
        };
        let train = |entry: &Entry| {
            let moved = entry
                .candidate
                .moved(self.data.training(entry.choices), data.training(entry.choices));
            let mut trained = Entry::trained(entry.choices, moved, &data, steps);
            trained.score = entry.score;
            trained
        };
        self.entries = entries.into_par_iter().with_max_len(1).map(train).collect();
        (self.data, self.budget) = (data, (1.0 - SHARE) * self.budget);
    }

    fn median_of(&self, entries: Vec<&Entry>) -> Result<AnyModel, Error> {
        let radius = median(
            &mut entries
                .iter()
                .map(|entry| entry.candidate.radius(self.data.training(entry.choices)))
                .collect::<Vec<_>>(),
        );
        let member = |entry: &Entry| {
            let data = self.data.training(entry.choices);
            let (network, prior) = entry.candidate.deploy(data, &entry.candidate.errors(data));
            let mut member = Member::new(network, prior, &self.data.wirings[entry.choices.wiring]);
            member.tune_observer(data, &entry.candidate.starts);
            member
        };
        Ok(Form::StateSpace(StateSpace::new(Parts {
            scaling: self.training.scaling.clone(),
            settling_steps: settling_steps(radius, self.data.lead, self.training.rows),
            members: entries.into_iter().map(member).collect(),
        })?)
        .into())
    }

    /// Up to `most` of the ranked `entries`: none that is far behind the first, and not too many of one fold.
    fn chosen<'e>(&self, entries: impl Iterator<Item = &'e Entry>, most: usize) -> Vec<&'e Entry> {
        const OF_ONE_FOLD: usize = 4;
        let mut folds = Vec::new();
        let has_room = |entry: &&Entry| {
            folds.push(entry.choices.fold);
            folds.iter().filter(|&&fold| fold == entry.choices.fold).count() <= OF_ONE_FOLD
        };
        let mut entries: Vec<&Entry> = entries.filter(has_room).take(most).collect();
        let within =
            |margin: f64| entries.partition_point(|entry| entry.score <= entries[0].score + margin);
        // The fewer the independent values, the less a lead says. And it takes three for a median to outvote one.
        let doubt = entries
            .first()
            .map_or(0.0, |best| 60.0 * best.correlation_time / self.data.values() as f64);
        entries.truncate(within(1.5 + doubt).max(within(2.0).min(3)));
        entries
    }
}

impl Contender for Finalists<'_> {
    fn model(&self) -> &AnyModel {
        self.model.as_ref().expect("a search ends with a model")
    }

    fn size(&self) -> usize {
        self.chosen(self.entries.iter(), MAX_MEMBERS)
            .iter()
            .map(|entry| entry.candidate.free_weights())
            .sum()
    }

    /// Each fold gets the median of the best networks that never saw it.
    fn score(&self, folds: &Folds<'_>) -> Result<Score, Error> {
        folds.score(|fold| {
            let own = self.entries.iter().filter(|entry| entry.choices.fold == fold);
            self.median_of(self.chosen(own, if self.single { 1 } else { PER_FOLD }))
        })
    }

    /// Each member alone is a plausible model.
    fn finish(&self) -> Result<(AnyModel, Vec<AnyModel>), Error> {
        let goes_on = self.training.bounds.progress.report("training on all rows", 0.5);
        let best = self.chosen(self.entries.iter(), if self.single { 3 } else { MAX_MEMBERS });
        let mut parts = finish(
            best,
            &self.data,
            &self.training.scaling,
            if goes_on { self.budget } else { 0.0 },
        );
        let of = |parts: Parts| Ok(Form::StateSpace(StateSpace::new(parts)?).into());
        let alone = parts
            .members
            .iter()
            .map(|member| of(Parts { members: vec![member.clone()], ..parts.clone() }));
        let plausible = alone.collect::<Result<_, Error>>()?;
        // The median of two is their mean, which would follow either one astray.
        if self.single || parts.members.len() == 2 {
            parts.members.truncate(1);
        }
        Ok((of(parts)?, plausible))
    }
}

/// The ways in which networks may read the inputs that `guide` found to matter: at once, or after their dead times.
///
/// Both compete, since a response that starts slowly looks like a dead time to a model of low order.
fn wirings(training: &Training, guide: &AnyModel) -> Vec<Vec<Feed>> {
    let mut inputs = training.bounds.moving.clone();
    if inputs.iter().any(|&input| guide.delay(input).is_some()) {
        inputs.retain(|&input| guide.delay(input).is_some());
    }
    let prompt: Vec<Feed> = inputs
        .into_iter()
        .map(|input| Feed { input, delay: training.bounds.earliest[input] })
        .collect();
    let late = |&Feed { input, delay }: &Feed| Feed {
        input,
        delay: delay.max(guide.delay(input).unwrap_or(0).saturating_sub(1)),
    };
    let mut wirings = vec![prompt.clone(), prompt.iter().map(late).collect()];
    wirings.dedup();
    wirings
}

/// The work of a whole fit, in about nanoseconds of one core. It grows more slowly than the data, up to a cap.
fn budget(training: &Training, rows: usize, effort: Effort) -> f64 {
    let columns = training.scaling.inputs().len() + training.scaling.outputs().len();
    let usual = 4.5e9
        * libm::pow(rows.max(200) as f64 / 1000.0, 0.55)
        * libm::pow(columns as f64 / 2.0, 0.75);
    (training.bounds.effort * usual).min(most_work(effort))
}

fn most_work(effort: Effort) -> f64 {
    match effort {
        Effort::Quick => 6.4e9,
        Effort::Normal => 44e9,
        Effort::Thorough => 220e9,
    }
}
