//! Invariants over drawn problems.

use crate::{audited, bowl, small, square};
use dynid_optimizers::{Bounds, Method, Settings};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn any_method() -> impl Strategy<Value = Method> {
    proptest::sample::select(Method::ALL)
}

/// The author's ALO reads the values themselves, and the box's distance from the origin.
fn invariant_method() -> impl Strategy<Value = Method> {
    any_method().prop_filter("not invariant", |&method| method != Method::AloAuthor)
}

/// Lower bound, width and whether the scale is logarithmic.
fn any_axis() -> impl Strategy<Value = (f64, f64, bool)> {
    (-1e3..1e3, prop_oneof![1 => Just(0.0), 9 => 1e-9..1e3], proptest::bool::weighted(0.3))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn candidates_stay_in_the_box_and_the_best_never_worsens(
        method in any_method(),
        axes in proptest::collection::vec(any_axis(), 1..8),
        population in 4..30_usize,
        budget in 1..600_usize,
        seed: u64,
    ) {
        let (lower, upper): (Vec<_>, Vec<_>) = axes.iter().map(|(lower, width, _)| (*lower, lower + width)).unzip();
        let logarithmic = (0..axes.len()).filter(|&i| axes[i].2 && lower[i] > 0.0);
        let bounds = Bounds::new(&lower, &upper).unwrap().with_log_scale(logarithmic).unwrap();
        let rugged_with_holes = |x: &[f64]| (x.iter().sum::<f64>().sin() + 0.5).ln();
        let (summary, _) = audited(&method, &bounds, &Settings { population, seed, ..small(budget) }, rugged_with_holes);
        prop_assert!(summary.history.is_sorted_by(|earlier, later| earlier.best >= later.best));
        prop_assert_eq!(summary.evaluations, if lower == upper { 1 } else { budget });
    }

    #[test]
    fn only_the_order_of_the_values_matters(method in invariant_method(), seed: u64) {
        let settings = Settings { seed, ..small(200) };
        let (_, plain) = audited(&method, &square(), &settings, bowl);
        let (_, warped) = audited(&method, &square(), &settings, |x| if bowl(x) < 1.0 { bowl(x) } else { 4.0 * bowl(x) });
        prop_assert_eq!(plain, warped);
    }

    #[test]
    fn moving_and_stretching_the_problem_moves_the_points_with_it(
        method in invariant_method(),
        shift in -100.0..100.0,
        stretch in 0.1..10.0,
        seed: u64,
    ) {
        let (settings, back) = (Settings { seed, ..small(100) }, |x: f64| (x - shift) / stretch);
        let moved_box = Bounds::cube(2, shift - 5.0 * stretch, shift + 5.0 * stretch).unwrap();
        let (_, plain) = audited(&method, &square(), &settings, bowl);
        let (_, moved) = audited(&method, &moved_box, &settings, |x| bowl(&[back(x[0]), back(x[1])]));
        prop_assert!(plain.iter().zip(moved).all(|(plain, moved)| (plain - back(moved)).abs() < 1e-9));
    }
}
