//! The cost of each rig's usual record, and of the signals.

use criterion::{Criterion, criterion_group, criterion_main};
use dynid_plants::signals::{Chirp, Multisine, Prbs, RandomSteps};
use dynid_plants::{Error, SplitMix64, arm, pendulum};
use std::hint::black_box;

fn records(criterion: &mut Criterion) {
    criterion.bench_function("pendulum, 7500 samples", |bencher| {
        bencher
            .iter(|| black_box(pendulum::Setup::default()).record(7500, &mut SplitMix64::new(1)));
    });
    criterion.bench_function("arm, 2001 samples", |bencher| {
        bencher.iter(|| black_box(arm::Setup::default()).record(2001, 1));
    });
}

fn signal<S: Iterator<Item = f64>>(
    criterion: &mut Criterion,
    name: &str,
    build: impl Fn() -> Result<S, Error>,
) {
    criterion.bench_function(&format!("{name}, 10000 samples"), |bencher| {
        bencher.iter(|| black_box(build().unwrap()).take(10_000).sum::<f64>());
    });
}

fn signals(criterion: &mut Criterion) {
    signal(criterion, "prbs", || Prbs::new(1.0, 16, 2));
    signal(criterion, "random steps", || RandomSteps::new(1.0, 5..=50, SplitMix64::new(1)));
    signal(criterion, "multisine of 100 lines", || Multisine::schroeder(1.0, 10_000, 1..=100));
    signal(criterion, "chirp", || Chirp::logarithmic(1.0, [0.1, 20.0], 100.0, 0.01));
}

criterion_group!(benches, records, signals);
criterion_main!(benches);
