//! The `[grid]` of a study file, or its several `[[grid]]`s.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::entry::Entry;
use crate::study::Registry;
use crate::study::grid::{Axis, Kind, Setting, Value};
use crate::study::tasks::Task;

const MAX_SETTINGS: usize = 100_000;

/// The settings of all grids, each once, in the order of the file.
pub fn read(
    grids: &Entry,
    task: &Task,
    outputs: &[String],
    registry: &Registry,
) -> Result<Vec<Setting>> {
    let mut spanned = 0usize;
    let grids = grids.each(|grid| {
        grid.check_keys(&task.axis_names())?;
        let choices = |axis| choices(grid, axis, outputs, registry);
        let choices = task.axes.iter().map(choices).collect::<Result<Vec<_>>>()?;
        spanned =
            spanned.saturating_add(choices.iter().map(Vec::len).fold(1, usize::saturating_mul));
        ensure!(
            spanned <= MAX_SETTINGS,
            grid.error(format_args!(
                "the grid has {spanned} settings, and the limit is {MAX_SETTINGS}"
            ))
        );
        Ok(choices)
    })?;
    let mut seen = HashSet::new();
    let settings = grids.iter().flat_map(|choices| Setting::product(task.axes, choices));
    Ok(settings.map(task.tidy).filter(|setting| seen.insert(setting.key())).collect())
}

fn choices(
    grid: &Entry,
    axis: &Axis,
    outputs: &[String],
    registry: &Registry,
) -> Result<Vec<Value>> {
    fn name(item: &Entry, known: &[impl AsRef<str>]) -> Result<Value> {
        Ok(Value::Name(known[item.choice(known)?].as_ref().to_owned().into()))
    }
    let Some(entry) = grid.get(axis.name) else {
        return Ok(match axis.kind {
            Kind::Output => outputs.iter().map(|name| Value::Name(name.clone().into())).collect(),
            _ => vec![axis.default.clone()],
        });
    };
    entry.each(|item| match &axis.kind {
        Kind::OneOf(names) => name(item, names),
        Kind::Basis => name(item, &Vec::from_iter(registry.bases.keys())),
        Kind::Optimizer => name(item, &Vec::from_iter(registry.optimizers.keys())),
        Kind::Output => name(item, outputs),
        Kind::Count(range) => item.count(range.clone()).map(Value::Count),
        Kind::Number { rule, accepts } => item.number(rule, *accepts).map(Value::Number),
    })
}
