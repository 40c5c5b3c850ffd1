//! The controller that keeps the rod up.

use crate::Controller;

/// Two zero-order Sugeno blocks in cascade: the cart's picks a lean angle, and the rod's picks the force that holds it.
///
/// A block's output is Σ μᵢ(a)·μⱼ(b)·ruleᵢⱼ. The sets μ are evenly spaced triangles that sum to 1, and the outermost
/// ones extend to infinity. The rules are tuned for the default [`CartPendulum`](super::CartPendulum).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FuzzyController;

impl FuzzyController {
    /// The angle in radians at which the rod should lean to bring the cart back to the centre.
    pub fn lean(&self, x: f64, x_dot: f64) -> f64 {
        CART.infer(x, x_dot)
    }
}

impl Controller<4, 1> for FuzzyController {
    fn control(&mut self, _: f64, &[theta, x, theta_dot, x_dot]: &[f64; 4]) -> [f64; 1] {
        [ROD.infer(theta - self.lean(x, x_dot), theta_dot)]
    }
}

const CART: Sugeno<3> = Sugeno {
    row_spacing: 0.5,
    column_spacing: 0.5,
    rules: [[0.09, 0.04, -0.02], [0.06, 0.0, -0.06], [0.02, -0.04, -0.09]],
};

const ROD: Sugeno<5> = Sugeno {
    row_spacing: 0.05,
    column_spacing: 0.5,
    rules: [
        [-12.0, -12.0, -8.0, -4.0, 0.0],
        [-12.0, -7.0, -3.0, 1.0, 5.0],
        [-9.0, -4.0, 0.0, 4.0, 9.0],
        [-5.0, -1.0, 3.0, 7.0, 12.0],
        [0.0, 4.0, 8.0, 12.0, 12.0],
    ],
};

struct Sugeno<const SETS: usize> {
    row_spacing: f64,
    column_spacing: f64,
    rules: [[f64; SETS]; SETS],
}

impl<const SETS: usize> Sugeno<SETS> {
    fn infer(&self, row_input: f64, column_input: f64) -> f64 {
        let rows = self.rules.map(|row| Self::blend(column_input / self.column_spacing, row));
        Self::blend(row_input / self.row_spacing, rows)
    }

    /// Σ μᵢ(z)·valuesᵢ, with z in units of the spacing.
    fn blend(z: f64, values: [f64; SETS]) -> f64 {
        let reach = (SETS / 2) as f64;
        let z = z.clamp(-reach, reach);
        values
            .iter()
            .enumerate()
            .map(|(set, value)| (1.0 - (z - (set as f64 - reach)).abs().min(1.0)) * value)
            .sum()
    }
}
