//! The numbers that RLS gives.

use dynid_estimators::{Regression, Rls, TextbookRls};
use proptest::prelude::*;
use serde_json::Value;

use super::{learn, record};
use crate::support::*;

fn fixed(size: usize, forgetting: f64, variance: f64) -> Rls {
    Rls::new(size, forgetting).unwrap().with_initial_variance(variance).unwrap()
}

#[test]
fn matches_exact_fractions() {
    let steps = [
        ([1.0, 2.0], 3.0, [3.0, 6.0 / 11.0, 12.0 / 11.0, -4.0 / 3.0, 2.0 / 3.0, 6.0 / 11.0]),
        ([1.0, -1.0], 0.0, [6.0 / 11.0, 6.0 / 7.0, 12.0 / 13.0, 0.0, 4.0 / 7.0, 4.0 / 13.0]),
        (
            [1.0, 0.5],
            2.0,
            [62.0 / 91.0, 250.0 / 209.0, 212.0 / 209.0, -4.0 / 15.0, 8.0 / 15.0, 120.0 / 209.0],
        ),
    ];
    for mut rls in [fixed(2, 0.5, 1.0), fixed(2, 0.5, 1.0).without_guard()] {
        for (x, y, want) in steps {
            let error = rls.update(&x, y).unwrap();
            let (w, p) = (rls.weights(), rls.covariance());
            let u = p[1] / p[3];
            assert_close(&[error, w[0], w[1], u, p[0] - u * p[1], p[3]], &want, 1e-12);
        }
    }
}

#[test]
fn matches_padasip() {
    for text in
        [include_str!("../fixtures/rls.json"), include_str!("../fixtures/rls_forgetting.json")]
    {
        let golden: Value = serde_json::from_str(text).unwrap();
        let (forgetting, p0) = (numbers(&golden["forgetting"])[0], numbers(&golden["p0"])[0]);
        let (mut rls, mut textbook) =
            (fixed(3, forgetting, p0), TextbookRls::new(3, forgetting, p0).unwrap());
        for learner in [&mut rls as &mut dyn Regression, &mut textbook] {
            for (k, y) in numbers(&golden["y"]).into_iter().enumerate() {
                let error = learner.update(&numbers(&golden["phi"][k]), y).unwrap();
                assert_close(&[error], &numbers(&golden["prior_error"][k]), 1e-10);
                assert_close(learner.weights(), &numbers(&golden["theta"][k]), 1e-10);
            }
        }
        assert_close(&rls.covariance(), &numbers(&golden["P_final"]), 1e-10);
        assert_close(&textbook.covariance(), &numbers(&golden["P_final"]), 1e-10);
    }
}

/// The weighted least-squares solution under a diagonal prior, from the normal equations.
fn batch(rows: &[(Vec<f64>, f64)], forgetting: f64, precisions: &[f64]) -> Vec<f64> {
    let n = precisions.len();
    let (mut a, mut b) = (dynid_estimators::diagonal(precisions), vec![0.0; n]);
    for (x, y) in rows {
        (0..n * n).for_each(|k| a[k] = forgetting * a[k] + x[k / n] * x[k % n]);
        (0..n).for_each(|i| b[i] = forgetting * b[i] + x[i] * y);
    }
    solve(&a, &b)
}

fn scaled(rows: &[(Vec<f64>, f64)], scales: &[f64], target_scale: f64) -> Vec<(Vec<f64>, f64)> {
    rows.iter()
        .map(|(x, y)| (x.iter().zip(scales).map(|(x, s)| x * s).collect(), y * target_scale))
        .collect()
}

#[test]
fn long_runs_equal_batch_least_squares_at_any_column_scales() {
    let rows = record(1, 10, 5000);
    let precisions: Vec<f64> = rows[0].0.iter().map(|x| x * x / 1e8).collect();
    for forgetting in [1.0, 0.999, 0.99] {
        for scales in
            [vec![1.0; 10], (0..10).map(|j| 10_f64.powf(f64::from(j) * 4.0 / 3.0 - 6.0)).collect()]
        {
            let mut rls = Rls::new(10, forgetting).unwrap();
            learn(&mut rls, &scaled(&rows, &scales, 1.0));
            let weights: Vec<f64> = rls.weights().iter().zip(&scales).map(|(w, s)| w * s).collect();
            assert!(gap(&weights, &batch(&rows, forgetting, &precisions)) < 1e-11);
        }
    }
}

