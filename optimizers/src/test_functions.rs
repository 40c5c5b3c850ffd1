//! Standard test functions, with the optimum moved off the centre of the box.
//!
//! Many metaheuristics drift to the centre, and so look good on functions whose optimum is there.

use crate::{Bounds, Error};
use libm::{cos, exp, sin};
use std::f64::consts::{E, TAU};

/// A function of y = x − optimum, whose minimum is 0 at y = 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TestFunction {
    /// Σ yⱼ², with x in ±100.
    Sphere,
    /// Σ (yⱼ² + 10 − 10·cos 2πyⱼ), with x in ±5.12: a bowl full of local minima.
    Rastrigin,
    /// Σ [100·(yⱼ₊₁ + 1 − (yⱼ + 1)²)² + yⱼ²], with x in ±30: a curved valley. It needs two coordinates.
    Rosenbrock,
    /// 20 + e − 20·exp(−0.2·√(mean yⱼ²)) − exp(mean cos 2πyⱼ), with x in ±32: a narrow funnel in a rough plain.
    Ackley,
}

impl TestFunction {
    /// Every function.
    pub const ALL: &[Self] = &[Self::Sphere, Self::Rastrigin, Self::Rosenbrock, Self::Ackley];

    /// With the optimum at 0.7·h·sin j in the box ±h, for j = 1 to `dimension`.
    pub fn shifted(self, dimension: usize) -> Result<Problem, Error> {
        self.problem(dimension, 0.7)
    }

    /// With the optimum at the centre, to measure how much a method gains from that.
    pub fn centred(self, dimension: usize) -> Result<Problem, Error> {
        self.problem(dimension, 0.0)
    }

    fn problem(self, dimension: usize, shift: f64) -> Result<Problem, Error> {
        let (half, fewest) = match self {
            Self::Sphere => (100.0, 1),
            Self::Rastrigin => (5.12, 1),
            Self::Rosenbrock => (30.0, 2),
            Self::Ackley => (32.0, 1),
        };
        crate::error::count("the number of coordinates", dimension, fewest, usize::MAX)?;
        let bounds = Bounds::cube(dimension, -half, half)?;
        Ok(Problem {
            function: self,
            bounds,
            optimum: (1..=dimension).map(|j| shift * half * sin(j as f64)).collect(),
        })
    }
}

/// A [`TestFunction`] with its box and its optimum.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    function: TestFunction,
    bounds: Bounds,
    optimum: Vec<f64>,
}

impl Problem {
    /// The function's usual box.
    pub fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    /// Where the value is 0.
    pub fn optimum(&self) -> &[f64] {
        &self.optimum
    }

    /// The value at `point`, or NaN if its length is wrong.
    pub fn value(&self, point: &[f64]) -> f64 {
        if point.len() != self.optimum.len() {
            return f64::NAN;
        }
        let y = point.iter().zip(&self.optimum).map(|(x, optimum)| x - optimum);
        let squares = || y.clone().map(|y| y * y).sum::<f64>();
        let cosines = || y.clone().map(|y| cos(TAU * y)).sum::<f64>();
        let d = point.len() as f64;
        match self.function {
            TestFunction::Sphere => squares(),
            TestFunction::Rastrigin => squares() + 10.0 * (d - cosines()),
            TestFunction::Rosenbrock => {
                let pairs = y.clone().zip(y.clone().skip(1));
                pairs.map(|(y, next)| 100.0 * (next - y * (y + 2.0)).powi(2) + y * y).sum()
            }
            TestFunction::Ackley => {
                20.0 * (1.0 - exp(-0.2 * (squares() / d).sqrt()))
                    + (E - exp(cosines() / d)).max(0.0)
            }
        }
    }
}
