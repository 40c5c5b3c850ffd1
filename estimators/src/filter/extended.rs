//! The Kalman filter, extended by linearisation.

use super::core::{Core, core_methods};
use super::{Filter, FilterSettings, LinearSystem, System};
use crate::gaussian::{Gaussian, Layout, LinearMap};
use crate::{Error, check};

/// The Kalman filter: the extended filter on a linear system, where its linearisation is exact.
///
/// For matrices that depend on the time step, or for angles, implement [`System`] with its two Jacobians.
pub type KalmanFilter<S = LinearSystem> = ExtendedKalmanFilter<S>;

/// The extended Kalman filter, with F = ∂f/∂x and H = ∂h/∂x at the latest estimate.
///
/// ```text
/// predict:  x ← f(x, u, dt)    P ← F·P·Fᵀ + Q·dt
/// update:   S = H·P·Hᵀ + R     K = P·Hᵀ·S⁻¹    x ← x + K(z − h(x))    P ← P − K·S·Kᵀ
/// ```
///
/// Where the [`System`] gives no Jacobian, central differences stand in for it.
#[derive(Clone, Debug)]
pub struct ExtendedKalmanFilter<S> {
    system: S,
    core: Core,
    transition: Linearization,
    measurement: Linearization,
}

impl<S: System> ExtendedKalmanFilter<S> {
    /// A filter at the start that `settings` give.
    ///
    /// # Errors
    /// If a setting does not have the system's size or is not finite, or a matrix is not a covariance.
    pub fn new(system: S, settings: &FilterSettings) -> Result<Self, Error> {
        let (states, measurements) = (system.states(), system.measurements());
        let core = Core::new(states, measurements, settings)?;
        let layout = core.process_noise.layout;
        Ok(Self {
            core,
            transition: Linearization::new(layout, states, states),
            measurement: Linearization::new(layout, states, measurements),
            system,
        })
    }

    /// The system.
    pub fn system(&self) -> &S {
        &self.system
    }

    /// The system, to change what f or h depend on between steps. Its sizes must stay.
    pub fn system_mut(&mut self) -> &mut S {
        (self.transition.settled, self.measurement.settled) = (false, false);
        &mut self.system
    }
}

impl<S: System> Filter for ExtendedKalmanFilter<S> {
    fn predict(&mut self, u: &[f64], dt: f64) -> Result<(), Error> {
        let Self { system, core, transition, .. } = self;
        core.check_step(system, u, dt)?;
        let f = |x: &[f64], next: &mut [f64]| system.transition(x, u, dt, next);
        f(core.belief.mean(), core.next.mean_mut());
        if !transition.settled {
            let analytic =
                |x: &[f64], jacobian: &mut [f64]| system.transition_jacobian(x, u, dt, jacobian);
            let exact = transition.refresh(
                &core.belief,
                system.states() * system.states(),
                analytic,
                f,
                |x| system.wrap_state(x),
            );
            transition.settled = exact && system.has_constant_jacobians();
        }
        let noise = (dt, &core.process_noise);
        let finite =
            transition.map.carry(&core.belief.covariance, noise, &mut core.next.covariance, None);
        if !finite {
            check::finite("the result of the transition", core.next.mean())?;
            check::finite("the Jacobian of the transition", transition.map.jacobian_mut())?;
        }
        core.finish_predict(system, finite)
    }

    fn update(&mut self, z: &[f64]) -> Result<(), Error> {
        let Self { system, core, measurement, .. } = self;
        core.check_system(system)?;
        let h = |x: &[f64], z: &mut [f64]| system.measure(x, z);
        h(core.belief.mean(), core.predicted.mean_mut());
        if !measurement.settled {
            let analytic =
                |x: &[f64], jacobian: &mut [f64]| system.measurement_jacobian(x, jacobian);
            let exact = measurement.refresh(
                &core.belief,
                system.states() * system.measurements(),
                analytic,
                h,
                |z| system.wrap_measurement(z),
            );
            measurement.settled = exact && system.has_constant_jacobians();
        }
        let (noise, cross) = ((1.0, &core.measurement_noise), Some(&mut core.correction.cross));
        let finite = measurement.map.carry(
            &core.belief.covariance,
            noise,
            &mut core.predicted.covariance,
            cross,
        );
        if !finite {
            check::finite("the predicted measurement", core.predicted.mean())?;
            check::finite("the Jacobian of the measurement", measurement.map.jacobian_mut())?;
        }
        core.finish_update(system, z, finite)
    }

    core_methods!();
}

/// The Jacobian of f or of h.
#[derive(Clone, Debug)]
struct Linearization {
    map: LinearMap,
    /// Whether the Jacobian is constant and already known.
    settled: bool,
    differences: Differences,
}

