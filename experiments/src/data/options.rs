//! The flags of every command that reads data.

use chrono_tz::Tz;

use super::source::Spelling;
use super::span::Span;
use super::time::{TimeFormat, parse_period};

/// Which rows to read, and what they mean in time.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading data")]
pub struct ReadOptions {
    /// The column of times [default: one named time, t or timestamp, or a first one of date-times]
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,
    /// The sampling period, such as 0.02 or 20ms, for a file that does not show it
    #[arg(long, value_name = "SECONDS", value_parser = parse_period)]
    pub period: Option<f64>,
    /// A column whose value changes where a new run starts
    #[arg(long, value_name = "COL")]
    pub run: Option<String>,
    /// Keep only these rows (100..5000, from 1) or times (2.5s..1min, 2024-03-01..)
    #[arg(long, value_name = "A..B", allow_hyphen_values = true)]
    pub rows: Option<Span>,
    /// Filter the data, and put them on an even grid with this period
    #[arg(long, value_name = "PERIOD", value_parser = parse_period)]
    pub resample: Option<f64>,
    /// How times are written: day-first, month-first, excel, a unit such as ms, or '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<TimeFormat>,
    /// The zone of the clock that wrote the date-times, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", value_parser = parse_zone)]
    pub timezone: Option<Tz>,
    /// How cells are spelled.
    #[command(flatten)]
    pub spelling: Spelling,
}

fn parse_zone(name: &str) -> Result<Tz, &'static str> {
    (chrono_tz::TZ_VARIANTS.into_iter())
        .find(|zone| zone.name().eq_ignore_ascii_case(name))
        .ok_or("a zone is named like Europe/Berlin, America/Chicago or UTC")
}
