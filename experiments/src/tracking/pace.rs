//! Finding the breaks in a stream, from nothing but the rows so far.

use serde::{Deserialize, Serialize};

/// The even steps that make a rhythm. A column that only has the name of time seldom shows so many.
const STEADY: u8 = 3;
/// By what share a step may differ from the usual one, and still be even.
const JITTER: f64 = 0.3;
/// A step of this many usual ones has lost a row.
const JUMP: f64 = 1.7;

/// The stream's rhythm and its present run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    last_time: Option<f64>,
    usual_step: f64,
    even_steps: u8,
    run: Option<String>,
}

impl Pace {
    /// Takes a row's time, in any unit. Returns whether it breaks the rhythm.
    pub(super) fn jumps_to(&mut self, time: f64) -> bool {
        let Some(step) =
            self.last_time.replace(time).map(|last| time - last).filter(|step| step.is_finite())
        else {
            return false;
        };
        if (step - self.usual_step).abs() < JITTER * self.usual_step {
            self.usual_step += (step - self.usual_step) / 8.0;
            self.even_steps = self.even_steps.saturating_add(1);
            return false;
        }
        let jumps = self.even_steps >= STEADY && !(0.0..JUMP * self.usual_step).contains(&step);
        (self.usual_step, self.even_steps) = (step, 0);
        jumps
    }

    /// Takes note of a row whose time is not known.
    pub(super) fn lose_time(&mut self) {
        self.last_time = None;
    }

    /// Takes a row's cell of the run column. Returns whether a new run starts.
    pub(super) fn starts_run(&mut self, label: &str) -> bool {
        let is_new = !label.is_empty() && self.run.as_deref() != Some(label);
        is_new && self.run.replace(label.to_owned()).is_some()
    }
}