impl Linearization {
    fn new(layout: Layout, inputs: usize, outputs: usize) -> Self {
        let (map, differences) =
            (LinearMap::new(layout, inputs, outputs), Differences::new(inputs, outputs));
        Self { map, settled: false, differences }
    }

    /// Returns whether the Jacobian is analytic. Differences depend on the spread, so they are never kept.
    ///
    /// The compiler often knows the number of `entries`.
    #[inline]
    fn refresh(
        &mut self,
        at: &Gaussian,
        entries: usize,
        analytic: impl Fn(&[f64], &mut [f64]) -> bool,
        function: impl Fn(&[f64], &mut [f64]),
        wrap: impl Fn(&mut [f64]),
    ) -> bool {
        let jacobian = &mut self.map.jacobian_mut()[..entries];
        jacobian.fill(0.0);
        let exact = analytic(at.mean(), jacobian);
        if !exact {
            let spread = |j| at.covariance.get(j, j).sqrt();
            self.differences.jacobian(at.mean(), spread, function, wrap, jacobian);
        }
        exact
    }
}

/// Room for central differences.
#[derive(Clone, Debug)]
struct Differences {
    point: Vec<f64>,
    above: Vec<f64>,
    below: Vec<f64>,
}

impl Differences {
    fn new(inputs: usize, outputs: usize) -> Self {
        Self { point: vec![0.0; inputs], above: vec![0.0; outputs], below: vec![0.0; outputs] }
    }

    /// The step in a state follows its `spread`, the range over which the filter takes the function to be straight,
    /// so it suits any units and any offset. It is kept well clear of the state's own rounding.
    fn jacobian(
        &mut self,
        x: &[f64],
        spread: impl Fn(usize) -> f64,
        function: impl Fn(&[f64], &mut [f64]),
        wrap: impl Fn(&mut [f64]),
        jacobian: &mut [f64],
    ) {
        self.point.copy_from_slice(x);
        for (j, &value) in x.iter().enumerate() {
            let step = (1e-4 * spread(j)).max(1e-8 * value.abs()).max(1e-150);
            let (above, below) = (value + step, value - step);
            self.point[j] = above;
            function(&self.point, &mut self.above);
            self.point[j] = below;
            function(&self.point, &mut self.below);
            self.point[j] = value;
            self.above.iter_mut().zip(&self.below).for_each(|(above, below)| *above -= below);
            wrap(&mut self.above);
            for (row, difference) in jacobian.chunks_exact_mut(x.len()).zip(&self.above) {
                row[j] = difference / (above - below);
            }
        }
    }
}

/// The largest gap |analytic − numerical| / (1 + |numerical|) between an entry of the system's own Jacobians and
/// central differences, at one point. Right Jacobians of states of size about 1 give less than 10⁻⁶, and so does a
/// system that has none; NaN in either gives +∞.
///
/// # Errors
/// If `x` or `u` has the wrong length or is not finite.
pub fn jacobian_error(system: &impl System, x: &[f64], u: &[f64], dt: f64) -> Result<f64, Error> {
    fn gap(
        x: &[f64],
        outputs: usize,
        analytic: impl Fn(&mut [f64]) -> bool,
        function: impl Fn(&[f64], &mut [f64]),
        wrap: impl Fn(&mut [f64]),
    ) -> f64 {
        let (mut given, mut numerical) =
            (vec![0.0; x.len() * outputs], vec![0.0; x.len() * outputs]);
        if !analytic(&mut given) {
            return 0.0;
        }
        Differences::new(x.len(), outputs).jacobian(x, |_| 0.1, function, wrap, &mut numerical);
        let gaps = given
            .iter()
            .zip(&numerical)
            .map(|(given, numerical)| (given - numerical).abs() / (1.0 + numerical.abs()));
        gaps.map(|gap| if gap.is_nan() { f64::INFINITY } else { gap }).fold(0.0, f64::max)
    }
    check::vector("the state", x, system.states())?;
    check::vector("the input", u, system.inputs())?;
    let f = |x: &[f64], next: &mut [f64]| system.transition(x, u, dt, next);
    let h = |x: &[f64], z: &mut [f64]| system.measure(x, z);
    let of_f = gap(
        x,
        x.len(),
        |out| system.transition_jacobian(x, u, dt, out),
        f,
        |x| system.wrap_state(x),
    );
    let of_h = gap(
        x,
        system.measurements(),
        |out| system.measurement_jacobian(x, out),
        h,
        |z| system.wrap_measurement(z),
    );
    Ok(of_f.max(of_h))
}
