//! The Kalman weight learners, and the scoring of many settings at once.

use dynid_estimators::{
    KalmanRegression, Regression, SigmaPoints, UnscentedRegression, Variances, score_variances,
};
use proptest::prelude::*;

use super::{learn, record};
use crate::support::*;

fn variances() -> impl Strategy<Value = Variances> {
    [-3.0..3.0, -3.0..3.0, -3.0..3.0]
        .prop_map(|powers: [f64; 3]| powers.map(|power| 10_f64.powf(power)))
        .prop_map(|[initial, drift, noise]| Variances { initial, drift, noise })
}

#[test]
fn adds_each_weights_drift_before_the_update() {
    // P + Q = diag(2, 4), so S = 8 and K = (1/4, 1/2).
    let mut kalman = KalmanRegression::from_diagonals(&[1.0, 4.0], &[1.0, 0.0], 2.0).unwrap();
    kalman.update(&[1.0, 1.0], 4.0).unwrap();
    assert_close(kalman.weights(), &[1.0, 2.0], 1e-14);
    assert_close(&kalman.covariance(), &[2.5, -1.0, -1.0, 2.0], 1e-14);
}

#[test]
fn survives_regressors_far_larger_than_its_settings_expect() {
    let variances = Variances { initial: 1e6, drift: 0.0, noise: 1e-6 };
    let kalman = KalmanRegression::new(5, variances).unwrap();
    for mut learner in [
        Box::new(kalman) as Box<dyn Regression>,
        Box::new(UnscentedRegression::new(5, variances).unwrap()),
    ] {
        let weights = [1.0, -2.0, 0.5, 3.0, 0.1];
        for (x, _) in record(1, 5, 500) {
            let x: Vec<f64> = x.iter().map(|x| 1e6 * x).collect();
            learner.update(&x, dot(&x, &weights)).unwrap();
        }
        assert_close(learner.weights(), &weights, 1e-9);
    }
}

#[test]
fn a_score_that_overflows_is_infinite_and_a_bad_record_is_an_error() {
    let (fine, huge) =
        (Variances::default(), Variances { initial: 1e308, drift: 1e308, noise: 1.0 });
    let scores = score_variances(&[1.0, 2.0], &[3.0, 4.0], &[huge, fine]).unwrap();
    assert_eq!(scores, [f64::INFINITY, 4.5]);
    assert_eq!(score_variances(&[1.0], &[1.0], &[]), Ok(vec![]));
    assert_refused(score_variances(&[], &[], &[fine]), "targets");
    assert_refused(score_variances(&[1.0; 3], &[1.0; 2], &[fine]), "got 3");
    assert_refused(score_variances(&[1.0, f64::NAN], &[1.0; 2], &[fine]), "NaN at index 1");
    assert_refused(
        score_variances(&[1.0], &[1.0], &[Variances { noise: -1.0, ..fine }]),
        "R must be",
    );
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn sigma_points_give_the_closed_form(
        seed: u64, size in 1..14_usize, variances in variances(), alpha in 0.1..2.0, beta in 0.0..3.0, kappa in -0.5..3.0,
    ) {
        let rows = record(seed, size, 60);
        let mut kalman = KalmanRegression::new(size, variances).unwrap();
        let mut unscented = UnscentedRegression::new(size, variances)?.with_sigma_points(SigmaPoints { alpha, beta, kappa })?;
        assert_close(&learn(&mut unscented, &rows), &learn(&mut kalman, &rows), 1e-8);
        assert_close(&unscented.covariance(), &kalman.covariance(), 1e-8);
        assert_symmetric_positive_definite(&kalman.covariance());
        assert_symmetric_positive_definite(&unscented.covariance());
    }

    #[test]
    fn each_score_is_that_of_its_own_run(seed: u64, size in 1..11_usize, settings in prop::collection::vec(variances(), 1..140)) {
        let rows = record(seed, size, 20);
        let (regressors, targets): (Vec<Vec<f64>>, Vec<f64>) = rows.iter().cloned().unzip();
        let regressors = regressors.concat();
        let scores = score_variances(&regressors, &targets, &settings)?;
        prop_assert_eq!(scores.len(), settings.len());
        for (score, setting) in scores.into_iter().zip(settings) {
            prop_assert_eq!(score_variances(&regressors, &targets, &[setting])?, [score]);
            let errors = learn(&mut KalmanRegression::new(size, setting)?, &rows);
            assert_close(&[score], &[dot(&errors, &errors) / 20.0], 1e-8);
        }
    }
}
