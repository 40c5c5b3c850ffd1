//! Choosing the order of a disturbance.

use rayon::prelude::*;

use super::arma::{Arma, MAX_ARMA_ORDER};
use super::{Data, Dynamics, Estimate, Noise, Prior, Run, Settings};

const ROWS_PER_ORDER: usize = 15;

impl<D: Dynamics> Estimate<D> {
    /// Gives each output the colour that its present errors support. The dynamics stay as they are.
    pub fn choose_colours(&mut self, data: &Data) {
        let mut errors = self.errors(data);
        data.heads(self.dynamics.lead()).for_each(|cells| errors[cells].fill(f64::NAN));
        self.noise = colours(
            &data.fed(&[]).with_outputs(errors, data.outputs),
            &self.noise,
            self.dynamics.may_walk(),
        );
    }
}

fn colours(errors: &Data, known: &[Noise], may_walk: bool) -> Vec<Noise> {
    known
        .par_iter()
        .enumerate()
        .map(|(output, noise)| colour(&errors.output(output), &noise.arma, may_walk))
        .collect()
}

/// Raises the order of one output's colour while Schwarz's criterion falls. `known` is tried too.
fn colour(errors: &Data, known: &Arma, may_walk: bool) -> Noise {
    let fit = |arma: Arma| {
        let mut estimate = Estimate::new(Silent, 1);
        estimate.noise[0].arma = arma;
        estimate.fitted(errors, Settings { tolerance: 0.2, ..Settings::steps(15) })
    };
    let better = |old: Estimate<Silent>, new: Estimate<Silent>| {
        if new.evidence_over(&old, 0.0) > 0.0 { new } else { old }
    };
    // Values that are far apart show no more than a drift.
    let most = if 2 * errors.values() < errors.rows() { 1 } else { MAX_ARMA_ORDER };
    // In shorter runs, a colour could not be told from the first states.
    let most = most.min(errors.rows() / errors.runs.len().max(1) / ROWS_PER_ORDER);
    let mut best = fit(Arma::default());
    for order in 0..most {
        let arma = best.noise[0].arma.clone();
        if arma.order() < order {
            break;
        }
        let starts = [arma.times(0.98, 0.9), arma.times(0.5, 0.0)];
        best = starts.into_iter().map(fit).fold(best, better);
    }
    let arma = best.noise[0].arma.clone();
    let shorter = arma.ma().split_last().map(|(_, rest)| Arma::new(&arma.ar(), rest));
    let others =
        shorter.into_iter().chain((1..=most).contains(&known.order()).then(|| known.clone()));
    // A fitted pole comes out too fast, and a forecast would then return to a level that the drift has left for good.
    let walks =
        [(arma.order() > 0).then(|| Arma::drift(1.0)), (arma.order() > 1).then(|| arma.clone())];
    others
        .chain(walks.into_iter().flatten().filter(|_| may_walk).map(Arma::walking))
        .map(fit)
        .fold(best, better)
        .noise
        .remove(0)
}

/// Dynamics whose outputs are 0, so that all of the data are noise.
#[derive(Clone)]
struct Silent;

impl Dynamics for Silent {
    fn parameters(&self) -> Vec<f64> {
        Vec::new()
    }

    fn set_parameters(&mut self, _: &[f64]) {}

    fn priors(&self, _: &[Noise]) -> Vec<Prior> {
        Vec::new()
    }

    fn start_priors(&self, _: &Run<'_>, _: &[Noise]) -> Vec<Prior> {
        Vec::new()
    }

    fn simulate(&self, _: &Run<'_>, _: &[f64], outputs: &mut [f64]) {
        outputs.fill(0.0);
    }
}
