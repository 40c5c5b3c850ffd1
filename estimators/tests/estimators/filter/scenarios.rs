//! Situations that have broken other libraries' filters.

use dynid_estimators::*;

use super::{filters, settings};
use crate::support::{assert_close, assert_refused, gap};

const EYE: [f64; 4] = [1.0, 0.0, 0.0, 1.0];
const CORRELATED: [f64; 4] = [2.0, 1.0, 1.0, 1.0];

fn scalar_filters(q: f64) -> [Box<dyn Filter>; 3] {
    filters(&LinearSystem::new(&[1.0], &[1.0]).unwrap(), &settings(&[0.0], &[1.0], &[q], &[1.0]))
}

fn step(filter: &mut Box<dyn Filter>, z: &[f64]) {
    filter.predict(&[], 1.0).unwrap();
    filter.update(z).unwrap();
}

#[track_caller]
fn assert_estimate(filter: &dyn Filter, state: &[f64], covariance: &[f64]) {
    assert_close(filter.state(), state, 1e-9);
    assert_close(&filter.covariance(), covariance, 1e-9);
}

fn stay(x: &[f64], _: &[f64], _: f64, next: &mut [f64]) {
    next.copy_from_slice(x);
}

#[test]
fn process_noise_reaches_the_gain() {
    for mut filter in scalar_filters(1.0) {
        step(&mut filter, &[1.0]);
        assert_estimate(&*filter, &[2.0 / 3.0], &[2.0 / 3.0]);
    }
}

#[test]
fn a_precise_sensor_after_a_vague_start_keeps_the_covariance_definite() {
    let system = LinearSystem::new(&[1.0, 1.0, 0.0, 1.0], &[1.0, 0.0]).unwrap();
    for vague in [1e8, 3.7e7, 1.234e10, 7.7e14] {
        for mut filter in
            filters(&system, &settings(&[0.0; 2], &diagonal(&[vague; 2]), &[0.0; 4], &[1e-8]))
        {
            for k in 1..=1000 {
                step(&mut filter, &[f64::from(k)]);
                let [a, b, c, d] = filter.covariance()[..] else { panic!() };
                assert!(
                    b == c && a + d > 0.0 && a * d - b * c >= -1e-12 * (a + d).powi(2),
                    "step {k}: {a} {b} {d}"
                );
            }
            assert!(gap(filter.state(), &[1000.0, 1.0]) < 1e-6);
        }
    }
}

#[test]
fn two_precise_sensors_of_one_vague_state_both_count() {
    let system = LinearSystem::new(&[1.0], &[1.0, 1.0]).unwrap();
    for mut filter in filters(&system, &settings(&[0.0], &[1e10], &[0.0], &diagonal(&[1e-8; 2]))) {
        (0..10).for_each(|_| step(&mut filter, &[5.0001, 4.9999]));
        assert!(gap(filter.state(), &[5.0]) < 1e-6);
    }
}

#[test]
fn a_measurement_without_noise_is_exact_once() {
    let system = LinearSystem::new(&EYE, &[1.0, 0.0]).unwrap();
    for mut filter in filters(&system, &settings(&[0.0; 2], &CORRELATED, &[0.0; 4], &[0.0])) {
        step(&mut filter, &[2.0]);
        filter.predict(&[], 1.0).unwrap();
        assert_eq!(filter.update(&[3.0]), Err(Error::Singular { index: 0 }));
        assert_estimate(&*filter, &[2.0, 1.0], &[0.0, 0.0, 0.0, 0.5]);
    }
}

#[test]
fn without_process_noise_it_averages() {
    for mut filter in scalar_filters(0.0) {
        (0..999).for_each(|_| step(&mut filter, &[1.0]));
        assert_estimate(&*filter, &[0.999], &[0.001]);
    }
}

#[derive(Clone)]
struct Compass;

impl System for Compass {
    fn states(&self) -> usize {
        1
    }
    fn measurements(&self) -> usize {
        1
    }
    fn transition(&self, x: &[f64], _: &[f64], _: f64, next: &mut [f64]) {
        self.measure(x, next);
    }
    fn measure(&self, x: &[f64], z: &mut [f64]) {
        z[0] = wrap(x[0], 360.0);
    }
    fn wrap_state(&self, x: &mut [f64]) {
        x[0] = wrap(x[0], 360.0);
    }
    fn wrap_measurement(&self, z: &mut [f64]) {
        self.wrap_state(z);
    }
}

