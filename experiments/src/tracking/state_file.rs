//! The state file of `track`: all that the next row needs, as versioned JSON.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dynid_identifiers::online::Tracker;
use serde::{Deserialize, Serialize};

use super::pace::Pace;
use crate::data::{atomic, stored};
use crate::model_file::Columns;

/// The version that is written, and the newest that is read.
const FORMAT_VERSION: i64 = 1;
const MOST_BYTES: u64 = 4 << 30;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    format_version: i64,
    pub columns: Columns,
    pub pace: Pace,
    pub tracker: Tracker,
}

/// The part that every version has.
#[derive(Deserialize)]
struct Version {
    format_version: Option<i64>,
}

impl State {
    pub fn new(columns: Columns, tracker: Tracker) -> Self {
        Self { format_version: FORMAT_VERSION, columns, pace: Pace::default(), tracker }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        atomic::write(path, |out| {
            serde_json::to_writer(&mut *out, self)?;
            Ok(writeln!(out)?)
        })
    }

    pub fn load(path: &Path) -> Result<Self> {
        const DAMAGED: &str =
            "it is not a state file from `dynid track --save-state`, or it is damaged";
        let load = || {
            let text = stored::read_text(path, MOST_BYTES)?;
            let Version { format_version } = serde_json::from_str(&text).context(DAMAGED)?;
            stored::check_version(format_version, FORMAT_VERSION, "state")?;
            let state: Self = serde_json::from_str(&text).context(DAMAGED)?;
            ensure!(
                state.tracker.shape() == (state.columns.inputs.len(), state.columns.outputs.len()),
                "the state file is damaged: its columns do not fit its tracker"
            );
            Ok(state)
        };
        load().with_context(|| path.display().to_string())
    }
}
