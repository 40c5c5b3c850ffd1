//! The study file: TOML that is checked in full before any trial runs.

mod entry;
mod settings;
mod source;

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::tasks::{TASKS, Task};
use super::{Registry, Source, Study};
use crate::data::stored::check_version;
use entry::Entry;

/// The newest version that is read.
const FORMAT_VERSION: i64 = 1;
pub const MAX_BYTES: u64 = 1 << 20;
pub const MAX_TRIALS: usize = 1_000_000;

const KEYS: &[&str] = &[
    "format_version",
    "title",
    "task",
    "seeds",
    "score",
    "group_by",
    "plant",
    "data",
    "rhonn",
    "grid",
];

pub fn parse(text: &str, registry: &Registry) -> Result<Study> {
    let root = Entry::root(text)?;
    if let Some(version) = root.get("format_version") {
        check_version(version.typed("a whole number").ok(), FORMAT_VERSION, "study")?;
    }
    root.check_keys(KEYS)?;
    let task = TASKS[root.require("task")?.choice(&TASKS.map(|task| task.name))?];
    let (source, outputs) = match (root.get("plant"), root.get("data")) {
        (Some(plant), None) => source::plant(&plant, registry)?,
        (None, Some(data)) => source::data(&data)?,
        _ => bail!("a study needs either a [plant] or a [data] table, and not both"),
    };
    Ok(Study {
        title: root.get("title").map_or(Ok("A study".to_owned()), |title| title.text())?,
        text: text.to_owned(),
        task,
        fixed_weights: root
            .get("rhonn")
            .map(|rhonn| fixed_weights(&rhonn, &outputs))
            .transpose()?,
        settings: settings::read(&root.table_or_empty("grid"), task, &outputs, registry)?,
        seeds: root.get("seeds").map_or(Ok(vec![0]), |entry| seeds(&entry, task, &source))?,
        salt: 0,
        score: root
            .get("score")
            .map_or(Ok(task.scores[0]), |entry| score(&entry, task, &source))?,
        group_by: root
            .get("group_by")
            .map_or(Ok(task.group_by.to_vec()), |axes| group_by(&axes, task))?,
        source,
        outputs,
        registry: registry.clone(),
    })
}

/// `seeds = 3` is `seeds = [0, 1, 2]`.
fn seeds(entry: &Entry, task: &Task, source: &Source) -> Result<Vec<u64>> {
    let mut seen = HashSet::new();
    let distinct = |item: &Entry| match item.typed("a whole number from 0")? {
        seed if seen.insert(seed) => Ok(seed),
        seed => Err(item.error(format_args!("the seed {seed} is listed twice"))),
    };
    let seeds = match entry.is_list() {
        true => entry.each(distinct)?,
        false => (0..entry.count(1..=MAX_TRIALS)? as u64).collect(),
    };
    // Copies of one trial would pass for evidence in the rank test.
    let seeds_matter =
        task.is_random || matches!(source, Source::Plant(plant) if plant.seed.is_none());
    ensure!(
        seeds_matter || seeds.len() == 1,
        entry.error(format_args!(
            "`{}` draws nothing at random, so on fixed records every seed would give the same trial; remove `seeds`",
            task.name
        ))
    );
    Ok(seeds)
}

fn score(entry: &Entry, task: &Task, source: &Source) -> Result<&'static str> {
    let score = task.scores[entry.choice(task.scores)?];
    let has_test = match source {
        Source::Plant(plant) => plant.test.is_some(),
        Source::Files(files) => files.test.is_some(),
    };
    ensure!(
        has_test || !score.starts_with("test_"),
        entry.error(format_args!("`{score}` needs a `test` in [plant] or [data]"))
    );
    Ok(score)
}

fn group_by(entry: &Entry, task: &Task) -> Result<Vec<&'static str>> {
    let axes = task.axis_names();
    entry.items().iter().map(|item| Ok(axes[item.choice(&axes)?])).collect()
}

fn fixed_weights(rhonn: &Entry, outputs: &[String]) -> Result<Vec<f64>> {
    rhonn.check_keys(&["fixed_weights"])?;
    let entry = rhonn.require("fixed_weights")?;
    let weights = entry.each(|weight| weight.number("finite numbers", f64::is_finite))?;
    ensure!(
        weights.len() == outputs.len(),
        entry.must_be(format_args!("{} numbers, one for each output", outputs.len()))
    );
    Ok(weights)
}