const NARROW: SigmaPoints = SigmaPoints { alpha: 1e-3, beta: 2.0, kappa: 0.0 };

#[test]
fn angles_wrap() {
    for (start, z, end) in [(179.0, -177.0, -179.0), (-180.0, 176.0, 178.0)] {
        let settings = settings(&[start], &[4.0], &[0.0], &[4.0]);
        let narrow: Box<dyn Filter> =
            Box::new(UnscentedKalmanFilter::with_sigma_points(Compass, &settings, NARROW).unwrap());
        for mut filter in filters(&Compass, &settings).into_iter().chain([narrow]) {
            step(&mut filter, &[z]);
            assert!(
                gap(
                    &[filter.state()[0], filter.covariance()[0], filter.innovation()[0].abs()],
                    &[end, 2.0, 4.0]
                ) < 1e-6
            );
        }
    }
    assert_eq!(
        [180.0, -180.0, 1e-20, 725.0, -541.0].map(|angle| wrap(angle, 360.0)),
        [-180.0, -180.0, 1e-20, 5.0, 179.0]
    );
}

#[test]
fn missing_components_are_passed_over() {
    let system = LinearSystem::new(&EYE, &EYE).unwrap();
    for mut filter in filters(&system, &settings(&[0.0; 2], &CORRELATED, &[0.0; 4], &EYE)) {
        step(&mut filter, &[f64::NAN; 2]);
        assert_estimate(&*filter, &[0.0; 2], &CORRELATED);
        assert_eq!((filter.nis(), filter.log_likelihood()), (0.0, 0.0));
        step(&mut filter, &[3.0, f64::NAN]);
        assert_estimate(&*filter, &[2.0, 1.0], &[2.0, 1.0, 1.0, 2.0].map(|p| p / 3.0));
        assert!(filter.innovation()[1].is_nan());
    }
}

#[test]
fn narrow_sigma_points_do_not_move_a_large_state() {
    let (start, eye) = ([0.1, 0.2, 0.3].map(|x| 6.4e6 + x), diagonal(&[1.0; 3]));
    let system = LinearSystem::new(&eye, &eye).unwrap();
    let mut filter = UnscentedKalmanFilter::with_sigma_points(
        system,
        &settings(&start, &eye, &[0.0; 9], &eye),
        NARROW,
    )
    .unwrap();
    (0..1000).for_each(|_| filter.predict(&[], 1.0).unwrap());
    assert!(gap(filter.state(), &start) < 1e-6 && gap(&filter.covariance(), &eye) < 1e-5);
}

#[test]
fn numerical_jacobians_suit_any_units_and_offset() {
    for (unit, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (1.0, 6.4e6)] {
        let range = move |x: &[f64], z: &mut [f64]| z[0] = ((x[0] - offset) / unit).hypot(40.0);
        let settings = settings(&[offset + 30.0 * unit], &[unit * unit], &[0.0], &[1.0]);
        let mut filter =
            ExtendedKalmanFilter::new(FnSystem::new(1, 1, stay, range), &settings).unwrap();
        filter.update(&[50.0]).unwrap();
        assert_close(&filter.innovation_covariance(), &[1.36], 1e-6);
    }
}

#[test]
fn updates_need_no_predict_between_them() {
    for predicts in 0..2 {
        for mut filter in scalar_filters(0.0) {
            (0..predicts).for_each(|_| filter.predict(&[], 1.0).unwrap());
            filter.update(&[1.0]).and_then(|()| filter.update(&[2.0])).unwrap();
            assert_estimate(&*filter, &[1.0], &[1.0 / 3.0]);
        }
    }
}

#[test]
fn a_negative_centre_weight_gives_no_negative_variance() {
    let square =
        |x: &[f64], _: &[f64], _: f64, next: &mut [f64]| next.fill(x.iter().map(|x| x * x).sum());
    let system = FnSystem::new(4, 1, square, |x, z| z[0] = x[0]);
    let points = SigmaPoints { alpha: 1.0, beta: 0.0, kappa: -1.0 };
    let settings = settings(&[0.0; 4], &diagonal(&[1.0; 4]), &[0.0; 16], &[1.0]);
    let mut filter = UnscentedKalmanFilter::with_sigma_points(system, &settings, points).unwrap();
    filter.predict(&[], 1.0).unwrap();
    assert_close(filter.state(), &[4.0; 4], 1e-12);
    assert!(filter.covariance()[0] >= 0.0, "{:?}", filter.covariance());
    filter.update(&[4.0]).unwrap();
}

