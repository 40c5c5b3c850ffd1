//! The cost of a sample when the structure adapts, beside that of RLS on all 165 candidates.
#![allow(missing_docs, reason = "criterion's macros define functions")]

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use dynid_basis::Basis;
use dynid_estimators::{Regression, Rls};
use dynid_identifiers::online::{
    AdaptiveRls, DelayLine, Lags, OnlineNarx, Tracker, TrackerSettings,
};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// Rows `[u, y]` of a plant in which one term comes or goes every 1,000 rows.
fn rows() -> Vec<[f64; 2]> {
    let (mut random, mut y, mut u) = (ChaCha8Rng::seed_from_u64(1), [0.0; 2], [0.0; 3]);
    let row = |k: u32| {
        let fickle = 0.075 * f64::from(k / 1000 % 2) * u[0] * u[2];
        let noise = random.random_range(-0.009..0.009);
        y = [0.6 * y[0] - 0.2 * y[1] + 0.7 * u[0] + 0.2 * y[0] * u[1] + fickle + noise, y[0]];
        u = [random.random_range(-1.0..1.0), u[0], u[1]];
        [u[0], y[0]]
    };
    (0..100_000).map(row).collect()
}

fn time(criterion: &mut Criterion, name: &str, mut step: impl FnMut([f64; 2])) {
    let mut rows = rows().into_iter().cycle();
    criterion.bench_function(name, |bencher| bencher.iter(|| rows.next().map(&mut step)));
}

fn network(criterion: &mut Criterion, name: &str, learner: impl Regression) {
    let past = DelayLine::new(Lags { output: 4, input: 4 }, 1).unwrap();
    let mut network = OnlineNarx::new(past, Basis::volterra(8, 3).unwrap(), learner).unwrap();
    time(criterion, name, |[u, y]| {
        black_box(network.update(&[u], y).unwrap());
    });
}

fn online(criterion: &mut Criterion) {
    network(criterion, "network/rls/165", Rls::new(165, 0.99).unwrap());
    network(criterion, "network/adaptive/165", AdaptiveRls::new(165, 0.99).unwrap());
    let large = TrackerSettings { lags: Some(4), degree: Some(3), ..Default::default() };
    for (name, settings) in [
        ("tracker/rls/15", TrackerSettings { degree: Some(2), ..Default::default() }),
        ("tracker/rls/165", large),
        ("tracker/adaptive/165", TrackerSettings { adapt: true, ..large }),
    ] {
        let mut tracker = Tracker::new(1, 1, &settings).unwrap();
        time(criterion, name, |[u, y]| {
            black_box(tracker.step(&[u], &[y]).unwrap());
        });
    }
}

criterion_group!(benches, online);
criterion_main!(benches);
