//! The folder of results: which tables it holds, and how they are saved and read back.

use std::path::Path;

use anyhow::Result;

use super::claim::Claim;
use super::trials::Timing;
use super::{Request, arm, pendulum};
use crate::data::parquet;
use crate::data::table::{Row, Table, table_row};

table_row! {
    /// What a paper's tables were computed from.
    Origin in "origins.parquet" {
        paper: String,
        seed: u64,
        /// `full` or `quick`.
        size: String,
        /// The user's files; empty for the simulated rig.
        data: String,
        test: String,
        version: String,
    }
}

impl Origin {
    pub fn new(paper: &str, request: &Request, quick: bool) -> Self {
        let (data, test) = request.logs.as_ref().map(|logs| logs.names()).unwrap_or_default();
        let size = if quick { "quick" } else { "full" }.to_owned();
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Self { paper: paper.to_owned(), seed: request.seed, size, data, test, version }
    }

    pub fn is_simulated(&self) -> bool {
        self.data.is_empty()
    }
}

/// Declares the tables of one paper, with the means to save and read them all.
macro_rules! paper_tables {
    ($($field:ident: $row:ty,)*) => {
        /// Everything that the paper's part of the report is drawn from.
        pub struct Tables {
            pub origin: $crate::papers::results::Origin,
            pub timings: Vec<$crate::papers::trials::Timing>,
            $(pub $field: Vec<$row>,)*
        }

        impl Tables {
            /// The tables that have files of their own.
            pub fn files(&self) -> Vec<(&'static str, $crate::data::table::Table)> {
                vec![$($crate::papers::results::file_of(&self.$field)),*]
            }

            /// Reads the tables of the run that `origin` describes.
            pub fn read(folder: &std::path::Path, origin: $crate::papers::results::Origin) -> anyhow::Result<Self> {
                let mut timings: Vec<$crate::papers::trials::Timing> = $crate::papers::results::read_rows(folder)?;
                timings.retain(|timing| timing.paper == origin.paper);
                Ok(Self { origin, timings, $($field: $crate::papers::results::read_rows(folder)?,)* })
            }
        }
    };
}

pub(crate) use paper_tables;

pub fn file_of<R: Row>(rows: &[R]) -> (&'static str, Table) {
    (R::FILE, R::to_table(rows))
}

pub fn read_rows<R: Row>(folder: &Path) -> Result<Vec<R>> {
    R::from_table(&parquet::read(&folder.join(R::FILE))?)
}

/// The tables of one paper or both.
#[derive(Default)]
pub struct Results {
    pub pendulum: Option<pendulum::Tables>,
    pub arm: Option<arm::Tables>,
}

impl Results {
    /// Takes each paper that these results lack from an earlier run in `folder`, so that the report keeps it.
    pub fn complete_from(&mut self, folder: &Path) -> Result<()> {
        if (self.pendulum.is_some() && self.arm.is_some()) || !folder.join(Origin::FILE).exists() {
            return Ok(());
        }
        for origin in read_rows::<Origin>(folder)? {
            if origin.paper == pendulum::PAPER && self.pendulum.is_none() {
                self.pendulum = Some(pendulum::Tables::read(folder, origin)?);
            } else if origin.paper == arm::PAPER && self.arm.is_none() {
                self.arm = Some(arm::Tables::read(folder, origin)?);
            }
        }
        Ok(())
    }

    /// Every table, with its file name.
    pub fn files(&self) -> Vec<(&'static str, Table)> {
        let (mut files, mut origins, mut timings) = (Vec::new(), Vec::new(), Vec::<Timing>::new());
        let pendulum =
            self.pendulum.iter().map(|tables| (tables.files(), &tables.origin, &tables.timings));
        let arm = self.arm.iter().map(|tables| (tables.files(), &tables.origin, &tables.timings));
        for (own_files, origin, own_timings) in pendulum.chain(arm) {
            files.extend(own_files);
            origins.push(origin.clone());
            timings.extend_from_slice(own_timings);
        }
        files.extend([file_of(&self.claims()), file_of(&timings), file_of(&origins)]);
        files
    }

    pub fn claims(&self) -> Vec<Claim> {
        self.pendulum
            .iter()
            .flat_map(pendulum::claims)
            .chain(self.arm.iter().flat_map(arm::claims))
            .collect()
    }
}
