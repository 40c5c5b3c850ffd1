//! The penalised simulation error of a network, and its normal equations.
//!
//! The parameters are the network's weights, then the first state of each run.

use dynid_estimators::batch::{NormalEquations, Problem};
use dynid_estimators::dot;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use pulp::Arch;

use super::network::Network;
use super::noise::Noise;
use super::pieces::Pieces;
use super::sensitivity::{Sweep, Tap, row_length};
use super::stability::spectral_radius;
use super::stepper::simulate;

/// Once there are more than twice this many values for each weight, they share rows of the Jacobian.
const ROWS_PER_WEIGHT: usize = 16;

/// The price of a mode that grows e-fold over the record, in units of the noise's variance. Without it, a plant with
/// an integrator gets a slightly unstable model, which fits by cancellation and fails from any other start.
const STIFFNESS: f64 = 100.0;

/// Values share rows in windows of this many rows, so that neighbours never meet and the window stays in cache.
const WINDOW: usize = 64;

/// Σ residual² + Σ precision · parameter² + (rows · max(0, spectral radius − 1))² · stiffness.
///
/// JᵀJ would cost more than all else on a long record. So values are added, with random signs, into a few rows
/// for each weight (a count sketch), which leaves JᵀJ right on average. The cost and its gradient stay exact, and
/// with them the minimum.
pub(super) struct Cost<'a> {
    pieces: &'a Pieces,
    network: Network,
    taps: Vec<Tap>,
    /// Where each run's rows of the Jacobian start, and where the last ends.
    buckets: Vec<usize>,
    precisions: Vec<f64>,
    /// The slopes at which the spectral radius is taken.
    slopes: Vec<f64>,
    stiffness: f64,
    errors: Vec<f64>,
    residuals: Vec<f64>,
    /// The parameters that `residuals` belong to.
    evaluated: Vec<f64>,
    jacobian: Vec<f64>,
    /// The residuals at the last linearisation, added up as the Jacobian's rows are.
    origin: Vec<f64>,
}

impl<'a> Cost<'a> {
    /// Each output is whitened by its `noise`.
    pub fn new(
        pieces: &'a Pieces,
        network: &Network,
        noise: &[Noise],
        precisions: Vec<f64>,
        slopes: Vec<f64>,
    ) -> Self {
        let (p, counts) = (pieces.outputs, &pieces.counts);
        let values = counts.iter().filter(|&&counts| counts).count();
        let sharing = sharing(values, network.weights.len());
        let whiteners: Vec<_> =
            noise.iter().map(|one| [one.whitener(false), one.whitener(true)]).collect();
        let (mut taps, mut buckets) = (vec![Tap::default(); counts.len()], vec![0]);
        let mut first_free = 0;
        for run in &pieces.runs {
            let (cells, base) = (pieces.cells(run), first_free);
            for (seen, cell) in cells.clone().filter(|&cell| counts[cell]).enumerate() {
                let follows = cell >= cells.start + p && counts[cell - p];
                let (gain, carry) = whiteners[cell % p][usize::from(follows)];
                let bucket = base + seen / (WINDOW * sharing) * WINDOW + seen % WINDOW;
                let sign = random_sign(cell);
                taps[cell] = Tap { gain: sign * gain, carry: sign * carry, bucket };
                first_free = first_free.max(bucket + 1);
            }
            buckets.push(first_free);
        }
        Self {
            pieces,
            network: network.clone(),
            taps,
            buckets,
            precisions,
            slopes,
            stiffness: (pieces.rows() as f64).powi(2) * STIFFNESS,
            errors: vec![0.0; counts.len()],
            residuals: vec![0.0; counts.len()],
            evaluated: Vec::new(),
            jacobian: vec![0.0; first_free.max(1) * row_length(network)],
            origin: Vec::new(),
        }
    }

