//! One network in training.

use dynid_estimators::batch::{LevenbergMarquardt, Settings, Stop};

use super::cost::{Cost, sharing, simulate_runs};
use super::network::{Network, Shape};
use super::noise::{EXACT, Noise, column, correlation_time, mean};
use super::pieces::Pieces;
use super::trajectory::Trajectory;
use super::warm_start::Prior;

/// The noise, and with it the weight of the penalty, is measured afresh after this many steps.
const STEPS_PER_COST: usize = 10;

pub(super) const FIRST_DAMPING: f64 = 1e-4;

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub network: Network,
    /// The first state of each run.
    pub starts: Vec<f64>,
    /// How far each state moves in a sample, which is the natural size of the weights in its row.
    pub paces: Vec<f64>,
    /// Whether the cost takes the errors for a first-order autoregression, not for white noise.
    pub whitens: bool,
    /// Whether the penalty keeps the inputs out of the units.
    pub affine: bool,
    pub damping: f64,
    pub converged: bool,
    pub steps: usize,
}

impl Candidate {
    pub fn new(network: Network, pieces: &Pieces) -> Self {
        let n = network.shape.states;
        let starts = vec![0.0; n * pieces.runs.len()];
        let mut candidate = Self {
            network,
            starts,
            paces: vec![1.0; n],
            whitens: false,
            affine: false,
            damping: FIRST_DAMPING,
            converged: false,
            steps: 0,
        };
        candidate.normalise(pieces);
        candidate
    }

    /// The simulation less the measurement, laid out as `pieces.y`.
    pub fn errors(&self, pieces: &Pieces) -> Vec<f64> {
        let mut errors = vec![0.0; pieces.y.len()];
        simulate_runs(&self.network, pieces, &self.starts, &mut errors);
        errors.iter_mut().zip(&pieces.y).for_each(|(error, measured)| *error -= measured);
        errors
    }

    /// The network as it would be used, with each state limited to its range widened by that range, and its prior.
    pub fn deploy(&self, pieces: &Pieces, errors: &[f64]) -> (Network, Prior) {
        let trajectory = Trajectory::of(&self.network, pieces, &self.starts);
        let mut network = self.network.clone();
        let widen = |&[low, high]: &[f64; 2]| [low - (high - low), high + (high - low)];
        network.limits = trajectory.ranges.iter().map(widen).collect();
        (network, Prior::new(&trajectory, Noise::of_each(errors, pieces.outputs)))
    }

    /// Whether inputs half as large again as those of `pieces` drive a state of the deployed `network` to its limit.
    /// Such a network is stable only where it was trained.
    pub fn runs_away(&self, network: &Network, pieces: &Pieces) -> bool {
        let ranges = Trajectory::of(network, &pieces.amplified(1.5), &self.starts).ranges;
        ranges
            .iter()
            .zip(&network.limits)
            .any(|(range, limits)| range[0] <= limits[0] || range[1] >= limits[1])
    }

    /// A copy that was trained on `from` and is ready for the runs of `to`.
    pub fn moved(&self, from: &Pieces, to: &Pieces) -> Self {
        let (network, prior) = self.deploy(from, &self.errors(from));
        let start = |run| {
            let head = to.head(run);
            prior.fit_state(&network, to.u(&head), &to.y[to.cells(&head)], 2)
        };
        let starts = to.runs.iter().flat_map(start).collect();
        Self {
            starts,
            damping: self.damping.clamp(1e-7, FIRST_DAMPING),
            converged: false,
            ..self.clone()
        }
    }

    /// Takes up to `steps` steps of Levenberg-Marquardt, and returns the work that they took.
    pub fn train(&mut self, pieces: &Pieces, steps: usize) -> f64 {
        let before = self.steps;
        let weights = self.network.weights.len();
        while !self.converged && self.steps < before + steps {
            let (noise, typical) = self.noise(pieces);
            let slopes = match self.network.shape.units {
                0 => Vec::new(),
                _ => Trajectory::of(&self.network, pieces, &self.starts).slopes,
            };
            let mut cost =
                Cost::new(pieces, &self.network, &noise, self.precisions(typical), slopes);
            let parameters = [&self.network.weights[..], &self.starts].concat();
            let settings = Settings { damping: self.damping, tolerance: 1e-6, scaled: true };
            let Ok(mut solver) = LevenbergMarquardt::new(parameters, settings) else {
                self.converged = true;
                break;
            };
            let run = solver.run(&mut cost, STEPS_PER_COST.min(before + steps - self.steps));
            self.steps += run.iterations;
            self.damping = solver.damping();
            // The cost is in units of the noise, so a fall well below 1 is far from significant.
            self.converged = run.stop == Stop::NotFinite || run.first_cost - run.cost < 0.1;
            let parameters = solver.parameters();
            self.network.weights.copy_from_slice(&parameters[..weights]);
            self.starts.copy_from_slice(&parameters[weights..]);
        }
        (self.steps - before) as f64 * step_work(self.network.shape, pieces)
    }

