//! Records of the arm, row by row.

use crate::study::Signals;

/// 2,000 steps.
pub const SAMPLES: usize = 2001;

/// States are `[q1, q2, v1, v2]`, as measured.
#[derive(Clone)]
pub struct Recording {
    pub period: f64,
    pub torques: Vec<[f64; 2]>,
    pub states: Vec<[f64; 4]>,
}

impl Recording {
    /// Each state with its torques, and the state that followed.
    pub fn steps(&self) -> impl Iterator<Item = ([f64; 4], [f64; 2], [f64; 4])> {
        self.states
            .windows(2)
            .zip(&self.torques)
            .map(|(pair, torques)| (pair[0], *torques, pair[1]))
    }
}

impl From<&Signals> for Recording {
    fn from(signals: &Signals) -> Self {
        fn rows<const N: usize>(columns: &[Vec<f64>]) -> Vec<[f64; N]> {
            (0..columns[0].len())
                .map(|row| std::array::from_fn(|column| columns[column][row]))
                .collect()
        }
        Self {
            period: signals.period,
            torques: rows(&signals.inputs),
            states: rows(&signals.outputs),
        }
    }
}
