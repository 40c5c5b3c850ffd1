//! A folder of results, whose files are all written before any replaces an earlier one.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files;
use crate::data::atomic::Staged;
use crate::data::parquet;
use crate::data::table::Table;

pub const REPORT: &str = "report.html";

/// Finds a folder that cannot be written before the work, not after it.
pub fn prepare(folder: &Path) -> Result<()> {
    let probe = || fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe().map(drop).with_context(|| format!("cannot write to the folder {}", folder.display()))
}

/// New files that wait for [`commit`](Self::commit). If it is dropped first, the folder stays as it was.
pub struct Update<'a> {
    folder: &'a Path,
    /// The files that were read, which no result may replace.
    inputs: Vec<&'a PathBuf>,
    staged: Vec<Staged>,
}

impl<'a> Update<'a> {
    pub fn new(folder: &'a Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self { folder, inputs: inputs.into_iter().collect(), staged: Vec::new() }
    }

    pub fn tables(&mut self, tables: Vec<(&str, Table)>) -> Result<()> {
        for (name, table) in tables {
            // Writing straight to the file, polars would report a full disk as a malformed table.
            let mut bytes = Vec::new();
            parquet::write(&table, &mut bytes)?;
            self.file(name, bytes)?;
        }
        Ok(())
    }

    pub fn file(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(name);
        files::check_outputs([&path], self.inputs.iter().copied())?;
        self.staged.push(Staged::new(&path, |file| Ok(file.write_all(contents.as_ref())?))?);
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(Staged::commit)
    }
}
