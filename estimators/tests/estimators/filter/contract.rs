//! What every `Filter` promises.

use std::cell::Cell;
use std::f64::consts::TAU;
use std::rc::Rc;

use dynid_estimators::*;
use proptest::prelude::*;

use super::{Pendulum, filters, settings};
use crate::support::{dot, *};

fn pendulum_settings() -> FilterSettings {
    settings(
        &[0.5, 0.0, 0.3],
        &diagonal(&[0.1; 3]),
        &diagonal(&[0.01; 3]),
        &[0.01, 0.004, 0.004, 0.04],
    )
}

fn everything(filter: &dyn Filter) -> Vec<f64> {
    let scores = [filter.nis(), filter.log_likelihood()];
    [
        filter.state(),
        &filter.covariance(),
        filter.innovation(),
        &filter.innovation_covariance(),
        &scores,
    ]
    .concat()
}

#[test]
fn a_refused_step_leaves_no_trace() {
    let fault = Rc::new(Cell::new(0.0));
    let (in_f, in_h) = (fault.clone(), fault.clone());
    let f = move |x: &[f64], u: &[f64], dt: f64, next: &mut [f64]| {
        Pendulum.transition(x, &[u[0] + in_f.get() * x[0]], dt, next)
    };
    let h = move |x: &[f64], z: &mut [f64]| Pendulum.measure(&[x[0], x[1] + in_h.get() * x[0]], z);
    let system = FnSystem::new(3, 2, f, h).with_inputs(1);
    for (mut filter, mut twin) in filters(&system, &pendulum_settings())
        .into_iter()
        .zip(filters(&system, &pendulum_settings()))
    {
        for z in [[0.4, -0.3], [0.3, -0.8], [0.2, -1.0]] {
            for filter in [&mut filter, &mut twin] {
                filter.predict(&[0.2], 0.1).and_then(|()| filter.update(&z)).unwrap();
            }
            assert_refused(filter.predict(&[], 0.1), "the input must have length 1, got 0");
            assert_refused(filter.predict(&[f64::NAN], 0.1), "the input must be finite");
            assert_refused(filter.predict(&[0.0], -0.1), "the time step");
            assert_refused(filter.update(&[1.0]), "the measurement must have length 2, got 1");
            assert_refused(filter.update(&[1.0, f64::INFINITY]), "got inf at index 1");
            assert_refused(filter.update(&[1.0, 1e300]), "overflows");
            assert_refused(filter.set_measurement_noise(&[1.0, 2.0, 2.0, 1.0]), "R must be");
            for (value, of_f, of_h) in [
                (f64::NAN, "transition", "predicted measurement"),
                (1e200, "overflows", "overflows"),
            ] {
                fault.set(value);
                assert_refused(filter.predict(&[0.0], 0.1), of_f);
                assert_refused(filter.update(&z), of_h);
            }
            fault.set(0.0);
            assert_eq!(everything(&*filter), everything(&*twin));
        }
    }
}

#[test]
fn steps_do_not_allocate() {
    let settings = pendulum_settings();
    for mut filter in filters(&Pendulum, &settings) {
        let allocations = allocation_counter::measure(|| {
            for z in [[0.4, -0.3], [f64::NAN, -0.8], [0.2, -1.0]] {
                filter.set_process_noise(&settings.process_noise).unwrap();
                filter.set_measurement_noise(&settings.measurement_noise).unwrap();
                filter.predict(&[0.2], 0.1).and_then(|()| filter.update(&z)).unwrap();
                assert!(filter.log_likelihood().is_finite());
            }
        });
        assert_eq!(allocations.count_total, 0);
    }
}

#[test]
fn innovation_nis_and_likelihood_follow_their_definitions() {
    let system = LinearSystem::new(&[1.0], &[1.0, 2.0]).unwrap();
    for mut filter in filters(&system, &settings(&[1.0], &[0.5], &[2.0], &diagonal(&[1.0, 3.0]))) {
        // P = 0.5 + 2·0.25, so det S = 10.
        filter.predict(&[], 0.25).and_then(|()| filter.update(&[2.0, 0.0])).unwrap();
        assert_close(filter.innovation(), &[1.0, -2.0], 1e-12);
        assert_close(&filter.innovation_covariance(), &[2.0, 2.0, 2.0, 7.0], 1e-9);
        assert_close(
            &[filter.nis(), filter.log_likelihood()],
            &[2.3, -0.5 * (2.3 + (TAU * TAU * 10.0).ln())],
            1e-9,
        );
    }
}

fn random_covariance(normal: &mut Normal, n: usize) -> Vec<f64> {
    let root = normal.vec(n * (n + 2));
    let rows: Vec<&[f64]> = root.chunks(n + 2).collect();
    (0..n * n).map(|k| dot(rows[k / n], rows[k % n]) / n as f64).collect()
}

/// a·bᵀ, for rows of length `n`.
fn times_transposed(a: &[f64], b: &[f64], n: usize) -> Vec<f64> {
    a.chunks(n).flat_map(|a| b.chunks(n).map(|b| dot(a, b))).collect()
}

proptest! {
    #![proptest_config(cases(64))]

    /// Any sizes, with any components missing, against the textbook's formulas on the components that remain.
    #[test]
    fn every_filter_is_the_kalman_filter_on_a_linear_system(seed: u64, n in 1..22_usize, m in 1..14_usize, dt in 0.0..2.0) {
        let mut normal = Normal::new(seed);
        let (f, h): (Vec<f64>, _) = (normal.vec(n * n).iter().map(|f| f / (n as f64).sqrt()).collect(), normal.vec(m * n));
        let [mut p, q, r] = [n, n, m].map(|size| random_covariance(&mut normal, size));
        let mut x = normal.vec(n);
        let mut filters = filters(&LinearSystem::new(&f, &h)?, &settings(&x, &p, &q, &r));
        for _ in 0..3 {
            let z: Vec<f64> = normal.vec(m).iter().map(|&z| if z > 0.7 { f64::NAN } else { z }).collect();
            x = times_transposed(&f, &x, n);
            p = times_transposed(&times_transposed(&f, &p, n), &f, n).iter().zip(&q).map(|(p, q)| p + q * dt).collect();
            let present: Vec<usize> = (0..m).filter(|&i| !z[i].is_nan()).collect();
            let row = |i: usize| &h[i * n..][..n];
            let entry = |i: usize, j: usize| dot(row(i), &times_transposed(&p, row(j), n)) + r[i * m + j];
            let s: Vec<f64> = present.iter().flat_map(|&i| present.iter().map(move |&j| entry(i, j))).collect();
            let innovation: Vec<f64> = present.iter().map(|&i| z[i] - dot(row(i), &x)).collect();
            let cross: Vec<Vec<f64>> = p.chunks(n).map(|p| present.iter().map(|&i| dot(p, row(i))).collect()).collect();
            for i in 0..n {
                let gain = solve(&s, &cross[i]);
                x[i] += dot(&gain, &innovation);
                (0..n).for_each(|j| p[i * n + j] -= dot(&gain, &cross[j]));
            }
            for (filter, tolerance) in filters.iter_mut().zip([1e-10, 1e-7, 1e-10]) {
                filter.predict(&[], dt).and_then(|()| filter.update(&z))?;
                assert_close(filter.state(), &x, tolerance);
                assert_close(&filter.covariance(), &p, tolerance);
                assert_close(&[filter.nis()], &[dot(&innovation, &solve(&s, &innovation))], tolerance);
                assert_symmetric_positive_definite(&filter.covariance());
            }
        }
    }
}
