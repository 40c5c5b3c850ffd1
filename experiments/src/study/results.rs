//! A finished study, and its tables.

use super::Study;
use super::grid::{Setting, Value};
use super::ranking::{self, Group};
use super::runner::Outcome;
use super::tasks::objective::variances;
use super::tasks::{Measures, Task};
use crate::data::table::{Cell, Table, Values};

/// Every pair of settings is compared among this many of the best in a group.
const COMPARED: usize = 20;

/// The outcome of every trial of a study.
pub struct Results<'a> {
    pub(crate) study: &'a Study,
    pub(crate) seeds: Vec<u64>,
    /// In the runner's order.
    pub(crate) outcomes: Vec<Outcome>,
}

/// One finished trial.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    task: &'static Task,
    pub trial: usize,
    pub seed: u64,
    pub setting_index: usize,
    pub setting: &'a Setting,
    pub outcome: &'a Outcome,
}

impl<'a> Run<'a> {
    /// What the trial found. A failed one found nothing.
    pub fn measures(&self) -> &'a Measures {
        static NOTHING: Measures = Measures { figures: vec![], curve: vec![], candidate: vec![] };
        self.outcome.result.as_ref().unwrap_or(&NOTHING)
    }

    /// One of the task's figures. It is NaN if the trial failed.
    pub fn figure(&self, name: &str) -> f64 {
        let place = self.task.figures.iter().position(|known| *known == name);
        self.figure_at(place.unwrap_or_else(|| panic!("the task has no figure `{name}`")))
    }

    fn figure_at(&self, place: usize) -> f64 {
        self.measures().figures.get(place).copied().unwrap_or(f64::NAN)
    }
}

