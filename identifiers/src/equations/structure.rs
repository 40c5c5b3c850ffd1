//! Fitted equations as a [`Structure`], from which the engine makes left-out errors and plausible models.

use std::sync::Arc;

use super::model::EquationModel;
use super::physics::Physics;
use crate::engine::{Data, Dynamics, Jacobian, Noise, Prior, Run, Settings};
use crate::{Error, Form, Record, Scaling, Structure};

/// About the nanoseconds for an operation in a step of the engine, with its trial runs and derivatives.
const NANOSECONDS: f64 = 10.0;

#[derive(Clone)]
pub(super) struct Fitted {
    pub physics: Physics,
    /// The fit to all rows.
    pub model: Arc<EquationModel>,
    /// All rows, with a run for each segment.
    pub data: Arc<Data>,
}

impl Structure for Fitted {
    fn form(&self, _: &Scaling) -> Result<Form, Error> {
        let predictor = &self.physics.predictor;
        self.model.with(&predictor.parameters, &predictor.gain).map(Form::Equations)
    }

    /// Values that are left out do not count, but still guide a predictor, which an unstable plant needs.
    fn data(&self, segments: &[Record], scaling: &Scaling) -> Data {
        let mut data = Data::clone(&self.data);
        data.counts = Data::new(segments, scaling).counts;
        data
    }

    fn settings(&self) -> Settings {
        self.physics.settings()
    }

    fn work(&self) -> f64 {
        let derivatives = self.data.outputs * self.size().max(1);
        NANOSECONDS * (self.physics.predictor.system.work() + 20) as f64 / derivatives as f64
    }
}

impl Dynamics for Fitted {
    /// A warm-up could not tell a walk from the physical states, and would keep its guess for good.
    fn may_walk(&self) -> bool {
        false
    }

    fn parameters(&self) -> Vec<f64> {
        self.physics.parameters()
    }

    fn set_parameters(&mut self, parameters: &[f64]) {
        self.physics.set_parameters(parameters);
    }

    fn priors(&self, noise: &[Noise]) -> Vec<Prior> {
        self.physics.priors(noise)
    }

    fn start_priors(&self, run: &Run<'_>, noise: &[Noise]) -> Vec<Prior> {
        self.physics.start_priors(run, noise)
    }

    fn simulate(&self, run: &Run<'_>, start: &[f64], outputs: &mut [f64]) {
        self.physics.simulate(run, start, outputs);
    }

    fn sensitivities(&self, run: &Run<'_>, start: &[f64], jacobian: &mut Jacobian<'_>) {
        self.physics.sensitivities(run, start, jacobian);
    }
}
