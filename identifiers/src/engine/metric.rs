//! JᵀJ from a few windows of the data: near enough to the curvature to steer a quasi-Newton method.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, MatMut, Side};
use rand::{Rng, RngExt};

use super::data::{Data, divide};
use super::dynamics::Adjoint;
use super::estimate::Estimate;
use super::objective::{Objective, Settings};
use super::prior::Prior;
use super::solver::RIGID;

/// The values in all windows, for each parameter.
const VALUES_PER_PARAMETER: usize = 4;
const WINDOWS: usize = 4;
/// A window is no shorter than this, or slow modes would not show their weight.
const SHORTEST: usize = 1000;
/// What is added to the diagonal, as a share of it, for the matrix to factorise.
const ROUNDING: f64 = 1e-9;
/// First states take steps this many times shorter, since runs differ and their ties to the parameters are left out.
const CAUTION: f64 = 10.0;

/// An approximate curvature of the cost, for one value of the data.
#[derive(Clone, Debug)]
pub struct Metric {
    /// Among the parameters; only the lower triangle is set.
    shared: Mat<f64>,
    /// Among the first states of any one run, likewise.
    own: Mat<f64>,
}

/// A [`Metric`] with priors and damping, ready to turn gradients into steps.
pub(super) struct Inverse {
    shared: Llt<f64>,
    own: Llt<f64>,
}

impl Metric {
    /// Measures it near `estimate`, in a random window from each part of `data`. Gives `None` if that overflows.
    pub fn near<D: Adjoint>(
        estimate: &Estimate<D>,
        data: &Data,
        settings: Settings,
        random: &mut impl Rng,
    ) -> Option<Self> {
        let rows = Self::rows(estimate.dynamics.parameters().len(), data);
        let length = (rows / WINDOWS).min(data.runs.iter().map(|run| run.len()).max()?);
        let (mut unknowns, states) =
            (estimate.dynamics.parameters(), estimate.starts.len() / data.runs.len());
        let window = |part: std::ops::Range<usize>| {
            let row = random.random_range(part);
            let index = data.runs.partition_point(|run| run.end <= row);
            let (run, start) = (&data.runs[index], &estimate.starts[index * states..][..states]);
            let first = row.min(run.end.saturating_sub(length)).max(run.start);
            unknowns.extend(estimate.dynamics.state_after(&data.run(&(run.start..first)), start));
            first..run.end.min(first + length)
        };
        let mut windows = data.gather(divide(0..data.rows(), rows / length).map(window));
        // Which values count does not change what a parameter does.
        windows.counts.iter_mut().zip(&windows.y).for_each(|(counts, y)| *counts = !y.is_nan());
        let settings =
            Settings { holds_noise: true, sketches: false, has_heavy_tails: false, ..settings };
        let objective = Objective::new(&estimate.dynamics, &estimate.noise, &windows, settings);
        let armas: Vec<_> = estimate.noise.iter().map(|noise| noise.arma.clone()).collect();
        let point = objective.point(&estimate.dynamics, &armas, unknowns);
        let arrow = objective.linearise_residuals(&point, |_| false).arrow;
        let shared = arrow.shared / windows.values().max(1) as f64;
        let own =
            arrow.own.iter().cloned().reduce(|sum, block| sum + block)? / arrow.own.len() as f64;
        shared.is_all_finite().then_some(Self { shared, own })
    }

    /// The rows that it is measured on.
    pub fn rows(parameters: usize, data: &Data) -> usize {
        (VALUES_PER_PARAMETER * parameters / data.outputs).max(WINDOWS * SHORTEST).min(data.rows())
    }

    /// The mean of this and an `older` one of the same size, which has seen other windows.
    pub fn blended(self, older: &Self) -> Self {
        Self { shared: (self.shared + &older.shared) / 2.0, ..self }
    }

    /// For so many `values`, with the `priors` of the parameters and then of first states, and each parameter's `damping`.
    pub(super) fn inverse(
        &self,
        values: usize,
        priors: &[Prior],
        damping: &[f64],
    ) -> Option<Inverse> {
        let factor = |mut matrix: Mat<f64>, priors: &[Prior], damping: &[f64]| {
            for (i, prior) in priors.iter().enumerate().take(matrix.nrows()) {
                let total = matrix[(i, i)] + prior.precision + damping.get(i).unwrap_or(&0.0);
                matrix[(i, i)] = total * if prior.is_free() { 1.0 + ROUNDING } else { RIGID };
            }
            matrix.llt(Side::Lower).ok()
        };
        Some(Inverse {
            shared: factor(&self.shared * values as f64, priors, damping)?,
            own: factor(&self.own * CAUTION, &priors[self.shared.nrows()..], &[])?,
        })
    }
}

impl Inverse {
    /// Multiplies a list of the parameters, and then of each run's first state.
    pub fn apply(&self, vector: &mut [f64]) {
        let (shared, own) = vector.split_at_mut(self.shared.L().nrows());
        for (factor, values) in [(&self.shared, shared), (&self.own, own)] {
            let (rows, columns) = (factor.L().nrows(), values.len() / factor.L().nrows());
            factor.solve_in_place(MatMut::from_column_major_slice_mut(values, rows, columns));
        }
    }
}