impl Results<'_> {
    /// Each table with its file name. Only `timings.parquet` differs between two runs on one machine.
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        let groups = ranking::groups(self);
        vec![
            ("trials.parquet", self.trials()),
            ("summary.parquet", self.summary(&groups)),
            ("comparisons.parquet", self.comparisons(&groups)),
            ("convergence.parquet", self.convergence()),
            ("variances.parquet", self.variances()),
            ("timings.parquet", self.timings()),
        ]
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> + Clone {
        (0..self.outcomes.len()).map(|trial| self.run(trial))
    }

    pub(crate) fn of_setting(&self, setting: usize) -> impl Iterator<Item = Run<'_>> + Clone {
        (setting..self.outcomes.len())
            .step_by(self.study.settings.len())
            .map(|trial| self.run(trial))
    }

    /// Each trial that failed, with its reason.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (Run<'_>, &String)> {
        self.runs().filter_map(|run| Some((run, run.outcome.result.as_ref().err()?)))
    }

    /// The axes on which the settings differ.
    pub(crate) fn varied_axes(&self) -> Vec<&'static str> {
        let Study { settings, task, .. } = self.study;
        let varies = |axis: &&str| {
            let first = settings[0].get(axis).to_string();
            settings.iter().any(|setting| setting.get(axis).to_string() != first)
        };
        task.axis_names().into_iter().filter(varies).collect()
    }

    fn run(&self, trial: usize) -> Run<'_> {
        let Study { settings, task, .. } = self.study;
        let (seed, setting_index) = (self.seeds[trial / settings.len()], trial % settings.len());
        let (setting, outcome) = (&settings[setting_index], &self.outcomes[trial]);
        Run { task, trial, seed, setting_index, setting, outcome }
    }

    fn trials(&self) -> Table {
        let mut table = Columns::of(self.runs())
            .add("trial", |run| run.trial)
            .add("seed", |run| run.seed)
            .add("setting", |run| run.setting_index)
            .axes(self.study.task, |run| run.setting);
        for (place, name) in self.study.task.figures.iter().enumerate() {
            table = table.add(name, |run| run.figure_at(place));
        }
        table
            .add("failure", |run| run.outcome.result.as_ref().err().cloned().unwrap_or_default())
            .table
    }

    fn summary(&self, groups: &[Group]) -> Table {
        let rows = groups.iter().enumerate().flat_map(|(group, members)| {
            members
                .standings
                .iter()
                .zip(1usize..)
                .map(move |(standing, rank)| (group, rank, standing))
        });
        Columns::of(rows)
            .add("group", |row| row.0)
            .add("rank", |row| row.1)
            .add("setting", |row| row.2.setting)
            .axes(self.study.task, |row| &self.study.settings[row.2.setting])
            .add("trials", |_| self.seeds.len())
            .add("failed", |row| row.2.failed)
            .add("score", |_| self.study.score.to_owned())
            .add("median", |row| row.2.scores.median())
            .add("median_low", |row| row.2.scores.median_interval().0)
            .add("median_high", |row| row.2.scores.median_interval().1)
            .add("best", |row| row.2.scores.range().0)
            .add("worst", |row| row.2.scores.range().1)
            .add("p", |row| row.2.p)
            .add("p_holm", |row| row.2.p_holm)
            .table
    }

    fn comparisons(&self, groups: &[Group]) -> Table {
        let pairs = groups.iter().filter(|_| self.seeds.len() > 1).flat_map(|group| {
            let best = &group.standings[..group.standings.len().min(COMPARED)];
            (best.iter().zip(1..))
                .flat_map(move |(one, next)| best[next..].iter().map(move |other| (one, other)))
        });
        Columns::of(pairs)
            .add("setting", |(one, _)| one.setting)
            .add("other_setting", |(_, other)| other.setting)
            .add("median_ratio", |(one, other)| one.scores.median() / other.scores.median())
            .add("p", |(one, other)| one.scores.rank_test(&other.scores))
            .table
    }

    fn convergence(&self) -> Table {
        let points = self
            .runs()
            .flat_map(|run| run.measures().curve.iter().map(move |point| (run.trial, point)));
        Columns::of(points)
            .add("trial", |(trial, _)| trial)
            .add("iteration", |(_, point)| point[0] as usize)
            .add("evaluations", |(_, point)| point[1] as usize)
            .add("best", |(_, point)| point[2])
            .table
    }

    fn variances(&self) -> Table {
        let neurons = self.runs().flat_map(|run| {
            let neurons = run.measures().candidate.chunks(3).map(variances);
            self.study
                .outputs
                .iter()
                .zip(neurons)
                .map(move |(output, found)| (run.trial, output, found))
        });
        Columns::of(neurons)
            .add("trial", |row| row.0)
            .add("output", |row| row.1.clone())
            .add("initial_variance", |row| row.2.initial)
            .add("drift_variance", |row| row.2.drift)
            .add("noise_variance", |row| row.2.noise)
            .table
    }

    fn timings(&self) -> Table {
        Columns::of(self.runs())
            .add("trial", |run| run.trial)
            .add("seconds", |run| run.outcome.seconds)
            .add("shard", |run| run.outcome.process.shard.0)
            .add("instruction_set", |run| run.outcome.process.instruction_set.clone())
            .table
    }
}

/// Builds a table column by column, with a row for each item of an iterator.
struct Columns<Rows> {
    rows: Rows,
    table: Table,
}

impl<Rows: Iterator + Clone> Columns<Rows> {
    fn of(rows: Rows) -> Self {
        Self { rows, table: Table::default() }
    }

    fn add<T: Cell>(mut self, name: &str, cell: impl Fn(Rows::Item) -> T) -> Self {
        let values: Values = T::to_values(self.rows.clone().map(cell));
        self.table.columns.push((name.to_owned(), values));
        self
    }

    /// Adds a column for each axis.
    fn axes<'a>(self, task: &Task, setting: impl Fn(Rows::Item) -> &'a Setting) -> Self {
        task.axes.iter().fold(self, |table, axis| match axis.default {
            Value::Name(_) => table.add(axis.name, |row| setting(row).name(axis.name).to_owned()),
            Value::Count(_) => table.add(axis.name, |row| setting(row).count(axis.name)),
            Value::Number(_) => table.add(axis.name, |row| setting(row).number(axis.name)),
        })
    }
}
