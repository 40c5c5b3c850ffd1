//! `dynid simulate`: example data from the papers' rigs.

use std::path::PathBuf;

use anyhow::Result;
use dynid_plants::Record;

use crate::data::output;
use crate::data::table::{Table, Values};
use crate::papers::logs::Layout;
use crate::papers::{arm, pendulum};
use crate::study::plants::pendulum_noise;

const MAX_SAMPLES: i64 = 10_000_000;

#[derive(clap::Args)]
pub struct Args {
    rig: Rig,
    /// The number of rows [default: 7500 for the pendulum, 2001 for the arm]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_SAMPLES))]
    samples: Option<u32>,
    /// Fixes the noise
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The .csv or .parquet file to write [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", value_parser = output::parse_table_path)]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rig {
    /// A cart-pendulum, balanced by a fuzzy controller
    CartPendulum,
    /// A two-link arm, driven in open loop
    Arm,
}

pub fn run(args: Args) -> Result<()> {
    let samples = |default| args.samples.map_or(default, |samples| samples as usize);
    let table = match args.rig {
        Rig::CartPendulum => {
            let mut noise = pendulum_noise(args.seed);
            let record = dynid_plants::pendulum::Setup::default()
                .record(samples(pendulum::recording::SAMPLES), &mut noise)?;
            to_table(&record, &pendulum::LAYOUT)
        }
        Rig::Arm => {
            let record = dynid_plants::arm::Setup::default()
                .record(samples(arm::recording::SAMPLES), args.seed)?;
            to_table(&record, &arm::LAYOUT)
        }
    };
    output::write(&table, args.output.as_deref())
}

fn to_table<const U: usize>(record: &Record<4, 4, U>, layout: &Layout) -> Table {
    // Dividing by the rate gives 0.35 where multiplying by the period gives 0.35000000000000003.
    let rate = record.period.recip();
    let time = (0..record.inputs.len()).map(|row| row as f64 / rate).collect();
    let inputs = (0..U).map(|input| record.inputs.iter().map(|row| row[input]).collect());
    let outputs = (0..4).map(|output| record.measurements.iter().map(|row| row[output]).collect());
    let names = ["time"].into_iter().chain(layout.roles()).map(str::to_owned);
    Table {
        columns: names
            .zip([time].into_iter().chain(inputs).chain(outputs).map(Values::Float))
            .collect(),
    }
}
