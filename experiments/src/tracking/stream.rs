//! Reading row by row, without looking ahead. What cannot be read is counted and stepped over.

use std::path::Path;

use anyhow::{Result, anyhow};
use dynid_identifiers::online::MAX_VALUE;

use super::feed::{Break, Faults, is_live};
use super::pace::Pace;
use crate::data::source::BadRow;
use crate::data::time::clock::Clock;
use crate::data::{ReadOptions, Signal, Source};

pub(super) struct Stream {
    source: Source,
    options: ReadOptions,
    columns: Vec<usize>,
    time: Option<usize>,
    time_is_number: Option<bool>,
    run: Option<usize>,
    count: usize,
}

impl Stream {
    /// Also returns the signals under the file's own names.
    pub fn open(
        path: &Path,
        signals: &[Signal],
        options: &ReadOptions,
    ) -> Result<(Self, Vec<Signal>)> {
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
        let stream = Self {
            source,
            options: options.clone(),
            columns,
            time,
            time_is_number: None,
            run,
            count: 0,
        };
        Ok((stream, signals))
    }

    /// Fills `values` from the next row, and says what lies before it.
    pub fn next(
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

impl Faults {
    fn count(&mut self, fault: &anyhow::Error) {
        self.bad_rows += 1;
        self.first.get_or_insert_with(|| format!("{fault:#}"));
    }
}
