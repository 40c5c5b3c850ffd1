//! Each method's own cost per evaluation: whole runs on an objective that costs next to nothing.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use dynid_optimizers::test_functions::TestFunction;
use dynid_optimizers::{Budget, Method, Settings, minimize};

fn overhead(criterion: &mut Criterion) {
    let mut time = |group: &str, method: Method, dimension: usize, evaluations: usize| {
        let problem = TestFunction::Sphere.shifted(dimension).unwrap();
        let settings = Settings { budget: Budget::Evaluations(evaluations), ..Default::default() };
        let mut group = criterion.benchmark_group(group);
        group.throughput(Throughput::Elements(evaluations as u64));
        group.bench_function(BenchmarkId::new(method.name(), dimension), |bencher| {
            bencher.iter(|| minimize(&method, problem.bounds(), &settings, |x| problem.value(x)));
        });
    };
    for &method in Method::ALL {
        for dimension in [2, 10, 100] {
            time("5000 evaluations", method, dimension, 5000);
        }
    }
    time("long walks", Method::Alo, 10, 50_000);
}

criterion_group!(benches, overhead);
criterion_main!(benches);
