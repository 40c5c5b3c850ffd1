//! The objective: the sum of the four neurons' mean squared errors, as a function of their filters' settings.

use anyhow::Result;
use dynid_basis::Basis;
use dynid_estimators::{
    KalmanRegression, Regression, UnscentedRegression, Variances, score_variances,
};
use dynid_identifiers::online::{Block, Rhonn, RhonnStructure};

use super::recording::Recording;
use crate::statistics::mean_square;

/// A candidate is log₁₀ of P₀, Q and R, for each neuron in turn.
pub const DIMENSION: usize = 12;
/// The largest magnitude of each of those logarithms.
pub const REACH: f64 = 6.0;
/// P₀ = Q = R = 1.
pub const HAND_SET: [f64; DIMENSION] = [0.0; DIMENSION];

/// Turns `[q1, q2, v1, v2]` into the network's order, `[q1, v1, q2, v2]`, and back.
pub fn regroup<T>([q1, q2, v1, v2]: [T; 4]) -> [T; 4] {
    [q1, v1, q2, v2]
}

/// The settings of one neuron, from its three logarithms.
pub fn variances(logarithms: &[f64]) -> Variances {
    let [initial, drift, noise] = [0, 1, 2].map(|place| libm::exp10(logarithms[place]));
    Variances { initial, drift, noise }
}

/// What one neuron learns from on one record. No candidate changes it.
#[derive(Clone, Default)]
pub struct Examples {
    /// One row of terms after another.
    pub terms: Vec<f64>,
    pub targets: Vec<f64>,
}

/// A network that has been through a record, and its error before each update.
pub struct Pass<R> {
    pub network: Rhonn<R>,
    pub errors: Vec<[f64; 4]>,
}

/// The network and the records that it is scored on. Its filters start afresh on each record.
pub struct Problem {
    structure: RhonnStructure,
    pub recordings: Vec<Recording>,
    /// For each record and neuron.
    pub examples: Vec<[Examples; 4]>,
}

impl Problem {
    pub fn new(recordings: Vec<Recording>, fixed_weights: [f64; 4]) -> Result<Self> {
        let block = |slopes: &[f64], fixed_weight| {
            anyhow::Ok(Block {
                basis: Basis::sigmoid_products(slopes, 2)?,
                fixed_weights: vec![vec![fixed_weight]],
            })
        };
        let joint = |joint: usize| {
            anyhow::Ok(vec![
                block(&[1.0], fixed_weights[joint])?,
                block(&[1.0, 0.25], fixed_weights[2 + joint])?,
            ])
        };
        let mut structure = RhonnStructure::new(vec![joint(0)?, joint(1)?])?;
        let mut examples = Vec::new();
        for recording in &recordings {
            let mut neurons: [Examples; 4] = Default::default();
            for (state, torques, next) in recording.steps() {
                structure.for_each_neuron(&regroup(state), &torques, |neuron| {
                    neurons[neuron.state].terms.extend_from_slice(neuron.terms);
                    neurons[neuron.state]
                        .targets
                        .push(regroup(next)[neuron.state] - neuron.fixed_term);
                    Ok(())
                })?;
            }
            examples.push(regroup(neurons));
        }
        Ok(Self { structure, recordings, examples })
    }

    /// The closed-form filter's objective for each candidate, with a candidate in each vector lane.
    pub fn score_batch(&self, candidates: &[f64], objectives: &mut [f64]) {
        objectives.fill(0.0);
        for neuron in 0..4 {
            self.add_neuron_scores(
                neuron,
                candidates.chunks(DIMENSION).map(|all| &all[3 * neuron..]),
                objectives,
            );
        }
    }

    /// Adds one neuron's MSE under each of these `settings`.
    pub fn add_neuron_scores<'a>(
        &self,
        neuron: usize,
        settings: impl Iterator<Item = &'a [f64]>,
        sums: &mut [f64],
    ) {
        let settings: Vec<_> = settings.map(variances).collect();
        let rows: usize = self.examples.iter().map(|record| record[neuron].targets.len()).sum();
        for Examples { terms, targets } in self.examples.iter().map(|record| &record[neuron]) {
            let share = targets.len() as f64 / rows as f64;
            match score_variances(terms, targets, &settings) {
                Ok(scores) => {
                    sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += share * score)
                }
                Err(_) => sums.fill(f64::INFINITY),
            }
        }
    }

    /// The sigma-point filter's objective, which is the one that is reported.
    pub fn objective(&self, candidate: &[f64]) -> f64 {
        self.neuron_errors(candidate).iter().sum()
    }

    /// Each neuron's MSE under the sigma-point filter. If a filter breaks down, they are infinite.
    pub fn neuron_errors(&self, candidate: &[f64]) -> [f64; 4] {
        let passes =
            self.recordings.iter().map(|recording| Ok(self.learn(candidate, recording)?.errors));
        passes
            .collect::<Result<Vec<_>>>()
            .map_or([f64::INFINITY; 4], |errors| mean_squares(&errors.concat()))
    }

    /// Trains a fresh network with the sigma-point filter.
    pub fn learn(
        &self,
        candidate: &[f64],
        recording: &Recording,
    ) -> Result<Pass<UnscentedRegression>> {
        let mut network = self.network(|neuron, weights| {
            UnscentedRegression::new(weights, variances(&candidate[3 * neuron..]))
        })?;
        let mut errors = Vec::with_capacity(recording.states.len());
        for (state, torques, next) in recording.steps() {
            errors.push(regroup(
                network.update(&regroup(state), &torques, &regroup(next))?.try_into()?,
            ));
        }
        Ok(Pass { network, errors })
    }

    /// A network with these weights for each neuron, to predict with.
    pub fn frozen(&self, weights: &[Vec<f64>; 4]) -> Result<Rhonn<KalmanRegression>> {
        self.network(|neuron, count| {
            KalmanRegression::new(count, Variances::default())?.with_weights(&weights[neuron])
        })
    }

    fn network<R: Regression>(
        &self,
        learner: impl Fn(usize, usize) -> Result<R, dynid_estimators::Error>,
    ) -> Result<Rhonn<R>> {
        let neurons = regroup([0, 1, 2, 3]).into_iter().zip(self.structure.weight_counts());
        let learners =
            neurons.map(|(neuron, weights)| learner(neuron, weights)).collect::<Result<_, _>>()?;
        Ok(Rhonn::new(self.structure.clone(), learners)?)
    }
}

impl<R: Regression> Pass<R> {
    /// Each neuron's final weights.
    pub fn weights(&self) -> [Vec<f64>; 4] {
        regroup([0, 1, 2, 3].map(|neuron| self.network.learners()[neuron].weights().to_vec()))
    }
}

/// The mean square of each state's errors.
pub fn mean_squares(errors: &[[f64; 4]]) -> [f64; 4] {
    [0, 1, 2, 3].map(|state| mean_square(errors.iter().map(|row| row[state])))
}
