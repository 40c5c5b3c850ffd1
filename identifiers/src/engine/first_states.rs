//! The first states of new runs, for dynamics that are fitted already.

use super::{Data, Dynamics, Estimate, Noise, Prior, Run, Settings};

/// The rows of a run that its first state is fitted to.
const ROWS: usize = 500;

impl<D: Dynamics> Estimate<D> {
    /// Fits the first states of the runs of `data` alone, in so many `steps`, and measures the noise. A fit that began without them would
    /// bend the parameters to explain each run's transient.
    pub fn move_to(&mut self, data: &Data, steps: usize) {
        let heads =
            data.gather(data.runs.iter().map(|run| run.start..run.end.min(run.start + ROWS)));
        let settings = Settings { holds_noise: true, ..Settings::steps(steps) };
        self.starts = self.with(Held(&self.dynamics)).fitted(&heads, settings).starts;
        self.fit(data, Settings::steps(0));
    }
}

/// Dynamics whose parameters stay as they are.
#[derive(Clone)]
struct Held<'a, D>(&'a D);

impl<D: Dynamics> Dynamics for Held<'_, D> {
    fn parameters(&self) -> Vec<f64> {
        Vec::new()
    }

    fn set_parameters(&mut self, _: &[f64]) {}

    fn priors(&self, _: &[Noise]) -> Vec<Prior> {
        Vec::new()
    }

    fn start_priors(&self, run: &Run<'_>, noise: &[Noise]) -> Vec<Prior> {
        self.0.start_priors(run, noise)
    }

    fn lead(&self) -> usize {
        self.0.lead()
    }

    fn simulate(&self, run: &Run<'_>, start: &[f64], outputs: &mut [f64]) {
        self.0.simulate(run, start, outputs);
    }
}
