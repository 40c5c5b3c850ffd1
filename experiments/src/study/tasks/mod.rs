//! What a trial does. Each task has its axes, the figures that it measures, and a function from one to the other.

pub mod identify;
pub mod objective;
pub mod rhonn;
pub mod tune;

use anyhow::{Result, ensure};
use dynid_basis::Basis;
use dynid_identifiers::online::{DelayLine, Lags};

use super::grid::{Axis, Kind, Setting, Value};
use super::{Signals, Study};

pub static TASKS: [&Task; 2] = [&identify::TASK, &tune::TASK];

pub struct Task {
    pub name: &'static str,
    pub axes: &'static [Axis],
    /// The names of a trial's [`Measures::figures`].
    pub figures: &'static [&'static str],
    /// The figures that can rank settings, the lowest first. The first is the default.
    pub scores: &'static [&'static str],
    /// The default of [`Study::group_by`].
    pub group_by: &'static [&'static str],
    /// Whether a trial draws random numbers. If so it sees all measured records at once; if not, each is a repeat.
    pub is_random: bool,
    /// The most measured rows that it takes on.
    pub max_rows: usize,
    /// Resets the axes that have no effect in a setting, so that settings which differ only there count once.
    pub tidy: fn(Setting) -> Setting,
    pub run: fn(&Trial) -> Result<Measures>,
}

impl Task {
    pub fn axis_names(&self) -> Vec<&'static str> {
        self.axes.iter().map(|axis| axis.name).collect()
    }
}

/// One setting with one seed, and the records for it.
pub struct Trial<'a> {
    pub study: &'a Study,
    pub setting: &'a Setting,
    pub seed: u64,
    pub training: &'a [Signals],
    pub test: Option<&'a Signals>,
}

/// What a trial found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measures {
    pub figures: Vec<f64>,
    /// A search's progress: the iteration, the evaluations so far, and the lowest objective.
    pub curve: Vec<[f64; 3]>,
    /// A search's best candidate.
    pub candidate: Vec<f64>,
}

const SCALING: Axis =
    Axis { name: "scaling", kind: Kind::OneOf(&["range", "none"]), default: Value::name("range") };
const BASIS: Axis = Axis { name: "basis", kind: Kind::Basis, default: Value::name("volterra") };
const LAGS: Axis = Axis { name: "lags", kind: Kind::Count(1..=100), default: Value::Count(2) };
const ORDER: Axis = Axis { name: "order", kind: Kind::Count(1..=100), default: Value::Count(2) };

/// A learner's covariance takes 8 bytes times the square of this.
const MAX_TERMS: usize = 3000;

impl Trial<'_> {
    fn is_scaled(&self) -> bool {
        self.setting.name("scaling") == "range"
    }

    /// The lagged values and the terms of the setting's NARX network.
    fn narx(&self) -> Result<(DelayLine, Basis)> {
        let (lags, rows) = (self.setting.count("lags"), self.shortest_record());
        ensure!(4 * lags <= rows, "{lags} lags are too many for a record of {rows} rows");
        let past =
            DelayLine::new(Lags { output: lags, input: lags }, self.training[0].inputs.len())?;
        let build = &self.study.registry.bases[self.setting.name("basis")];
        let basis = build(past.width(), self.setting.count("order"))?;
        let terms = basis.terms().len();
        ensure!(terms <= MAX_TERMS, "the network has {terms} terms, and the limit is {MAX_TERMS}");
        Ok((past, basis))
    }

    fn shortest_record(&self) -> usize {
        self.training.iter().chain(self.test).map(Signals::rows).min().unwrap_or(0)
    }
}
