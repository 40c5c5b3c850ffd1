//! The engine against independent references, and the check that every family's sensitivities go through.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use proptest::prelude::*;

use super::objective::Objective;
use super::*;
use crate::{Record, Scaling};

pub(crate) fn wave(length: usize, size: f64, phase: usize) -> Vec<f64> {
    (phase..phase + length).map(|k| size * libm::sin((k * k) as f64)).collect()
}

/// Two runs, with a few outputs missing.
pub(crate) fn records(inputs: usize, outputs: usize, rows: usize) -> (Vec<Record>, Scaling) {
    let record = |run: usize| {
        let columns = |count, phase: usize| {
            (0..count).map(|i| wave(rows + run, 1.0, phase + 100 * i + run)).collect::<Vec<_>>()
        };
        let mut outputs = columns(outputs, 7000);
        outputs[0][5..8].fill(f64::NAN);
        Record::new(columns(inputs, 50), outputs).unwrap()
    };
    let records = vec![record(0), record(1)];
    let scaling = Scaling::of(&records).unwrap();
    (records, scaling)
}

/// Compares the gradient of the whole cost with central differences, under coloured noise and with outliers.
pub(crate) fn assert_gradient(dynamics: &impl Dynamics, data: &Data, tolerance: f64) {
    for sketches in [false, true] {
        let noise = vec![Noise::new(Arma::new(&[0.9, -0.2], &[0.4]), 0.2); data.outputs];
        let armas: Vec<Arma> = noise.iter().map(|noise| noise.arma.clone()).collect();
        let mut objective =
            Objective::new(dynamics, &noise, data, Settings { sketches, ..Settings::steps(0) });
        let mut unknowns = dynamics.parameters();
        unknowns.extend(armas.iter().flat_map(|arma| &arma.parameters));
        unknowns.extend(wave(objective.priors.len() - unknowns.len(), 0.3, 9));
        let gradient =
            objective.linearise(&objective.point(dynamics, &armas, unknowns.clone())).gradient;
        let largest = gradient.iter().fold(0.0, |largest, slope| slope.abs().max(largest));
        for (index, slope) in
            gradient.iter().enumerate().filter(|(index, _)| objective.priors[*index].is_free())
        {
            let at = |step: f64| {
                let mut moved = unknowns.clone();
                moved[index] += step;
                objective.cost(&objective.point(dynamics, &armas, moved))
            };
            let expected = (at(1e-6) - at(-1e-6)) / 4e-6;
            assert!(
                (slope - expected).abs() < tolerance * largest,
                "unknown {index}: {slope} for {expected}"
            );
        }
    }
}

/// y = a·u + b·u² + the run's own level.
#[derive(Clone)]
struct Parabola([f64; 2]);

impl Dynamics for Parabola {
    fn parameters(&self) -> Vec<f64> {
        self.0.to_vec()
    }

    fn set_parameters(&mut self, parameters: &[f64]) {
        self.0.copy_from_slice(parameters);
    }

    fn priors(&self, _: &[Noise]) -> Vec<Prior> {
        vec![Prior::FLAT; 2]
    }

    fn start_priors(&self, _: &Run<'_>, _: &[Noise]) -> Vec<Prior> {
        vec![Prior::FLAT]
    }

    fn simulate(&self, run: &Run<'_>, start: &[f64], outputs: &mut [f64]) {
        outputs
            .iter_mut()
            .zip(run.u)
            .for_each(|(y, u)| *y = self.0[0] * u + self.0[1] * u * u + start[0]);
    }
}

#[test]
fn differences_give_the_gradient() {
    let (records, scaling) = records(1, 1, 300);
    assert_gradient(&Parabola([0.5, -2.0]), &Data::new(&records, &scaling), 1e-5);
}

