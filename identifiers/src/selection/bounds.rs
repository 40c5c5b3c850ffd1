//! What bounds every family's search: what is known of the plant, the size of the data, and the effort.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::{Effort, FitOptions, Progress, Sign};
use crate::{Error, MAX_DELAY, Record, Scaling};

/// The longest dead time that is looked for, beyond one that is given.
pub(crate) const SCANNED_DEAD_TIME: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    /// The inputs that are not constant.
    pub moving: Vec<usize>,
    /// For each input, the first lag at which it may act.
    pub earliest: Vec<usize>,
    pub signs: Vec<Option<Sign>>,
    pub stable: bool,
    pub integrator: bool,
    pub is_closed_loop: bool,
    /// The rows of the longest run.
    pub rows: usize,
    pub runs: usize,
    pub outputs: usize,
    pub scanned_dead_time: usize,
    pub longest_dead_time: f64,
    /// What every budget of work is multiplied by.
    pub effort: f64,
    pub progress: Progress,
    seed: u64,
}

impl Bounds {
    pub fn new(
        segments: &[Record],
        scaling: &Scaling,
        feedback_inputs: &[usize],
        options: &FitOptions,
    ) -> Result<Self, Error> {
        let inputs = 0..scaling.inputs().len();
        let (rows, given) =
            (segments.iter().map(Record::rows).max().unwrap_or(0), options.delay.unwrap_or(0));
        let needed = given + options.lags.unwrap_or(0) + 10;
        if rows < needed && (options.lags.is_some() || options.delay.is_some()) {
            let rule = format!("at least {needed} for these lags and this delay");
            return Err(Error::setting(
                "the number of rows in the longest unbroken record",
                rule,
                rows,
            ));
        }
        let mut signs = vec![None; inputs.len()];
        for (input, sign) in &options.sign {
            let place = input
                .parse()
                .ok()
                .and_then(|position: usize| signs.get_mut(position.checked_sub(1)?));
            *place.ok_or_else(|| {
                Error::setting("an input with a known sign", "one of the fit's inputs", input)
            })? = Some(*sign);
        }
        let earliest = |input: usize| {
            let feedthrough = options.feedthrough.unwrap_or(!feedback_inputs.contains(&input));
            options.delay.unwrap_or(usize::from(!feedthrough))
        };
        Ok(Self {
            moving: inputs
                .clone()
                .filter(|&input| !scaling.inputs()[input].is_constant())
                .collect(),
            earliest: inputs.map(earliest).collect(),
            signs,
            stable: options.stable,
            integrator: options.integrator,
            is_closed_loop: !feedback_inputs.is_empty(),
            rows,
            runs: segments.len(),
            outputs: scaling.outputs().len(),
            scanned_dead_time: (given + SCANNED_DEAD_TIME.min(rows / 3)).min(MAX_DELAY),
            longest_dead_time: (given + rows / 2).min(MAX_DELAY - 1).max(given) as f64,
            effort: match options.effort {
                Effort::Quick => 0.2,
                Effort::Normal => 1.0,
                Effort::Thorough => 5.0,
            },
            progress: options.progress.clone(),
            seed: options.seed,
        })
    }

    /// The same for data that have only this input.
    pub fn of_one(&self, input: usize) -> Self {
        let (earliest, signs) = (vec![self.earliest[input]], vec![self.signs[input]]);
        Self { moving: vec![0], earliest, signs, ..self.clone() }
    }

    /// Holding an input takes a sample by itself.
    pub fn shortest_dead_time(&self, input: usize) -> f64 {
        self.earliest[input].saturating_sub(1) as f64
    }

    /// The longest dead time that counts as short. A longer one may only line one step up with the response to another,
    /// so it must never crowd out these.
    pub fn prompt(&self, input: usize) -> usize {
        self.shortest_dead_time(input) as usize + 25
    }

    /// The first rows of a run, whose outputs are known to answer to inputs from before it.
    pub fn blind_rows(&self) -> usize {
        self.earliest.iter().max().map_or(0, |rows| rows.saturating_sub(1).min(self.rows / 2))
    }

    pub fn allows_sign(&self, input: usize, gain: f64) -> bool {
        self.signs[input].is_none_or(|sign| gain * f64::from(sign as i8) >= 0.0)
    }

    /// One of many independent generators that the seed gives.
    pub fn random(&self, stream: usize) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(stream as u64);
        random
    }
}
