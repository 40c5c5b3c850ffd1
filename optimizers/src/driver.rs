//! The loop that evaluates a search's batches, in parallel where that pays.

use crate::{Bounds, Error, Factory, Search, Settings, Summary};
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// [`minimize_batch`] cuts a batch only at multiples of this many points.
pub const LANES: usize = 8;

/// A batch that takes less than this is done before other threads would have woken.
const WORTH_SHARING: Duration = Duration::from_micros(100);

/// More chunks than threads even out objectives whose cost varies.
const CHUNKS_PER_THREAD: usize = 4;

/// Minimises `objective` over the box. It may return NaN or ±∞ where it is undefined.
///
/// Each batch is spread over rayon's threads, unless the previous one was too quick to be worth it.
pub fn minimize(
    method: &(impl Factory + ?Sized),
    bounds: &Bounds,
    settings: &Settings,
    objective: impl Fn(&[f64]) -> f64 + Sync,
) -> Result<Summary, Error> {
    Search::new(method, bounds, settings)?.run(objective, |_| ControlFlow::Continue(()))
}

/// As [`minimize`], for an `objective(points, values)` that scores many points at once, such as one in each vector lane.
///
/// The points lie one after another. Each call gets a multiple of [`LANES`] of them, except that with a batch's last.
/// A point's value must not depend on the others in its call.
pub fn minimize_batch(
    method: &(impl Factory + ?Sized),
    bounds: &Bounds,
    settings: &Settings,
    objective: impl Fn(&[f64], &mut [f64]) + Sync,
) -> Result<Summary, Error> {
    Search::new(method, bounds, settings)?.run_batch(objective, |_| ControlFlow::Continue(()))
}

impl Search {
    /// As [`minimize`], with an observer that sees the search after each round and may end it.
    pub fn run(
        self,
        objective: impl Fn(&[f64]) -> f64 + Sync,
        mut observer: impl FnMut(&Search) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        let dimension = self.bounds().dimension();
        let one_by_one = |points: &[f64], values: &mut [f64]| {
            values
                .iter_mut()
                .zip(points.chunks_exact(dimension))
                .for_each(|(value, point)| *value = objective(point));
        };
        self.drive(1, &one_by_one, &mut observer)
    }

    /// As [`minimize_batch`], with the observer of [`run`](Self::run).
    pub fn run_batch(
        self,
        objective: impl Fn(&[f64], &mut [f64]) + Sync,
        mut observer: impl FnMut(&Search) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        self.drive(LANES, &objective, &mut observer)
    }

    fn drive(
        mut self,
        granularity: usize,
        objective: &BatchObjective<'_>,
        observer: &mut dyn FnMut(&Search) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        let dimension = self.bounds().dimension();
        let threads = if self.settings().parallel { rayon::current_num_threads() } else { 1 };
        let mut evaluator =
            Evaluator { objective, dimension, granularity, threads, last_work: Duration::MAX };
        let mut values = Vec::new();
        while let Some(points) = self.ask()? {
            values.clear();
            values.resize(points.len() / dimension, f64::NAN);
            evaluator.evaluate(points, &mut values);
            self.tell(&values)?;
            if observer(&self).is_break() {
                break;
            }
        }
        Ok(self.finish())
    }
}

type BatchObjective<'a> = dyn Fn(&[f64], &mut [f64]) + Sync + 'a;

struct Evaluator<'a> {
    objective: &'a BatchObjective<'a>,
    dimension: usize,
    granularity: usize,
    threads: usize,
    /// Time spent in the objective on the previous batch, over all threads. It decides where values are computed,
    /// never what they are.
    last_work: Duration,
}

impl Evaluator<'_> {
    fn evaluate(&mut self, points: &[f64], values: &mut [f64]) {
        if self.threads == 1 {
            return (self.objective)(points, values);
        }
        let timed = |(points, values): (&[f64], &mut [f64])| {
            let start = Instant::now();
            (self.objective)(points, values);
            start.elapsed()
        };
        self.last_work = if self.last_work < WORTH_SHARING {
            timed((points, values))
        } else {
            let chunk = (values.len() / (CHUNKS_PER_THREAD * self.threads))
                .max(1)
                .next_multiple_of(self.granularity);
            points
                .par_chunks(chunk * self.dimension)
                .zip(values.par_chunks_mut(chunk))
                .with_max_len(1)
                .map(timed)
                .sum()
        };
    }
}