#[test]
fn a_fit_and_its_covariance_are_those_of_dense_least_squares() {
    let (records, scaling) = records(1, 1, 200);
    let data = Data::new(&records, &scaling);
    let settings = Settings { tolerance: 1e-12, holds_noise: true, ..Settings::steps(30) };
    let estimate = Estimate::new(Parabola([0.0; 2]), 1).fitted(&data, settings);

    let rows: Vec<usize> = (0..data.rows()).filter(|&row| data.counts[row]).collect();
    let table = Mat::from_fn(rows.len(), 4, |i, j| match j {
        0 | 1 => data.u(&(rows[i]..rows[i] + 1))[0].powi(j as i32 + 1),
        _ => f64::from(data.runs[j - 2].contains(&rows[i])),
    });
    let factor = (table.transpose() * &table).llt(Side::Lower).unwrap();
    let expected =
        factor.solve(table.transpose() * Mat::from_fn(rows.len(), 1, |i, _| data.y[rows[i]]));
    for (index, value) in estimate.dynamics.0.iter().chain(&estimate.starts).enumerate() {
        assert!((value - expected[(index, 0)]).abs() < 1e-7, "unknown {index}");
    }
    let matrix = estimate.information(&data, settings).unwrap().matrix;
    let covariance = factor.solve(Mat::<f64>::identity(4, 4));
    assert!(
        (matrix * covariance.submatrix(0, 0, 2, 2) - Mat::<f64>::identity(2, 2)).norm_max() < 1e-6
    );

    let mut random = <rand::rngs::ChaCha8Rng as rand::SeedableRng>::seed_from_u64(1);
    // Many draws come from the covariance, and a few from refits.
    for count in [400, 1] {
        let draws =
            (0..400 / count).flat_map(|_| estimate.draws(&data, settings, 1.0, count, &mut random));
        let squares = draws.map(|draw| (draw.dynamics.0[0] - expected[(0, 0)]).powi(2));
        let variance = squares.sum::<f64>() / 400.0;
        assert!((variance / covariance[(0, 0)] - 1.0).abs() < 0.25, "{count}: {variance}");
    }
}

#[test]
fn outliers_hardly_pull() {
    let (records, scaling) = records(1, 1, 200);
    let data = Data::new(&records, &scaling);
    let (u, noise) = (data.u(&(0..data.rows())), wave(data.rows(), 0.01, 999));
    let y = (0..data.rows())
        .map(|row| 2.0 * u[row] + noise[row] + if row % 37 == 0 { 50.0 } else { 0.0 });
    let estimate = Estimate::new(Parabola([0.0; 2]), 1)
        .fitted(&data.with_outputs(y.collect(), 1), Settings::steps(50));
    assert!((estimate.dynamics.0[0] - 2.0).abs() < 0.003 && estimate.starts[0].abs() < 0.003);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..ProptestConfig::default() })]

    /// The reference is the normal density, with the covariance from a long impulse response.
    #[test]
    fn whitening_gives_the_exact_likelihood_through_gaps(roots in prop::array::uniform4(-0.9..0.9), order in 1..=2_usize) {
        let arma = (0..order).fold(Arma::default(), |arma, i| arma.times(roots[2 * i], roots[2 * i + 1]));
        let (records, scaling) = records(0, 1, 15);
        let data = Data::new(&records[..1], &scaling);
        let (innovations, widening) = whiten(&arma, &data, &data.counts, &data.y, 0);

        let (ar, ma, mut response) = (arma.ar(), arma.ma(), vec![1.0]);
        for k in 1..600 {
            let past: f64 = ar.iter().zip(response.iter().rev()).map(|(a, h)| a * h).sum();
            response.push(past - ma.get(k - 1).unwrap_or(&0.0));
        }
        let rows: Vec<usize> = (0..data.rows()).filter(|&row| data.counts[row]).collect();
        let covariance = Mat::from_fn(rows.len(), rows.len(), |i, j| dynid_estimators::dot(&response, &response[rows[i].abs_diff(rows[j])..]));
        let y = Mat::from_fn(rows.len(), 1, |i, _| data.y[rows[i]]);
        let squares = (y.transpose() * covariance.llt(Side::Lower).unwrap().solve(&y))[(0, 0)];
        let own = dynid_estimators::dot(&innovations, &innovations) / (widening * widening);
        prop_assert!((own / squares - 1.0).abs() < 1e-8);
        prop_assert!((widening.powi(2 * rows.len() as i32) / covariance.determinant() - 1.0).abs() < 1e-8);
    }
}
