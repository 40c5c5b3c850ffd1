//! The kernels of the recursive estimators.
#![allow(missing_docs)]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use dynid_estimators::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 2000;

fn uniform(len: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(len as u64);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn regression(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("update");
    for size in [3, 6, 9, 15, 35, 165] {
        let rows = uniform(ROWS * (size + 1));
        // A constant last regressor beside a constant first one keeps the guard at work.
        let mut collinear = rows.clone();
        collinear.chunks_mut(size + 1).for_each(|row| (row[0], row[size - 1]) = (1.0, 1.0));
        let learners: [(&str, Box<dyn Regression>, &[f64]); 5] = [
            ("rls", Box::new(Rls::new(size, 0.999).unwrap()), &rows),
            ("rls_guarding", Box::new(Rls::new(size, 0.999).unwrap()), &collinear),
            ("textbook", Box::new(TextbookRls::new(size, 1.0, 1e4).unwrap()), &rows),
            ("kalman", Box::new(KalmanRegression::new(size, Variances::default()).unwrap()), &rows),
            (
                "unscented",
                Box::new(UnscentedRegression::new(size, Variances::default()).unwrap()),
                &rows,
            ),
        ];
        for (name, mut learner, rows) in learners {
            let mut rows = rows.chunks_exact(size + 1).cycle();
            group.bench_function(BenchmarkId::new(name, size), |bencher| {
                bencher.iter(|| {
                    rows.next().map(|row| learner.update(&row[..size], row[size]).unwrap())
                });
            });
        }
    }
}

/// The arm study's objective: 48 candidates on neurons of 3, 3, 6 and 6 weights.
fn objective(criterion: &mut Criterion) {
    let (records, targets) = ([3, 3, 6, 6].map(|size| uniform(ROWS * size)), uniform(ROWS));
    let settings: Vec<_> = (1..=48)
        .map(|k| Variances { drift: 0.01 * f64::from(k), ..Variances::default() })
        .collect();
    let mut group = criterion.benchmark_group("objective");
    group.throughput(Throughput::Elements(settings.len() as u64));
    group.bench_function("lanes", |bencher| {
        bencher.iter(|| {
            records.each_ref().map(|record| score_variances(record, &targets, &settings).unwrap())
        });
    });
    let score = |record: &[f64], setting: Variances| -> f64 {
        let mut learner = KalmanRegression::new(record.len() / ROWS, setting).unwrap();
        record
            .chunks(record.len() / ROWS)
            .zip(&targets)
            .map(|(x, y)| learner.update(x, *y).unwrap().powi(2))
            .sum()
    };
    group.throughput(Throughput::Elements(1));
    group.bench_function("one_lane", |bencher| {
        bencher.iter(|| {
            records
                .each_ref()
                .map(|record| score_variances(record, &targets, &settings[..1]).unwrap())
        });
    });
    group.bench_function("learner", |bencher| {
        bencher.iter(|| records.each_ref().map(|record| score(record, black_box(settings[0]))));
    });
}

/// A predict and an update, with half as many measurements as states.
fn filters(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("step");
    for states in [4, 8, 16, 50] {
        let transition: Vec<f64> =
            uniform(states * states).iter().map(|f| f / (states as f64).sqrt()).collect();
        let system = LinearSystem::new(&transition, &uniform(states * states / 2)).unwrap();
        let settings = FilterSettings {
            state: vec![0.0; states],
            covariance: diagonal(&vec![1.0; states]),
            process_noise: diagonal(&vec![0.1; states]),
            measurement_noise: diagonal(&vec![1.0; states / 2]),
        };
        let filters: [(&str, Box<dyn Filter>); 2] = [
            ("kalman", Box::new(KalmanFilter::new(system.clone(), &settings).unwrap())),
            ("unscented", Box::new(UnscentedKalmanFilter::new(system, &settings).unwrap())),
        ];
        let z = uniform(states / 2);
        for (name, mut filter) in filters {
            group.bench_function(BenchmarkId::new(name, states), |bencher| {
                bencher.iter(|| filter.predict(&[], 1.0).and_then(|()| filter.update(&z)).unwrap());
            });
        }
    }
}

criterion_group!(benches, regression, objective, filters);
criterion_main!(benches);