    fn evaluate(&mut self, parameters: &[f64]) {
        if parameters == self.evaluated {
            return;
        }
        parameters.clone_into(&mut self.evaluated);
        let (weights, starts) = parameters.split_at(self.network.weights.len());
        self.network.weights.copy_from_slice(weights);
        simulate_runs(&self.network, self.pieces, starts, &mut self.errors);
        for (error, measured) in self.errors.iter_mut().zip(&self.pieces.y) {
            *error = if measured.is_nan() { 0.0 } else { *error - measured };
        }
        let before = std::iter::repeat_n(&0.0, self.pieces.outputs).chain(&self.errors);
        for (((residual, tap), error), before) in
            self.residuals.iter_mut().zip(&self.taps).zip(&self.errors).zip(before)
        {
            *residual = tap.gain * error - tap.carry * before;
        }
    }

    fn instability(&self) -> f64 {
        spectral_radius(&self.network.transition(&self.slopes), self.network.shape.states) - 1.0
    }

    /// The derivative of the spectral radius by each weight, through differences in the entries of ∂x⁺/∂x.
    fn instability_slopes(&self, excess: f64) -> Vec<f64> {
        const STEP: f64 = 1e-7;
        let shape = self.network.shape;
        let (n, signals) = (shape.states, shape.signals());
        let mut transition = self.network.transition(&self.slopes);
        let mut slopes = Network::zeros(shape, self.network.unit);
        for at in 0..n * n {
            transition[at] += STEP;
            let change = (spectral_radius(&transition, n) - 1.0 - excess) / STEP;
            transition[at] -= STEP;
            let (row, column) = (at / n, shape.first_state() + at % n);
            slopes.outer_row_mut(row)[column] = change;
            for (unit, slope) in self.slopes.iter().enumerate() {
                slopes.outer_row_mut(row)[signals + unit] +=
                    change * slope * self.network.hidden_row(unit)[column];
                slopes.hidden_row_mut(unit)[column] +=
                    change * slope * self.network.outer_row(row)[signals + unit];
            }
        }
        slopes.weights
    }

    fn sketched_residuals(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.jacobian.len() / row_length(&self.network)];
        self.taps
            .iter()
            .zip(&self.residuals)
            .for_each(|(tap, residual)| sums[tap.bucket] += residual);
        sums
    }

    fn rows_of(&self, runs: std::ops::Range<usize>) -> MatRef<'_, f64> {
        let (length, first, end) =
            (row_length(&self.network), self.buckets[runs.start], self.buckets[runs.end]);
        MatRef::from_row_major_slice(
            &self.jacobian[first * length..end * length],
            end - first,
            length,
        )
    }
}

