//! The loop over the rows: each goes to the tracker, and what comes of it to the tables and the findings.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dynid_identifiers::online::{Change, Outcome};

use super::Args;
use crate::cli::console;
use crate::data::table::{Table, Values};
use crate::report::tracking::{ChangeNote, Findings};
use crate::tracking::feed::{Break, Feed};
use crate::tracking::sink::{Cell, Sink};
use crate::tracking::state_file::State;

/// How often the state of a live run is saved, since it may end by being killed.
const SAVE_EVERY: Duration = Duration::from_secs(10);

/// The columns of `--weights`.
pub fn weights_table() -> Table {
    let columns = [
        ("sample", Values::Count(Vec::new())),
        ("output", Values::Text(Vec::new())),
        ("term", Values::Text(Vec::new())),
        ("weight", Values::Float(Vec::new())),
    ];
    Table { columns: columns.map(|(name, values)| (name.to_owned(), values)).into() }
}

pub struct Session<'a> {
    pub args: &'a Args,
    pub live: bool,
    pub state: State,
    pub feed: Feed,
    pub findings: Findings,
}

impl Session<'_> {
    /// Takes every row.
    pub fn follow(&mut self, predictions: &mut Sink, mut weights: Option<&mut Sink>) -> Result<()> {
        let name = || self.args.file.display().to_string();
        let (mut values, mut outcomes) = (vec![0.0; self.feed.signals.len()], Vec::new());
        let (mut saved, mut warned) = (Instant::now(), false);
        while let Some(row) =
            self.feed.next(&mut values, &mut self.state.pace).with_context(name)?
        {
            let State { tracker, columns, .. } = &mut self.state;
            match row.after {
                Break::None => {}
                Break::Gap => tracker.interrupt(),
                Break::NewRun => tracker.restart(),
            }
            let (u, y) = values.split_at(columns.inputs.len());
            outcomes.clear();
            outcomes.extend_from_slice(tracker.step(u, y).map_err(|error| columns.explain(error))?);
            if !row.is_filler {
                predictions.push(
                    row.time
                        .into_iter()
                        .chain(outcomes.iter().map(|outcome| outcome.prediction))
                        .map(Cell::Float),
                )?;
                self.findings.count(&values, &outcomes);
            }
            self.record(y, &outcomes, weights.as_deref_mut())?;
            if self.live && self.feed.may_wait() {
                // The summary may never come.
                if let Some(fault) = self.feed.faults.first.as_ref().filter(|_| !warned) {
                    console::warn(format_args!("{fault}; such lines are stepped over"));
                    warned = true;
                }
                predictions.flush()?;
                weights.as_deref_mut().map(Sink::flush).transpose()?;
                if let Some(path) =
                    self.args.save_state.as_ref().filter(|_| saved.elapsed() > SAVE_EVERY)
                {
                    self.state.save(path)?;
                    saved = Instant::now();
                }
            }
        }
        self.findings
            .check_some_data(
                &self.feed.faults,
                self.args.resume.is_some() || self.args.learning.model.is_some(),
            )
            .with_context(name)
    }

    /// Passes on what the last row has changed.
    fn record(
        &mut self,
        y: &[f64],
        outcomes: &[Outcome],
        weights: Option<&mut Sink>,
    ) -> Result<()> {
        let (tracker, findings) = (&self.state.tracker, &mut self.findings);
        let sample = tracker.rows();
        for &event in tracker.events() {
            let note = ChangeNote {
                sample,
                output: findings.outputs[event.output].clone(),
                change: if matches!(event.change, Change::Added(_)) { "added" } else { "dropped" },
                term: tracker.term_name(event, &findings.inputs, &findings.outputs)?,
            };
            console::note(&note);
            findings.note(note);
        }
        let equations = || Ok(tracker.equations(&findings.inputs, &findings.outputs)?);
        if let Some(trace) = &mut findings.trace {
            trace.add((sample, tracker.settings().output_delay), y, outcomes, equations)?;
        }
        let Some(weights) = weights.filter(|_| y.iter().any(|value| !value.is_nan())) else {
            return Ok(());
        };
        for ((output, terms), _) in
            findings.outputs.iter().zip(equations()?).zip(y).filter(|(_, value)| !value.is_nan())
        {
            for term in terms {
                let cells = [
                    Cell::Count(sample),
                    Cell::Text(output),
                    Cell::Text(&term.name),
                    Cell::Float(term.coefficient),
                ];
                weights.push(cells.into_iter())?;
            }
        }
        Ok(())
    }
}