#[test]
fn a_start_of_rounding_noise_counts_as_zeros() {
    for (column, length, forgetting) in
        [(0, 1, 1.0), (2, 1, 0.999), (5, 1, 1.0), (1, 300, 1.0), (4, 300, 0.99)]
    {
        let (mut noisy, mut clean) = (record(2, 6, 1000), record(2, 6, 1000));
        for k in 0..length {
            (noisy[k].0[column], clean[k].0[column]) = (1e-16 * noisy[k].0[column], 0.0);
        }
        let (mut rls, mut twin) =
            (Rls::new(6, forgetting).unwrap(), Rls::new(6, forgetting).unwrap());
        let (errors, clean_errors) = (learn(&mut rls, &noisy), learn(&mut twin, &clean));
        assert!(errors[length].abs() < 100.0);
        assert_close(&errors[length + 1..], &clean_errors[length + 1..], 1e-8);
        assert_close(rls.weights(), twin.weights(), 1e-10);
    }
}

#[test]
fn a_large_first_row_leaves_no_lasting_bias() {
    let (weights, mut normal) = ([1.0, -2.0, 0.5, 3.0], Normal::new(1));
    let mut rls = Rls::new(4, 1.0).unwrap();
    for x in std::iter::once([1e4; 4]).chain((0..1000).map(|_| normal.array())) {
        rls.update(&x, dot(&x, &weights)).unwrap();
    }
    assert!(gap(rls.weights(), &weights) < 0.005, "{:?}", rls.weights());
}

#[test]
fn a_regressor_that_has_only_been_zero_is_unknown() {
    let mut rls = Rls::new(2, 0.9).unwrap();
    rls.update(&[2.0, 0.0], 1.0).unwrap();
    assert_eq!((rls.weights()[1], rls.covariance()[3]), (0.0, f64::INFINITY));
    assert_close(&rls.covariance()[..3], &[0.25, 0.0, 0.0], 1e-4);
}

/// 200 exciting samples without noise.
fn excite(rls: &mut Rls, weights: [f64; 2], scales: [f64; 2]) {
    for k in (1..=200).map(f64::from) {
        let x = [k.sin(), (2.3 * k).cos()];
        rls.update(&[x[0] * scales[0], x[1] * scales[1]], dot(&x, &weights)).unwrap();
    }
}

#[test]
fn recovers_from_rest_and_from_a_set_point() {
    for (x, y) in [([0.0, 0.0], 0.0), ([1.0, 1.0], -1.0)] {
        for mut rls in [Rls::new(2, 0.95).unwrap(), fixed(2, 0.95, 1e3)] {
            excite(&mut rls, [1.0, -2.0], [1.0; 2]);
            (0..20_000).for_each(|_| _ = rls.update(&x, y).unwrap());
            assert!(rls.covariance().iter().all(|p| p.abs() < 1e4));
            excite(&mut rls, [3.0, 1.0], [1.0; 2]);
            assert!(gap(rls.weights(), &[3.0, 1.0]) < 1e-3);
        }
    }
}

#[test]
fn identical_regressors_share_the_weight() {
    for mut rls in [Rls::new(2, 0.98).unwrap(), fixed(2, 0.98, 1e4)] {
        (1..=50_000)
            .map(|k| f64::from(k).sin())
            .for_each(|x| _ = rls.update(&[x, x], 2.0 * x).unwrap());
        assert!(gap(rls.weights(), &[1.0, 1.0]) < 1e-3, "{:?}", rls.weights());
    }
}

#[test]
fn badly_scaled_regressors_need_no_setting() {
    let mut rls = Rls::new(2, 1.0).unwrap();
    excite(&mut rls, [2.0, -1.0], [1e-6, 1e3]);
    assert!(
        gap(&[rls.weights()[0] / 2e6, rls.weights()[1] / -1e-3], &[1.0, 1.0]) < 1e-6,
        "{:?}",
        rls.weights()
    );
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn equals_weighted_batch_least_squares(seed: u64, size in 1..24_usize, rows in 1..80_usize, forgetting in 0.9..=1.0) {
        let rows = record(seed, size, rows);
        let mut rls = fixed(size, forgetting, 10.0).without_guard();
        learn(&mut rls, &rows);
        assert_close(rls.weights(), &batch(&rows, forgetting, &vec![0.1; size]), 1e-8);
        assert_symmetric_positive_definite(&rls.covariance());
    }

    /// Powers of two scale without rounding, so the errors must agree to the bit, through a quiet stretch and a change.
    #[test]
    fn units_do_not_matter(seed: u64, powers in prop::collection::vec(-80..80, 2..10)) {
        let scales: Vec<f64> = powers.iter().map(|&power| 2_f64.powi(power)).collect();
        let (size, target_scale) = (scales.len() - 1, scales[scales.len() - 1]);
        let mut rows = record(seed, size, 500);
        rows.extend(scaled(&record(!seed, size, 2000), &vec![1e-4; size], 1e-4));
        let errors = learn(&mut Rls::new(size, 0.98).unwrap(), &rows);
        let scaled_errors = learn(&mut Rls::new(size, 0.98).unwrap(), &scaled(&rows, &scales, target_scale));
        prop_assert!(errors.iter().zip(scaled_errors).all(|(error, scaled)| error * target_scale == scaled));
    }
}
