//! How a user describes a system to the filters.

/// A system with a state x, an input u and a measurement z:
///
/// ```text
/// x ← f(x, u, dt) + N(0, Q·dt)      z = h(x) + N(0, R)
/// ```
///
/// Only the sizes, f and h are required. The filter hands each method slices of the right lengths, and every
/// matrix is row by row.
pub trait System {
    /// The length of x.
    fn states(&self) -> usize;

    /// The length of z.
    fn measurements(&self) -> usize;

    /// The length of u.
    fn inputs(&self) -> usize {
        0
    }

    /// Writes f(x, u, dt), the state a time `dt` later, to `next`.
    fn transition(&self, x: &[f64], u: &[f64], dt: f64, next: &mut [f64]);

    /// Writes h(x) to `z`.
    fn measure(&self, x: &[f64], z: &mut [f64]);

    /// Writes ∂f/∂x to `jacobian`, which comes zeroed, and returns `true`. The default returns `false`, and the
    /// extended filter then takes central differences.
    #[allow(unused_variables)]
    fn transition_jacobian(&self, x: &[f64], u: &[f64], dt: f64, jacobian: &mut [f64]) -> bool {
        false
    }

    /// Likewise ∂h/∂x, a row for each measurement.
    #[allow(unused_variables)]
    fn measurement_jacobian(&self, x: &[f64], jacobian: &mut [f64]) -> bool {
        false
    }

    /// Whether both Jacobians are the same for every x, u and dt, so that a filter need ask only once.
    fn has_constant_jacobians(&self) -> bool {
        false
    }

    /// Applies [`wrap`] to each angle in a state, or in a difference of two.
    #[allow(unused_variables)]
    fn wrap_state(&self, x: &mut [f64]) {}

    /// Applies [`wrap`] to each angle in a difference of two measurements.
    #[allow(unused_variables)]
    fn wrap_measurement(&self, z: &mut [f64]) {}
}

/// The angle in [−`period`/2, `period`/2) that equals `angle`: the period is 2π for radians and 360 for degrees.
/// An angle that is already there keeps all its digits.
#[inline]
pub fn wrap(angle: f64, period: f64) -> f64 {
    let half = 0.5 * period;
    if (-half..half).contains(&angle) {
        angle
    } else {
        angle - period * ((angle + half) / period).floor()
    }
}

/// A [`System`] made of two closures, with numerical Jacobians.
#[derive(Clone, Debug)]
pub struct FnSystem<F, H> {
    states: usize,
    measurements: usize,
    inputs: usize,
    transition: F,
    measure: H,
}

impl<F: Fn(&[f64], &[f64], f64, &mut [f64]), H: Fn(&[f64], &mut [f64])> FnSystem<F, H> {
    /// A system without inputs, from `transition(x, u, dt, next)` and `measure(x, z)`.
    pub fn new(states: usize, measurements: usize, transition: F, measure: H) -> Self {
        Self { states, measurements, inputs: 0, transition, measure }
    }

    /// Gives u this length.
    #[must_use]
    pub fn with_inputs(self, inputs: usize) -> Self {
        Self { inputs, ..self }
    }
}

impl<F: Fn(&[f64], &[f64], f64, &mut [f64]), H: Fn(&[f64], &mut [f64])> System for FnSystem<F, H> {
    fn states(&self) -> usize {
        self.states
    }

    fn measurements(&self) -> usize {
        self.measurements
    }

    fn inputs(&self) -> usize {
        self.inputs
    }

    fn transition(&self, x: &[f64], u: &[f64], dt: f64, next: &mut [f64]) {
        (self.transition)(x, u, dt, next);
    }

    fn measure(&self, x: &[f64], z: &mut [f64]) {
        (self.measure)(x, z);
    }
}
