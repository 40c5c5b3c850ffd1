//! A run of any length, thinned as it goes to what a report can draw.

use anyhow::Result;
use dynid_identifiers::narx::NamedTerm;
use dynid_identifiers::online::Outcome;

use super::scores::Score;

/// When there are this many stretches, they merge in pairs.
const MOST_STRETCHES: usize = 1200;

/// One output over one stretch of rows.
#[derive(Clone, Default)]
pub struct Stretch {
    /// The first row and its prediction.
    pub predicted: (f64, f64),
    /// The row of the first value that arrived, and that value.
    pub measured: Option<(f64, f64)>,
    pub score: Score,
    /// The weights after the first row.
    pub terms: Vec<NamedTerm>,
}

pub struct Trace {
    /// Each output's stretches.
    pub outputs: Vec<Vec<Stretch>>,
    /// The rows in a stretch.
    pub stride: u64,
    rows: u64,
}

impl Trace {
    pub fn new(outputs: usize) -> Self {
        Self { outputs: vec![Vec::new(); outputs], stride: 1, rows: 0 }
    }

    /// Adds the row `number`, whose `values` were sampled `delay` rows before it.
    pub fn add(
        &mut self,
        (number, delay): (u64, usize),
        values: &[f64],
        outcomes: &[Outcome],
        equations: impl FnOnce() -> Result<Vec<Vec<NamedTerm>>>,
    ) -> Result<()> {
        if self.rows.is_multiple_of(self.stride) {
            if self.outputs[0].len() == MOST_STRETCHES {
                self.outputs.iter_mut().for_each(halve);
                self.stride *= 2;
            }
            for ((stretches, outcome), terms) in
                self.outputs.iter_mut().zip(outcomes).zip(equations()?)
            {
                stretches.push(Stretch {
                    predicted: (number as f64, outcome.prediction),
                    terms,
                    ..Stretch::default()
                });
            }
        }
        self.rows += 1;
        let open = self.outputs.iter_mut().filter_map(|stretches| stretches.last_mut());
        for ((stretch, outcome), &value) in
            open.zip(outcomes).zip(values).filter(|(_, value)| !value.is_nan())
        {
            stretch.measured.get_or_insert((number as f64 - delay as f64, value));
            stretch.score.add(outcome);
        }
        Ok(())
    }
}

fn halve(stretches: &mut Vec<Stretch>) {
    let mut old = std::mem::take(stretches).into_iter();
    while let (Some(mut first), Some(second)) = (old.next(), old.next()) {
        first.measured = first.measured.or(second.measured);
        first.score.merge(second.score);
        stretches.push(first);
    }
}