impl Problem for Cost<'_> {
    fn cost(&mut self, parameters: &[f64]) -> f64 {
        self.evaluate(parameters);
        let squares: f64 = dot(&self.residuals, &self.residuals);
        let ridge: f64 =
            parameters.iter().zip(&self.precisions).map(|(value, c)| c * value * value).sum();
        squares + ridge + self.stiffness * self.instability().max(0.0).powi(2)
    }

    fn linearise(&mut self, parameters: &[f64], normal: &mut NormalEquations) -> f64 {
        let cost = self.cost(parameters);
        let (size, gradient) = (parameters.len(), &mut normal.gradient);
        let mut gram = MatMut::from_row_major_slice_mut(&mut normal.matrix, size, size);
        self.origin = self.sketched_residuals();
        let (weights, n) = (self.network.weights.len(), self.network.shape.states);
        let length = row_length(&self.network);
        self.jacobian.fill(0.0);
        let mut partial = vec![0.0; length];
        for (index, run) in self.pieces.runs.iter().enumerate() {
            let (cells, start) = (self.pieces.cells(run), weights + index * n);
            partial[weights..].fill(0.0);
            Arch::new().dispatch(Sweep {
                network: &self.network,
                state: &parameters[start..][..n],
                inputs: self.pieces.u(run),
                taps: &self.taps[cells.clone()],
                residuals: &self.residuals[cells],
                jacobian: &mut self.jacobian,
                gradient: &mut partial,
            });
            gradient[start..][..n].copy_from_slice(&partial[weights..][..n]);
            let rows = self.rows_of(index..index + 1);
            let (of_weights, of_state) = (rows.subcols(0, weights), rows.subcols(weights, n));
            product(
                gram.as_mut().submatrix_mut(start, 0, n, weights),
                BlockStructure::Rectangular,
                of_state,
                of_weights,
            );
            product(
                gram.as_mut().submatrix_mut(start, start, n, n),
                BlockStructure::TriangularLower,
                of_state,
                of_state,
            );
        }
        gradient[..weights].copy_from_slice(&partial[..weights]);
        let all = self.rows_of(0..self.pieces.runs.len()).subcols(0, weights);
        product(
            gram.as_mut().submatrix_mut(0, 0, weights, weights),
            BlockStructure::TriangularLower,
            all,
            all,
        );

        for (i, (precision, value)) in self.precisions.iter().zip(parameters).enumerate() {
            gram[(i, i)] += precision;
            gradient[i] += precision * value;
        }
        let excess = self.instability();
        if excess > 0.0 {
            let slopes = self.instability_slopes(excess);
            for (i, slope) in slopes.iter().enumerate() {
                gradient[i] += self.stiffness * excess * slope;
                (0..=i).for_each(|j| gram[(i, j)] += self.stiffness * slope * slopes[j]);
            }
        }
        cost
    }

    fn curvature(&mut self, parameters: &[f64], direction: &[f64], out: &mut [f64]) -> bool {
        // r″ ≈ 2 (r(θ + h v) − r(θ) − h J v) / h².
        const REACH: f64 = 0.1;
        let step: Vec<f64> = direction.iter().map(|along| REACH * along).collect();
        let moved: Vec<f64> =
            parameters.iter().zip(&step).map(|(value, step)| value + step).collect();
        self.evaluate(&moved);
        let change = self.sketched_residuals();
        let (weights, n) = (self.network.weights.len(), self.network.shape.states);
        let length = row_length(&self.network);
        let (mut direction, mut sum) = (step[..weights + n].to_vec(), vec![0.0; weights + n]);
        for (index, ends) in self.buckets.windows(2).enumerate() {
            let start = weights + index * n;
            direction[weights..].copy_from_slice(&step[start..][..n]);
            sum[weights..].fill(0.0);
            Arch::new().dispatch(|| {
                for (bucket, change) in (ends[0]..).zip(&change[ends[0]..ends[1]]) {
                    let row = &self.jacobian[bucket * length..][..weights + n];
                    let excess = change - self.origin[bucket] - dot(row, &direction);
                    sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += excess * entry);
                }
            });
            out[start..][..n].copy_from_slice(&sum[weights..]);
        }
        out[..weights].copy_from_slice(&sum[..weights]);
        out.iter_mut().for_each(|value| *value *= 2.0 / (REACH * REACH));
        true
    }
}

/// How many values share a row of the Jacobian.
pub(super) fn sharing(values: usize, weights: usize) -> usize {
    (values / (ROWS_PER_WEIGHT * weights)).max(1)
}

/// Fills `outputs` with a simulation of each run from its state in `starts`.
pub(super) fn simulate_runs(
    network: &Network,
    pieces: &Pieces,
    starts: &[f64],
    outputs: &mut [f64],
) {
    for (run, start) in pieces.runs.iter().zip(starts.chunks_exact(network.shape.states)) {
        simulate(network, start, pieces.u(run), &mut outputs[pieces.cells(run)]);
    }
}

/// Sets `out` to aᵀb.
fn product(out: MatMut<f64>, part: BlockStructure, a: MatRef<f64>, b: MatRef<f64>) {
    let full = BlockStructure::Rectangular;
    matmul(out, part, Accum::Replace, a.transpose(), full, b, full, 1.0, Par::Seq);
}

/// ±1, from a multiplicative hash.
fn random_sign(index: usize) -> f64 {
    let mixed = (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    1.0 - 2.0 * (mixed >> 63) as f64
}
