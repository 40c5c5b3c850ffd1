//! The mechanics of the cart-pendulum.

use crate::Plant;
use crate::error::{self, Error};
use crate::mechanics::{accelerations, friction, kinetic_energy, saturate, time_constant};

/// A uniform rod hinged on a cart. θ is the angle from upright, positive when the rod leans towards +x.
///
/// With l half the rod's length, J = 4·m·l²/3 and h = m·l·cos θ:
///
/// ```text
/// J·θ̈ + h·ẍ       = m·g·l·sin θ − c·θ̇
/// h·θ̈ + (M + m)·ẍ = F + m·l·θ̇²·sin θ − b·ẋ − Fc·tanh(ẋ/vs)
/// ```
///
/// A stop halts its own coordinate and passes no impulse to the other. An infinite limit removes the stop.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct CartPendulum {
    /// M, the cart with its drive: 2 kg.
    pub cart_mass: f64,
    /// m: 0.1 kg.
    pub rod_mass: f64,
    /// 2·l: 0.99 m.
    pub rod_length: f64,
    /// g: 9.81 m/s².
    pub gravity: f64,
    /// b, on the cart: 2 N·s/m.
    pub viscous_friction: f64,
    /// Fc, on the cart: 0.3 N.
    pub coulomb_friction: f64,
    /// vs, the speed over which Coulomb friction builds up: 0.01 m/s.
    pub smoothing_speed: f64,
    /// c: 0.001 N·m·s.
    pub pivot_friction: f64,
    /// The drive's largest force: 12 N.
    pub force_limit: f64,
    /// The rod's stops, on either side of upright: 0.35 rad.
    pub angle_limit: f64,
    /// The cart's stops, on either side of the centre: 0.5 m.
    pub position_limit: f64,
}

impl Default for CartPendulum {
    fn default() -> Self {
        Self {
            cart_mass: 2.0,
            rod_mass: 0.1,
            rod_length: 0.99,
            gravity: 9.81,
            viscous_friction: 2.0,
            coulomb_friction: 0.3,
            smoothing_speed: 0.01,
            pivot_friction: 0.001,
            force_limit: 12.0,
            angle_limit: 0.35,
            position_limit: 0.5,
        }
    }
}

impl CartPendulum {
    /// Kinetic plus potential energy in joules, with heights taken from the pivot.
    pub fn energy(&self, &[theta, _, theta_dot, x_dot]: &[f64; 4]) -> f64 {
        let cos = libm::cos(theta);
        kinetic_energy(self.inertia(cos), [theta_dot, x_dot])
            + self.rod_moment() * self.gravity * cos
    }

    /// m·l.
    fn rod_moment(&self) -> f64 {
        self.rod_mass * self.rod_length / 2.0
    }

    fn inertia(&self, cos_theta: f64) -> [[f64; 2]; 2] {
        let coupling = self.rod_moment() * cos_theta;
        let rod = self.rod_mass * self.rod_length * self.rod_length / 3.0;
        [[rod, coupling], [coupling, self.cart_mass + self.rod_mass]]
    }
}

impl Plant<4, 1> for CartPendulum {
    #[inline]
    fn derivative(
        &self,
        &[theta, _, theta_dot, x_dot]: &[f64; 4],
        &[force]: &[f64; 1],
    ) -> [f64; 4] {
        let (sin, cos) = libm::sincos(theta);
        let on_rod = self.rod_moment() * self.gravity * sin - self.pivot_friction * theta_dot;
        let on_cart = force + self.rod_moment() * theta_dot * theta_dot * sin
            - friction(self.viscous_friction, self.coulomb_friction, self.smoothing_speed, x_dot);
        let [theta_ddot, x_ddot] = accelerations(self.inertia(cos), [on_rod, on_cart]);
        [theta_dot, x_dot, theta_ddot, x_ddot]
    }

    fn limit_input(&self, [force]: [f64; 1]) -> [f64; 1] {
        [saturate(force, self.force_limit)]
    }

    #[inline]
    fn limit_state(&self, [theta, x, theta_dot, x_dot]: [f64; 4]) -> [f64; 4] {
        let (theta, theta_dot) = stop(theta, theta_dot, self.angle_limit);
        let (x, x_dot) = stop(x, x_dot, self.position_limit);
        [theta, x, theta_dot, x_dot]
    }

    fn shortest_time_constant(&self) -> f64 {
        let drag = self.viscous_friction + self.coulomb_friction / self.smoothing_speed;
        time_constant(
            self.inertia(1.0),
            [self.pivot_friction, drag],
            [self.rod_moment() * self.gravity, 0.0],
        )
    }

    fn validate(&self) -> Result<(), Error> {
        error::positive("cart_mass", self.cart_mass)?;
        error::positive("rod_mass", self.rod_mass)?;
        error::positive("rod_length", self.rod_length)?;
        error::non_negative("gravity", self.gravity)?;
        error::non_negative("viscous_friction", self.viscous_friction)?;
        error::non_negative("coulomb_friction", self.coulomb_friction)?;
        error::positive("smoothing_speed", self.smoothing_speed)?;
        error::non_negative("pivot_friction", self.pivot_friction)?;
        error::limit("force_limit", self.force_limit)?;
        error::limit("angle_limit", self.angle_limit)?;
        error::limit("position_limit", self.position_limit)
    }
}

#[inline]
fn stop(position: f64, rate: f64, limit: f64) -> (f64, f64) {
    let pushes_into_stop = position.abs() > limit && rate * position > 0.0;
    (saturate(position, limit), if pushes_into_stop { 0.0 } else { rate })
}
