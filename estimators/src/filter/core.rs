//! What the filters share, which is all but how they carry the estimate through f and h.

use std::f64::consts::TAU;
use std::mem::swap;

use super::{FilterSettings, System};
use crate::gaussian::{Correction, Gaussian, Layout, Matrix, Scratch};
use crate::{Error, check};

/// A step works in `next`, `predicted` and `correction`, and swaps them in only when it has succeeded.
#[derive(Clone, Debug)]
pub(super) struct Core {
    pub belief: Gaussian,
    pub process_noise: Matrix,
    pub measurement_noise: Matrix,
    pub next: Gaussian,
    /// The measurement's predicted mean, which then becomes the innovation, and covariance.
    pub predicted: Gaussian,
    pub correction: Correction,
    /// The last update's ν and S, the pivots of S, and νᵀS⁻¹ν.
    pub innovation: Gaussian,
    pivots: Vec<f64>,
    pub nis: f64,
    state_scratch: Scratch,
    measurement_scratch: Scratch,
}

impl Core {
    pub fn new(
        states: usize,
        measurements: usize,
        settings: &FilterSettings,
    ) -> Result<Self, Error> {
        check::size("the number of states", states)?;
        check::size("the number of measurements", measurements)?;
        check::vector("the starting state", &settings.state, states)?;
        let layout = Layout::new(states, measurements);
        let mut core = Self {
            belief: Gaussian::zeros(layout, states),
            process_noise: Matrix::zeros(layout, states, states),
            measurement_noise: Matrix::zeros(layout, measurements, measurements),
            next: Gaussian::zeros(layout, states),
            predicted: Gaussian::zeros(layout, measurements),
            correction: Correction::new(layout, states, measurements),
            innovation: Gaussian::zeros(layout, measurements),
            pivots: vec![f64::NAN; measurements],
            nis: 0.0,
            state_scratch: Scratch::new(layout, states),
            measurement_scratch: Scratch::new(layout, measurements),
        };
        core.innovation.mean_mut().fill(f64::NAN);
        core.belief.mean_mut().copy_from_slice(&settings.state);
        let name = "the starting covariance P0";
        core.belief.covariance.set_covariance(
            name,
            &settings.covariance,
            &mut core.state_scratch,
        )?;
        core.set_process_noise(&settings.process_noise)?;
        core.set_measurement_noise(&settings.measurement_noise)?;
        Ok(core)
    }

    pub fn set_process_noise(&mut self, q: &[f64]) -> Result<(), Error> {
        self.process_noise.set_covariance("the process noise Q", q, &mut self.state_scratch)
    }

    pub fn set_measurement_noise(&mut self, r: &[f64]) -> Result<(), Error> {
        self.measurement_noise.set_covariance(
            "the measurement noise R",
            r,
            &mut self.measurement_scratch,
        )
    }

    /// The caller can reach the system between steps, so its sizes may have changed.
    #[inline]
    pub fn check_system(&self, system: &impl System) -> Result<(), Error> {
        let same = |name, now: usize, first| {
            check::setting(name, "the same as at the start", now as f64, now == first)
        };
        same("the number of states", system.states(), self.process_noise.rows)?;
        same("the number of measurements", system.measurements(), self.measurement_noise.rows)
    }

    #[inline]
    pub fn check_step(&self, system: &impl System, u: &[f64], dt: f64) -> Result<(), Error> {
        self.check_system(system)?;
        check::vector("the input", u, system.inputs())?;
        check::not_negative("the time step", dt)
    }

    /// Adopts `next`, whose covariance was found `finite` or not.
    #[inline]
    pub fn finish_predict(&mut self, system: &impl System, finite: bool) -> Result<(), Error> {
        check::finite("the result of the transition", self.next.mean())?;
        if !finite {
            return Err(Error::Overflow);
        }
        self.adopt(system);
        Ok(())
    }

    /// Conditions on `z`, once `predicted` and the cross-covariance are set and found `finite` or not.
    #[inline]
    pub fn finish_update(
        &mut self,
        system: &impl System,
        z: &[f64],
        finite: bool,
    ) -> Result<(), Error> {
        const MEASUREMENT: &str = "the measurement";
        let innovation = self.predicted.mean_mut();
        check::length(MEASUREMENT, z, innovation.len())?;
        check::finite("the predicted measurement", innovation)?;
        if let Some(index) = z.iter().position(|z| z.is_infinite()) {
            return Err(Error::NotFinite { name: MEASUREMENT, index, value: z[index] });
        }
        if !finite {
            return Err(Error::Overflow);
        }
        innovation.iter_mut().zip(z).for_each(|(value, z)| *value = z - *value);
        system.wrap_measurement(innovation);
        self.nis = self.correction.apply(
            &self.belief,
            &self.predicted,
            &self.measurement_noise,
            &mut self.next,
        )?;
        swap(&mut self.innovation, &mut self.predicted);
        swap(&mut self.pivots, &mut self.correction.pivots);
        self.adopt(system);
        Ok(())
    }

    #[inline]
    fn adopt(&mut self, system: &impl System) {
        system.wrap_state(self.next.mean_mut());
        swap(&mut self.belief, &mut self.next);
    }

    pub fn log_likelihood(&self) -> f64 {
        let present = self.pivots.iter().filter(|pivot| !pivot.is_nan());
        -0.5 * (self.nis + present.map(|pivot| (TAU * pivot).ln()).sum::<f64>())
    }
}

/// The methods of [`Filter`](super::Filter) that need only a field `core`.
macro_rules! core_methods {
    () => {
        fn state(&self) -> &[f64] {
            self.core.belief.mean()
        }

        fn covariance(&self) -> Vec<f64> {
            self.core.belief.covariance.to_rows()
        }

        fn innovation(&self) -> &[f64] {
            self.core.innovation.mean()
        }

        fn innovation_covariance(&self) -> Vec<f64> {
            self.core.innovation.covariance.to_rows()
        }

        fn nis(&self) -> f64 {
            self.core.nis
        }

        fn log_likelihood(&self) -> f64 {
            self.core.log_likelihood()
        }

        fn set_process_noise(&mut self, q: &[f64]) -> Result<(), Error> {
            self.core.set_process_noise(q)
        }

        fn set_measurement_noise(&mut self, r: &[f64]) -> Result<(), Error> {
            self.core.set_measurement_noise(r)
        }
    };
}
pub(super) use core_methods;
