//! What a run found, and why it ended.

use std::fmt;

/// A point and its value.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// In the caller's box, exactly as the objective saw it.
    pub point: Vec<f64>,
    /// Always finite.
    pub value: f64,
}

/// The state of a run at the end of one round.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Round {
    /// Evaluations since the start of the run.
    pub evaluations: usize,
    /// The lowest value so far, or +∞ while none has been finite.
    pub best: f64,
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The [`Budget`](crate::Budget) is spent.
    Budget,
    /// The [target](crate::Settings::target) is reached.
    Target,
    /// The [`Patience`](crate::Patience) ran out.
    Stalled,
    /// Every coordinate is fixed, so the box holds one point.
    SinglePoint,
    /// The observer or the caller ended it.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Budget => "the budget is spent",
            Self::Target => "the target is reached",
            Self::Stalled => "the best value stopped improving",
            Self::SinglePoint => "every coordinate is fixed",
            Self::Interrupted => "the run was interrupted",
        })
    }
}

/// The outcome of a run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The first point that gave the lowest value, or `None` if no value was finite.
    pub best: Option<Candidate>,
    /// The number of points evaluated.
    pub evaluations: usize,
    /// One entry for each round.
    pub history: Vec<Round>,
    /// Why the run ended.
    pub stop: Stop,
}

impl Summary {
    /// The lowest value, or +∞ if none was finite.
    pub fn best_value(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.value)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.best {
            Some(best) => write!(formatter, "best value {:.6e}", best.value)?,
            None => write!(formatter, "no finite value")?,
        }
        write!(
            formatter,
            " (evaluations: {}, rounds: {}); {}",
            self.evaluations,
            self.history.len(),
            self.stop
        )
    }
}
