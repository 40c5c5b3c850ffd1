//! The decentralized neural identifier of Guerra, Garcia-Hernandez and Llama.

use dynid_estimators::{Regression, dot};

use super::{RhonnStructure, check_values};
use crate::{Column, Error};

/// A recurrent high-order neural network in which each neuron has a learner of its own.
///
/// It is series-parallel: it predicts the next state from the measured one. Its weights change at every sample to
/// make up for what the neurons cannot see, so it tracks a plant well but, once frozen, is not a model of it.
#[derive(Clone, Debug)]
pub struct Rhonn<R> {
    structure: RhonnStructure,
    learners: Vec<R>,
    outputs: Vec<f64>,
}

impl<R: Regression> Rhonn<R> {
    /// Gives each neuron its learner, whose size is in [`RhonnStructure::weight_counts`].
    pub fn new(structure: RhonnStructure, learners: Vec<R>) -> Result<Self, Error> {
        Error::check_count("learners", structure.states(), learners.len())?;
        for (count, learner) in structure.weight_counts().zip(&learners) {
            Error::check_count("weights of a neuron's learner", count, learner.weights().len())?;
        }
        Ok(Self { outputs: vec![0.0; structure.states()], structure, learners })
    }

    /// The next state, as predicted from this `state` and `input`.
    pub fn predict(&mut self, state: &[f64], input: &[f64]) -> Result<&[f64], Error> {
        self.structure.for_each_neuron(state, input, |neuron| {
            self.outputs[neuron.state] =
                self.learners[neuron.state].predict(neuron.terms)? + neuron.fixed_term;
            Ok(())
        })?;
        Ok(&self.outputs)
    }

    /// Learns that `state` and `input` led to `next`. Returns each neuron's error from before it learned.
    ///
    /// A sample of the wrong length, or one that is not finite or too large to square, changes nothing.
    pub fn update(&mut self, state: &[f64], input: &[f64], next: &[f64]) -> Result<&[f64], Error> {
        check_values("next states", self.outputs.len(), next, Column::Output)?;
        self.structure.for_each_neuron(state, input, |neuron| {
            let size =
                (next[neuron.state] - neuron.fixed_term).powi(2) + dot(neuron.terms, neuron.terms);
            if size.is_finite() { Ok(()) } else { Err(dynid_estimators::Error::Overflow.into()) }
        })?;
        self.structure.for_each_neuron(state, input, |neuron| {
            let target = next[neuron.state] - neuron.fixed_term;
            self.outputs[neuron.state] =
                self.learners[neuron.state].update(neuron.terms, target)?;
            Ok(())
        })?;
        Ok(&self.outputs)
    }

    /// The neurons' learners, which hold the weights.
    pub fn learners(&self) -> &[R] {
        &self.learners
    }
}