#[test]
fn bad_settings_are_named() {
    let system = LinearSystem::new(&EYE, &[1.0, 0.0]).unwrap();
    let good = settings(&[0.0; 2], &EYE, &EYE, &[1.0]);
    let cases = [
        (settings(&[0.0; 3], &EYE, &EYE, &[1.0]), "starting state must have length 2, got 3"),
        (settings(&[0.0; 2], &EYE, &diagonal(&[1.0; 3]), &[1.0]), "Q must have length 4, got 9"),
        (
            settings(&[0.0; 2], &[1.0, 2.0, 2.0, 1.0], &EYE, &[1.0]),
            "P0 must be positive semidefinite",
        ),
        (settings(&[0.0; 2], &EYE, &[1.0, 0.5, 0.0, 1.0], &[1.0]), "Q must be symmetric"),
        (
            settings(&[0.0; 2], &EYE, &EYE, &[-1.0]),
            "R must be a covariance, with no negative variance, got -1",
        ),
        (settings(&[0.0; 2], &EYE, &EYE, &[f64::NAN]), "R must be finite"),
    ];
    for (settings, words) in cases {
        assert_refused(KalmanFilter::new(system.clone(), &settings), words);
        assert_refused(UnscentedKalmanFilter::new(system.clone(), &settings), words);
    }
    for (points, words) in [
        (SigmaPoints { alpha: 0.0, ..NARROW }, "alpha"),
        (SigmaPoints { kappa: -2.0, ..NARROW }, "kappa"),
    ] {
        assert_refused(
            UnscentedKalmanFilter::with_sigma_points(system.clone(), &good, points),
            words,
        );
    }
    assert_refused(LinearSystem::new(&[1.0; 3], &[1.0]), "square matrix F");
    assert_refused(LinearSystem::new(&EYE, &[1.0; 3]), "matrix H");
    assert_refused(system.with_input(&[1.0; 3]), "matrix B");
}

#[test]
fn a_singular_covariance_is_accepted_and_an_indefinite_one_is_not() {
    let eye = diagonal(&[1.0; 3]);
    for mut filter in
        filters(&LinearSystem::new(&eye, &eye).unwrap(), &settings(&[0.0; 3], &eye, &eye, &eye))
    {
        let g = [0.1 * 0.1 / 2.0, 0.1, 1.0];
        filter.set_process_noise(&std::array::from_fn::<_, 9, _>(|k| g[k / 3] * g[k % 3])).unwrap();
        assert_refused(
            filter.set_process_noise(&[1.0, 0.9, -0.9, 0.9, 1.0, 0.9, -0.9, 0.9, 1.0]),
            "semidefinite",
        );
    }
}

#[test]
fn a_changed_system_takes_effect() {
    let system = |gain| LinearSystem::new(&[gain], &[1.0]).unwrap();
    let mut filter =
        KalmanFilter::new(system(2.0), &settings(&[1.0], &[1.0], &[0.0], &[1.0])).unwrap();
    filter.predict(&[], 1.0).unwrap();
    *filter.system_mut() = system(3.0);
    filter.predict(&[], 1.0).unwrap();
    assert_estimate(&filter, &[6.0], &[36.0]);
    *filter.system_mut() = LinearSystem::new(&EYE, &EYE).unwrap();
    assert_refused(filter.predict(&[], 1.0), "number of states");
}

#[test]
fn differences_taken_at_a_known_state_are_not_kept() {
    struct Cart;
    impl System for Cart {
        fn states(&self) -> usize {
            2
        }
        fn measurements(&self) -> usize {
            1
        }
        fn transition(&self, x: &[f64], _: &[f64], dt: f64, next: &mut [f64]) {
            next.copy_from_slice(&[x[0] + dt * x[1], x[1]]);
        }
        fn measure(&self, x: &[f64], z: &mut [f64]) {
            z[0] = x[0];
        }
        fn has_constant_jacobians(&self) -> bool {
            true
        }
    }
    let settings = settings(&[5.0, 0.0], &[1.0, 0.0, 0.0, 0.0], &[0.0, 0.0, 0.0, 1.0], &[1.0]);
    let mut filter = ExtendedKalmanFilter::new(Cart, &settings).unwrap();
    (0..2).for_each(|_| filter.predict(&[], 1.0).unwrap());
    assert_close(&filter.covariance(), &[2.0, 1.0, 1.0, 2.0], 1e-9);
}
