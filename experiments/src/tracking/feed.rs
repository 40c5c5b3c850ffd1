//! The rows of a file or a live pipe, one at a time. What cannot be read is counted and stepped over.

use std::path::Path;

use anyhow::{Result, anyhow};
use dynid_identifiers::online::MAX_VALUE;

use super::pace::Pace;
use crate::data::source::BadRow;
use crate::data::time::clock::Clock;
use crate::data::{Measurements, ReadOptions, Signal, Source};

/// What lies between a row and the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Break {
    None,
    /// Rows were lost.
    Gap,
    NewRun,
}

pub struct Row {
    pub after: Break,
    /// The seconds of a resampled row, which is not the file's own.
    pub time: Option<f64>,
    /// Whether the row only fills a gap, so that the file does not have it.
    pub is_filler: bool,
}

/// What went wrong on the way.
#[derive(Default)]
pub struct Faults {
    /// Rows that had the wrong number of cells, or a cell that is no number.
    pub bad_rows: u64,
    pub first: Option<String>,
    pub time_jumps: u64,
    /// What the reader of a whole file found.
    pub warnings: Vec<String>,
}

pub struct Feed {
    /// The signals, under the file's own names.
    pub signals: Vec<Signal>,
    pub faults: Faults,
    rows: Rows,
}

enum Rows {
    Streamed(Box<Stream>),
    /// Resampling, and choosing rows by time, need the whole file.
    Loaded {
        data: Box<Measurements>,
        next: usize,
    },
}

struct Stream {
    source: Source,
    options: ReadOptions,
    columns: Vec<usize>,
    time: Option<usize>,
    time_is_number: Option<bool>,
    run: Option<usize>,
    count: usize,
}

/// Whether rows may still be on their way, as in a pipe.
pub fn is_live(path: &Path) -> bool {
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    !path.is_file()
}

impl Feed {
    /// The errors leave naming the file to the caller.
    pub fn open(path: &Path, signals: &[Signal], options: &ReadOptions) -> Result<Self> {
        if options.resample.is_some()
            || options.rows.as_ref().is_some_and(|span| span.is_of_times())
        {
            let mut data =
                Measurements::read(Source::open(path, &options.spelling)?, signals, options)?;
            let faults =
                Faults { warnings: std::mem::take(&mut data.warnings), ..Faults::default() };
            return Ok(Self {
                signals: data.signals.clone(),
                faults,
                rows: Rows::Loaded { data: data.into(), next: 0 },
            });
        }
        let open = if is_live(path) { Source::live } else { Source::open };
        let mut source = open(path, &options.spelling)?;
        let header = source.header();
        let (signals, columns): (Vec<Signal>, Vec<usize>) =
            signals.iter().map(|signal| signal.resolve(header)).collect::<Result<_>>()?;
        let find = |name: &Option<String>| name.as_ref().map(|name| header.find(name)).transpose();
        let run = find(&options.run)?;
        let guess = || {
            header.likely_times().find(|&column| !columns.contains(&column) && Some(column) != run)
        };
        let time = find(&options.time)?.or_else(|| guess().filter(|_| options.period.is_none()));
        source.choose(&columns.iter().copied().chain(time).chain(run).collect::<Vec<_>>())?;
        let stream = Stream {
            source,
            options: options.clone(),
            columns,
            time,
            time_is_number: None,
            run,
            count: 0,
        };
        Ok(Self { signals, faults: Faults::default(), rows: Rows::Streamed(stream.into()) })
    }

    /// Fills `values` from the next row, with NaN for what is missing or unreadable.
    pub fn next(&mut self, values: &mut [f64], pace: &mut Pace) -> Result<Option<Row>> {
        match &mut self.rows {
            Rows::Streamed(stream) => {
                let after = stream.next(values, pace, &mut self.faults)?;
                for (value, signal) in values.iter_mut().zip(&self.signals) {
                    *value = signal.function.map_or(*value, |function| function.apply(*value));
                }
                Ok(after.map(|after| Row { after, time: None, is_filler: false }))
            }
            Rows::Loaded { data, next } if *next < data.rows() => {
                let row = std::mem::replace(next, *next + 1);
                values
                    .iter_mut()
                    .zip(&data.columns)
                    .for_each(|(value, column)| *value = column[row]);
                let starts_run =
                    row > 0 && data.records.binary_search_by_key(&row, |rows| rows.start).is_ok();
                Ok(Some(Row {
                    after: if starts_run { Break::NewRun } else { Break::None },
                    time: data
                        .times
                        .as_ref()
                        .filter(|_| data.lines.is_empty())
                        .map(|times| times[row]),
                    is_filler: data.lines.get(row) == Some(&0),
                }))
            }
            Rows::Loaded { .. } => Ok(None),
        }
    }
}

impl Faults {
    fn count(&mut self, fault: &anyhow::Error) {
        self.bad_rows += 1;
        self.first.get_or_insert_with(|| format!("{fault:#}"));
    }
}

impl Stream {
    fn next(
        &mut self,
        values: &mut [f64],
        pace: &mut Pace,
        faults: &mut Faults,
    ) -> Result<Option<Break>> {
        let wanted = self.options.rows.as_ref().map_or(0..=usize::MAX, |span| span.rows());
        let mut fault = loop {
            if self.count >= *wanted.end() {
                return Ok(None);
            }
            let fault = match self.source.advance() {
                Ok(false) => return Ok(None),
                Ok(true) => None,
                Err(error) if error.is::<BadRow>() => Some(error),
                Err(error) => return Err(error),
            };
            self.count += 1;
            if self.count >= *wanted.start() {
                break fault;
            }
        };
        values.fill(f64::NAN);
        if let Some(fault) = fault {
            faults.count(&fault);
            pace.lose_time();
            return Ok(Some(Break::None));
        }
        for (value, &column) in values.iter_mut().zip(&self.columns) {
            match self.source.number(column) {
                Ok(number) if number.abs() > MAX_VALUE => {
                    fault = Some(anyhow!(
                        "{}: {number:e} is past the limit of {MAX_VALUE:e}",
                        self.source.place(column)
                    ))
                }
                Ok(number) => *value = number,
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        fault.inspect(|fault| faults.count(fault));

        let jumps = match self.time() {
            Some(time) => pace.jumps_to(time),
            None => {
                pace.lose_time();
                false
            }
        };
        if self.run.is_some_and(|column| pace.starts_run(&self.source.text(column))) {
            return Ok(Some(Break::NewRun));
        }
        faults.time_jumps += u64::from(jumps);
        Ok(Some(if jumps { Break::Gap } else { Break::None }))
    }

    /// The row's time, in whatever unit, if it can be read.
    fn time(&mut self) -> Option<f64> {
        let (column, source) = (self.time?, &mut self.source);
        if self.time_is_number.is_none() && !source.text(column).is_empty() {
            let has_pattern = self
                .options
                .time_format
                .as_ref()
                .is_some_and(|format| format.to_string().contains('%'));
            self.time_is_number = Some(!has_pattern && source.number(column).is_ok());
        }
        if self.time_is_number? {
            return source.number(column).ok().filter(|time| !time.is_nan());
        }
        // A clock keeps every row that it reads, so each row gets its own.
        let mut clock =
            Clock::new(source, column, self.options.time_format.as_ref(), self.options.timezone);
        clock.read(source).ok()?;
        clock.finish().ok()?.seconds.pop()
    }
}
