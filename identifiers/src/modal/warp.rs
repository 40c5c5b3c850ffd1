//! The warp g of an output that makes g(y) a linear response z plus noise, by maximum likelihood (Box and Cox 1964).
//!
//! Where a disturbance goes through the same curve as the response, y = f(z + v), least squares finds the mean of f
//! over the disturbance, which is flatter than f. The warp is the inverse of f itself.

use std::collections::HashSet;

use dynid_estimators::dot;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Scale;
use crate::engine::correlation_time;

const KNOTS: usize = 8;
/// The straight line, and a rounded corner at each knot.
const TERMS: usize = 1 + KNOTS;
/// Newton's method has long converged by then.
const STEPS: usize = 20;

/// A rising function whose slopes at the measured values have the geometric mean 1, so that errors keep their
/// likelihood through it.
#[derive(Clone, Debug)]
pub(super) struct Warp {
    /// The measured values.
    pub scale: Scale,
    offset: f64,
    weights: Col<f64>,
    /// Times white noise, this gives errors of the weights.
    spread: Mat<f64>,
}

impl Warp {
    /// Gives `None` unless the measurements `y` bend away from their linear response `z`, and are far likelier with the
    /// noise before that bend than after it.
    pub fn fit(y: &[f64], z: &[f64]) -> Option<Self> {
        let (count, scale) = (y.len() as f64, Scale::of(y.iter().copied())?);
        // Through a few levels, a staircase could be as steep as it liked.
        if y.iter().map(|y| y.to_bits()).collect::<HashSet<_>>().len() < 4 * TERMS {
            return None;
        }
        let line = || vec![vec![1.0; z.len()], z.to_vec()];
        let straight = unexplained(line(), vec![y.to_vec()])?.remove(0);
        let independent = count / correlation_time(&straight);
        let left = unexplained(line(), columns(&scale, y))?;
        let gram = Mat::from_fn(TERMS, TERMS, |i, j| dot(&left[i], &left[j]) / count);
        let slopes: Vec<_> = y.iter().map(|&y| terms(&scale, y).map(|term| term.1)).collect();
        let slopes = Mat::from_fn(y.len(), TERMS, |row, term| slopes[row][term]);

        // The cost, half the mean square less the mean logarithm of the slope, is convex.
        let mut weights = Col::from_fn(TERMS, |term| f64::from(term == 0) / gram[(0, 0)].sqrt());
        let mut curvature = None;
        for _ in 0..STEPS {
            let own = &slopes * &weights;
            let relative = Mat::from_fn(y.len(), TERMS, |row, term| slopes[(row, term)] / own[row]);
            let gradient =
                &gram * &weights - Col::from_fn(TERMS, |term| relative.col(term).sum() / count);
            let factor =
                (&gram + relative.transpose() * &relative / count).llt(Side::Lower).ok()?;
            let step = curvature.insert(factor).solve(&gradient);
            let steepest = (&relative * &step).max()?;
            weights -= &step / (2.0 * steepest).max(1.0);
            if gradient.transpose() * &step < 1e-9 {
                break;
            }
        }
        let own: Col<f64> = &slopes * &weights;
        let size = libm::exp(own.iter().map(|&slope| libm::log(slope)).sum::<f64>() / count);
        let mut spread = Mat::<f64>::identity(TERMS, TERMS) / (size * independent.sqrt());
        curvature?.L().transpose().solve_upper_triangular_in_place(&mut spread);
        let mut warp = Self { scale, offset: 0.0, weights: weights / size, spread };
        warp.offset = scale.mean - y.iter().map(|&y| warp.at(y)).sum::<f64>() / count;

        let gain =
            |before: &[f64], after: f64| independent * libm::log(dot(before, before) / after);
        let inside = count * (warp.weights.transpose() * &gram * &warp.weights);
        let curve = [vec![vec![1.0; z.len()]], columns(&Scale::of(z.iter().copied())?, z)].concat();
        let outside = unexplained(curve, vec![y.to_vec()])?.remove(0);
        // Noise that is merely not normal gains by a warp too, but leaves the mean response straight.
        let bend = unexplained(line(), vec![z.iter().map(|&z| warp.at(z)).collect()])?.remove(0);
        let shared = -dot(&bend, &straight).min(0.0);
        let bent = dot(&straight, &straight) - shared * shared / dot(&bend, &bend);
        let price = libm::log(count);
        let rises = warp.grid().is_sorted_by(|&a, &b| warp.at(a) < warp.at(b));
        (rises && gain(&outside, inside) > 2.0 * price && gain(&straight, bent) > price)
            .then_some(warp)
    }

    /// Values of y that reach a little past the data, so that a curve through them goes on as it ends.
    pub fn grid(&self) -> impl Iterator<Item = f64> {
        let Scale { min, max, .. } = self.scale;
        (-20..=220).map(move |point| min + (max - min) * f64::from(point) / 200.0)
    }

    /// g(y).
    pub fn at(&self, y: f64) -> f64 {
        let terms = terms(&self.scale, y).into_iter().zip(self.weights.iter());
        terms.fold(self.offset, |sum, (term, weight)| sum + term.0 * weight)
    }

    /// The warp that other noise might have given.
    pub fn drawn(&self, random: &mut impl Rng) -> Self {
        let errors =
            &self.spread * Col::from_fn(TERMS, |_| random.sample::<f64, _>(StandardNormal));
        // A common factor belongs to the linear part, whose own draws have it.
        let (mut drawn, Scale { mean, deviation, .. }) = (self.clone(), self.scale);
        drawn.weights += errors;
        let rise = |warp: &Self| warp.at(mean + deviation) - warp.at(mean - deviation);
        drawn.weights *= rise(self) / rise(&drawn);
        drawn.offset += self.at(mean) - drawn.at(mean);
        drawn
    }
}

/// Each term's value and slope.
fn terms(scale: &Scale, x: f64) -> [(f64, f64); TERMS] {
    let spacing = (scale.max - scale.min) / TERMS as f64;
    std::array::from_fn(|term| {
        let distance = x - scale.min - spacing * term as f64;
        let corner = (distance * distance + spacing * spacing / 4.0).sqrt();
        if term == 0 { (x, 1.0) } else { (corner, distance / corner) }
    })
}

fn columns(scale: &Scale, values: &[f64]) -> Vec<Vec<f64>> {
    let rows: Vec<_> = values.iter().map(|&x| terms(scale, x)).collect();
    (0..TERMS).map(|term| rows.iter().map(|row| row[term].0).collect()).collect()
}

/// What least squares on `given` leaves of each of the `targets`.
fn unexplained(given: Vec<Vec<f64>>, targets: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
    let table =
        |columns: &[Vec<f64>]| Mat::from_fn(columns[0].len(), columns.len(), |i, j| columns[j][i]);
    let (given, targets) = (table(&given), table(&targets));
    let weights =
        (given.transpose() * &given).llt(Side::Lower).ok()?.solve(given.transpose() * &targets);
    let left = targets - given * weights;
    Some(left.col_iter().map(|column| column.iter().copied().collect()).collect())
}
