//! The filters against filterpy.

use dynid_estimators::*;
use serde_json::Value;

use super::{Numerical, Pendulum, filters, settings};
use crate::support::{assert_close, gap, numbers};

struct Golden(Value);

impl Golden {
    fn new(text: &str) -> Self {
        Self(serde_json::from_str(text).unwrap())
    }

    fn get(&self, key: &str) -> Vec<f64> {
        numbers(&self.0[key])
    }

    /// The file's Q is that of one step.
    fn settings(&self, dt: f64) -> FilterSettings {
        let q: Vec<f64> = self.get("Q").iter().map(|q| q / dt).collect();
        settings(&self.get("x0"), &self.get("P0"), &q, &self.get("R"))
    }

    /// Every prior and posterior in turn: the filter's, and the file's.
    fn run(&self, filter: &mut dyn Filter, dt: f64) -> (Vec<f64>, Vec<f64>) {
        let (mut got, mut want) = (Vec::new(), Vec::new());
        for (k, u) in self.get("u").into_iter().enumerate() {
            filter.predict(&[u], dt).unwrap();
            got.extend([filter.state(), &filter.covariance()].concat());
            filter.update(&numbers(&self.0["z"][k])).unwrap();
            got.extend([filter.state(), &filter.covariance()].concat());
            want.extend(
                ["x_prior", "P_prior", "x", "P"].iter().flat_map(|key| numbers(&self.0[key][k])),
            );
        }
        (got, want)
    }

    #[track_caller]
    fn check(&self, filter: &mut dyn Filter, dt: f64, tolerance: f64) {
        let (got, want) = self.run(filter, dt);
        assert_close(&got, &want, tolerance);
    }
}

#[test]
fn every_filter_matches_the_linear_run() {
    let golden = Golden::new(include_str!("../fixtures/kf.json"));
    let system = LinearSystem::new(&golden.get("F"), &golden.get("H"))
        .unwrap()
        .with_input(&golden.get("B"))
        .unwrap();
    for (mut filter, tolerance) in
        filters(&system, &golden.settings(1.0)).into_iter().zip([1e-12, 1e-9, 1e-12])
    {
        golden.check(&mut *filter, 1.0, tolerance);
    }
}

#[test]
fn the_extended_filter_matches_with_either_jacobian() {
    let golden = Golden::new(include_str!("../fixtures/ekf.json"));
    let settings = golden.settings(0.1);
    golden.check(&mut ExtendedKalmanFilter::new(Pendulum, &settings).unwrap(), 0.1, 1e-12);
    golden.check(
        &mut ExtendedKalmanFilter::new(Numerical(Pendulum), &settings).unwrap(),
        0.1,
        1e-8,
    );
}

#[test]
fn the_unscented_filter_draws_its_points_again_for_the_update() {
    let redraw = Golden::new(include_str!("../fixtures/ukf_redraw.json"));
    let points = SigmaPoints { alpha: 0.5, beta: 2.0, kappa: 1.0 };
    let mut filter =
        UnscentedKalmanFilter::with_sigma_points(Pendulum, &redraw.settings(0.1), points).unwrap();
    redraw.check(&mut filter.clone(), 0.1, 1e-12);
    let (got, reused) =
        Golden::new(include_str!("../fixtures/ukf_reuse.json")).run(&mut filter, 0.1);
    assert!(gap(&got, &reused) > 1e-3);
}

#[test]
fn analytic_jacobians_match_numerical_ones_and_a_wrong_one_does_not() {
    struct WrongSign;
    impl System for WrongSign {
        fn states(&self) -> usize {
            1
        }
        fn measurements(&self) -> usize {
            1
        }
        fn transition(&self, x: &[f64], _: &[f64], _: f64, next: &mut [f64]) {
            next[0] = x[0];
        }
        fn measure(&self, x: &[f64], z: &mut [f64]) {
            z[0] = x[0].cos();
        }
        fn measurement_jacobian(&self, x: &[f64], jacobian: &mut [f64]) -> bool {
            jacobian[0] = x[0].sin();
            true
        }
    }
    let linear = LinearSystem::new(&[1.0, 2.0, 3.0, 4.0], &[5.0, 6.0]).unwrap();
    assert!(jacobian_error(&linear, &[0.3, -2.0], &[], 1.0).unwrap() < 1e-8);
    assert!(jacobian_error(&Pendulum, &[0.8, -0.2, 0.3], &[1.0], 0.1).unwrap() < 1e-8);
    assert!(jacobian_error(&WrongSign, &[1.0], &[], 1.0).unwrap() > 0.5);
}
