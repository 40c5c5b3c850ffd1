//! The mechanics of the two-link arm.

use crate::Plant;
use crate::error::{self, Error};
use crate::mechanics::{accelerations, friction, kinetic_energy, saturate, time_constant};
use std::array::from_fn;

/// One link and the joint that drives it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Link {
    /// m, in kg.
    pub mass: f64,
    /// l, in m. That of the second link does not enter the dynamics.
    pub length: f64,
    /// lc, from the joint to the centre of mass, in m. It is negative for a counterweighted link.
    pub mass_offset: f64,
    /// I, about the centre of mass, in kg·m².
    pub inertia: f64,
    /// fv, in N·m·s.
    pub viscous_friction: f64,
    /// fc, in N·m.
    pub coulomb_friction: f64,
    /// The motor's largest torque, in N·m.
    pub torque_limit: f64,
}

/// Two links in a vertical plane. The arm hangs straight down at q = 0, and q₂ is measured from the first link.
///
/// ```text
/// M(q)·v̇ + C(q, v)·v + G(q) + fv·v + fc·tanh(v/vs) = u
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct TwoLinkArm {
    /// The upper arm, then the forearm.
    pub links: [Link; 2],
    /// g: 9.81 m/s². With 0, the arm moves in a horizontal plane.
    pub gravity: f64,
    /// vs, the speed over which Coulomb friction builds up: 0.02 rad/s.
    pub smoothing_speed: f64,
}

impl Default for TwoLinkArm {
    fn default() -> Self {
        let upper = Link {
            mass: 23.902,
            length: 0.45,
            mass_offset: 0.091,
            inertia: 1.266,
            viscous_friction: 2.288,
            coulomb_friction: 7.17,
            torque_limit: 150.0,
        };
        let fore = Link {
            mass: 3.880,
            length: 0.45,
            mass_offset: 0.048,
            inertia: 0.093,
            viscous_friction: 0.175,
            coulomb_friction: 1.734,
            torque_limit: 15.0,
        };
        Self { links: [upper, fore], gravity: 9.81, smoothing_speed: 0.02 }
    }
}

impl TwoLinkArm {
    /// The inertia matrix M, row by row.
    ///
    /// ```text
    /// M = [a + 2b·cos q₂, d + b·cos q₂; d + b·cos q₂, d]
    /// a = m₁·lc₁² + I₁ + m₂·l₁² + d    b = m₂·l₁·lc₂    d = m₂·lc₂² + I₂
    /// ```
    #[inline]
    pub fn inertia(&self, [_, q2]: [f64; 2]) -> [[f64; 2]; 2] {
        let [upper, fore] = &self.links;
        let about_joint =
            |link: &Link| link.mass * link.mass_offset * link.mass_offset + link.inertia;
        let d = about_joint(fore);
        let a = about_joint(upper) + fore.mass * upper.length * upper.length + d;
        let cross = self.coupling() * libm::cos(q2);
        [[a + 2.0 * cross, d + cross], [d + cross, d]]
    }

    /// The Coriolis matrix C = b·sin q₂·[−v₂, −v₁ − v₂; v₁, 0], in the form that makes Ṁ − 2C skew-symmetric.
    #[inline]
    pub fn coriolis(&self, [_, q2]: [f64; 2], [v1, v2]: [f64; 2]) -> [[f64; 2]; 2] {
        let h = self.coupling() * libm::sin(q2);
        [[-h * v2, -h * (v1 + v2)], [h * v1, 0.0]]
    }

    /// The torques G that hold the arm still: G₂ = g·m₂·lc₂·sin(q₁ + q₂) and G₁ = g·(m₁·lc₁ + m₂·l₁)·sin q₁ + G₂.
    #[inline]
    pub fn gravity_torque(&self, [q1, q2]: [f64; 2]) -> [f64; 2] {
        let [upper, fore] = self.weight_moments();
        let elbow = fore * libm::sin(q1 + q2);
        [upper * libm::sin(q1) + elbow, elbow]
    }

    /// Kinetic plus potential energy in joules, with heights taken from the shoulder.
    pub fn energy(&self, &[q1, q2, v1, v2]: &[f64; 4]) -> f64 {
        let [upper, fore] = self.weight_moments();
        kinetic_energy(self.inertia([q1, q2]), [v1, v2])
            - upper * libm::cos(q1)
            - fore * libm::cos(q1 + q2)
    }

    fn coupling(&self) -> f64 {
        let [upper, fore] = &self.links;
        fore.mass * upper.length * fore.mass_offset
    }

    fn weight_moments(&self) -> [f64; 2] {
        let [upper, fore] = &self.links;
        [upper.mass * upper.mass_offset + fore.mass * upper.length, fore.mass * fore.mass_offset]
            .map(|moment| self.gravity * moment)
    }
}

impl Plant<4, 2> for TwoLinkArm {
    #[inline]
    fn derivative(&self, &[q1, q2, v1, v2]: &[f64; 4], torque: &[f64; 2]) -> [f64; 4] {
        let (q, v) = ([q1, q2], [v1, v2]);
        let (coriolis, gravity) = (self.coriolis(q, v), self.gravity_torque(q));
        let net = from_fn(|i| {
            let link = &self.links[i];
            let drag =
                friction(link.viscous_friction, link.coulomb_friction, self.smoothing_speed, v[i]);
            torque[i] - coriolis[i][0] * v1 - coriolis[i][1] * v2 - gravity[i] - drag
        });
        let [a1, a2] = accelerations(self.inertia(q), net);
        [v1, v2, a1, a2]
    }

    fn limit_input(&self, torque: [f64; 2]) -> [f64; 2] {
        from_fn(|i| saturate(torque[i], self.links[i].torque_limit))
    }

    fn shortest_time_constant(&self) -> f64 {
        let damping = self
            .links
            .map(|link| link.viscous_friction + link.coulomb_friction / self.smoothing_speed);
        let [upper, fore] = self.weight_moments().map(f64::abs);
        let with_elbow_at =
            |q2| time_constant(self.inertia([0.0, q2]), damping, [upper + 2.0 * fore, 2.0 * fore]);
        // The links are coupled most when they are in line.
        with_elbow_at(0.0).min(with_elbow_at(std::f64::consts::PI))
    }

    fn validate(&self) -> Result<(), Error> {
        macro_rules! check_links {
            ($($rule:ident($field:ident)),*) => {$(
                $rule(concat!("links[0].", stringify!($field)), self.links[0].$field)?;
                $rule(concat!("links[1].", stringify!($field)), self.links[1].$field)?;
            )*};
        }
        use error::{limit, non_negative, positive};
        let finite = |name, value| error::finite(name, &[value]);
        check_links!(positive(mass), positive(length), finite(mass_offset), positive(inertia));
        check_links!(
            non_negative(viscous_friction),
            non_negative(coulomb_friction),
            limit(torque_limit)
        );
        non_negative("gravity", self.gravity)?;
        positive("smoothing_speed", self.smoothing_speed)
    }
}
