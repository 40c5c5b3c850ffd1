//! Adding and dropping a regressor gives the learner that had, or lacked, it all along.

use dynid_estimators::{Regression, Rls};

const FORGETTING: f64 = 0.98;
const ROWS: usize = 60;

/// Correlated regressors.
fn row(k: usize, size: usize) -> Vec<f64> {
    (0..size).map(|j| ((k * k * (j + 2) + j) as f64).sin() + (k as f64).cos()).collect()
}

fn target(k: usize) -> f64 {
    (0.7 * k as f64).sin()
}

fn fitted(size: usize, sample: impl Fn(usize) -> (Vec<f64>, f64)) -> Rls {
    let mut rls = Rls::new(size, FORGETTING).unwrap().with_initial_variance(1e8).unwrap();
    for (x, y) in (0..ROWS).map(sample) {
        rls.update(&x, y).unwrap();
    }
    rls
}

fn assert_alike(mut edited: Rls, mut expected: Rls) {
    for k in ROWS..ROWS + 5 {
        let numbers = |rls: &Rls| [rls.weights(), &rls.covariance()].concat();
        assert_eq!(numbers(&edited).len(), numbers(&expected).len());
        assert!(numbers(&edited).iter().zip(numbers(&expected)).all(|(a, b)| (a - b).abs() < 1e-6));
        let x = row(k, expected.weights().len());
        edited.update(&x, target(k)).unwrap();
        expected.update(&x, target(k)).unwrap();
    }
}

#[test]
fn dropping_is_never_having_had() {
    for (size, index) in (2..10).flat_map(|size| (0..size).map(move |index| (size, index))) {
        let mut rls = fitted(size, |k| (row(k, size), target(k)));
        rls.drop_regressor(index).unwrap();
        let without = |k| [&row(k, size)[..index], &row(k, size)[index + 1..]].concat();
        assert_alike(rls, fitted(size - 1, |k| (without(k), target(k))));
    }
}

#[test]
fn adding_is_having_had_all_along() {
    for size in 1..10 {
        let new = |k| row(k, size + 1)[size];
        let explained = fitted(size, |k| (row(k, size), new(k)));
        let own = |k| new(k) - explained.predict(&row(k, size)).unwrap();
        let sum = |other: &dyn Fn(usize) -> f64| {
            (0..ROWS).fold(0.0, |sum, k| FORGETTING * sum + own(k) * other(k))
        };
        let upper: Vec<f64> = explained.weights().iter().map(|weight| -weight).collect();
        let mut rls = fitted(size, |k| (row(k, size), target(k)));
        rls.add_regressor(&upper, 1.0 / sum(&own), sum(&target) / sum(&own), 1.0).unwrap();
        assert_alike(rls, fitted(size + 1, |k| (row(k, size + 1), target(k))));
    }
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut rls = fitted(1, |k| (row(k, 1), target(k)));
    let before = format!("{rls:?}");
    assert!(rls.drop_regressor(0).is_err() && rls.drop_regressor(1).is_err());
    assert!(
        rls.add_regressor(&[], 1.0, 0.0, 1.0).is_err()
            && rls.add_regressor(&[0.0], 0.0, 0.0, 1.0).is_err()
    );
    assert!(rls.add_regressor(&[1e200], 1.0, 1e200, 1.0).is_err());
    assert_eq!(format!("{rls:?}"), before);
}