    /// The noise that the cost assumes, and the outputs' typical error.
    ///
    /// The deviation is raised by √τ, so that the cost counts independent errors. Left-out rows are included: a
    /// network that starts to overfit then meets a stronger penalty, not a weaker one.
    fn noise(&self, pieces: &Pieces) -> (Vec<Noise>, f64) {
        let p = pieces.outputs;
        let errors = self.errors(pieces);
        let mut noise = Noise::of_each(&errors, p);
        let typical =
            libm::exp(noise.iter().map(|noise| libm::log(noise.deviation)).sum::<f64>() / p as f64);
        for (output, noise) in noise.iter_mut().enumerate() {
            let mut errors = column(&errors, output, p);
            let balance = typical / noise.deviation;
            if self.whitens && noise.correlation > 0.0 {
                errors =
                    errors.windows(2).map(|pair| pair[1] - noise.correlation * pair[0]).collect();
                let square = mean(errors.iter().map(|e| e * e)).unwrap_or(1.0).max(EXACT * EXACT);
                noise.deviation = (square / (1.0 - noise.correlation.powi(2))).sqrt();
            } else {
                noise.correlation = 0.0;
            }
            // Halfway to equal weights, or the cleanest output would take all the states.
            noise.deviation *= (balance * correlation_time(&errors)).sqrt();
        }
        (noise, typical)
    }

    /// The weight of each parameter's square in the cost: one over the variance of its prior.
    ///
    /// Where the typical `error` is small, W may be large, since a fine fit needs units that nearly cancel.
    fn precisions(&self, error: f64) -> Vec<f64> {
        const FIRST_STATE: f64 = 0.1;
        const LINEAR: f64 = 0.1;
        const HIDDEN: f64 = 0.25;
        const BARRED: f64 = 1e12;
        let shape = self.network.shape;
        let inputs = 1..shape.first_state();
        let mut precisions = Vec::new();
        for row in 0..shape.results() {
            let pace = self.paces.get(row).copied().unwrap_or(1.0);
            let precision = |column| match column {
                _ if column >= shape.signals() => (20.0 * error).clamp(0.01, 2.0),
                _ if inputs.contains(&column) || (column > 0 && row >= shape.states) => LINEAR,
                _ => 0.0,
            };
            precisions
                .extend((0..shape.features()).map(|column| precision(column) / (pace * pace)));
        }
        let hidden = |at: usize| {
            if self.affine && inputs.contains(&(at % shape.signals())) { BARRED } else { HIDDEN }
        };
        precisions.extend((0..shape.units * shape.signals()).map(hidden));
        precisions.extend(self.starts.iter().map(|_| FIRST_STATE));
        precisions
    }

    /// The weights that training may move.
    pub fn free_weights(&self) -> usize {
        let shape = self.network.shape;
        shape.weights() - usize::from(self.affine) * shape.units * shape.inputs
    }
}

/// The work of one training step, in units of about a nanosecond on a present-day core.
pub(super) fn step_work(shape: Shape, pieces: &Pieces) -> f64 {
    let (rows, weights) = (pieces.rows() as f64, shape.weights() as f64);
    let sketched = pieces.y.len() / sharing(pieces.y.len(), shape.weights());
    let sensitivities =
        weights * (shape.results() * (shape.states + 2) + 4 * shape.outputs) as f64 / 16.0;
    let unknowns = weights + (shape.states * pieces.runs.len()) as f64;
    rows * (150.0 + 1.5 * weights + sensitivities)
        + sketched as f64 * weights * (weights + 40.0) / 32.0
        + unknowns.powi(3) / 30.0
}
