//! The cost of expanding one row.

use std::hint::black_box;

use criterion::Criterion;
use dynid_basis::Basis;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let bases = [
        ("volterra", Basis::volterra(4, 2)),
        ("volterra", Basis::volterra(8, 3)),
        ("chebyshev", Basis::chebyshev(8, 3)),
        ("sigmoids", Basis::sigmoid_products(&[1.0, 0.25], 2)),
    ];
    for (name, basis) in bases {
        let mut basis = basis.unwrap();
        let x = vec![0.3; basis.inputs()];
        criterion.bench_function(&format!("expand/{name}/{}", basis.terms().len()), |timer| {
            timer.iter(|| black_box(basis.expand(black_box(&x)).unwrap()).len());
        });
    }
    criterion.final_summary();
}
