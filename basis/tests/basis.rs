//! The bases against worked values, their algebra and their limits.

use dynid_basis::{Basis, Chebyshev, Error, Factor, Family, Powers, Sigmoids, Term, product_count};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn volterra_matches_the_worked_example() {
    let expected = [
        1.0, 0.5, -2.0, 3.0, 0.25, -1.0, 1.5, 4.0, -6.0, 9.0, 0.125, -0.5, 0.75, 2.0, -3.0, 4.5,
        -8.0, 12.0, -18.0, 27.0,
    ];
    assert_eq!(Basis::volterra(3, 3).unwrap().expand(&[0.5, -2.0, 3.0]).unwrap(), expected);
}

#[test]
fn chebyshev_matches_the_worked_example() {
    let expected = [1.0, 0.5, -0.5, -1.0, -2.0, 7.0, -26.0, 3.0, 17.0, 99.0];
    assert_eq!(Basis::chebyshev(3, 3).unwrap().expand(&[0.5, -2.0, 3.0]).unwrap(), expected);
}

#[test]
fn sigmoid_products_give_each_input_its_slope() {
    // S(ln 3) = 3/4 and S(−ln 3) = 1/4.
    let mut basis = Basis::sigmoid_products(&[1.0, 0.25], 2).unwrap();
    let values = basis.expand(&[3f64.ln(), -4.0 * 3f64.ln()]).unwrap();
    for (got, want) in values.iter().zip([1.0, 0.75, 0.25, 0.5625, 0.1875, 0.0625]) {
        assert!((got - want).abs() < 1e-15, "{got} is not {want}");
    }
    assert_eq!(basis.expand(&[1e300, -1e300]).unwrap(), [1.0, 1.0, 0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn the_pendulum_grid_has_the_published_term_counts() {
    for (inputs, order, volterra, chebyshev) in
        [(4, 2, 15, 9), (4, 3, 35, 13), (8, 2, 45, 17), (8, 3, 165, 25)]
    {
        assert_eq!(Basis::volterra(inputs, order).unwrap().terms().len(), volterra);
        assert_eq!(Basis::chebyshev(inputs, order).unwrap().terms().len(), chebyshev);
    }
}

#[test]
fn terms_have_readable_names() {
    let names = |basis: Result<Basis, Error>| basis.unwrap().names(&["q", "v"]).unwrap().join(", ");
    assert_eq!(names(Basis::chebyshev(2, 2)), "1, q, T2(q), v, T2(v)");
    assert_eq!(
        names(Basis::sigmoid_products(&[1.0, 1.0], 2)),
        "1, S(q), S(v), S(q)^2, S(q)·S(v), S(v)^2"
    );
}

#[test]
fn bad_settings_are_refused_by_value() {
    let factor = |input, degree| Factor { input, degree };
    let beyond = vec![Term::new([factor(2, 1)]).unwrap()];
    let refusals = [
        (Basis::volterra(100, 6).err(), "100 inputs at order 6 give 1.706e9"),
        (Basis::volterra(usize::MAX, 100).err(), "at most 1000000 terms"),
        (Basis::volterra(usize::MAX, 0).err(), "at most 1000000 inputs"),
        (Basis::chebyshev(2, 101).err(), "got 101"),
        (Basis::sigmoid_products(&[f64::NAN], 1).err(), "got NaN"),
        (Basis::new(Powers, 2, beyond).err(), "reads input 2"),
        (Term::new([factor(1, 1), factor(1, 2)]).err(), "two factors of input 1"),
        (Term::new([factor(0, usize::MAX), factor(1, 2)]).err(), "order must be at most"),
        (Basis::volterra(2, 2).unwrap().expand(&[1.0]).err(), "length 2, got 1"),
        (
            Basis::volterra(2, 1).unwrap().expand_rows(&[1.0; 4], &mut [0.0; 5]).err(),
            "length 6, got 5",
        ),
    ];
    for (error, words) in refusals {
        let message = error.expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
}

/// The contract of a family: any subset of its products evaluates, and differentiates, as written.
fn keeps_the_contract(family: impl Family + 'static, x: &[f64], keep: &[bool]) {
    let all = Term::products(x.len(), 4).unwrap();
    let terms: Vec<_> =
        all.into_iter().rev().zip(keep).filter(|(_, keep)| **keep).map(|(term, _)| term).collect();
    let mut basis = Basis::new(family, x.len(), terms.clone()).unwrap();
    let values = basis.expand(x).unwrap().to_vec();
    for (term, got) in terms.iter().zip(values) {
        let factor_value = |factor: &Factor| {
            let mut out = vec![0.0; factor.degree];
            basis.family().values(factor.input, x[factor.input], &mut out);
            out[factor.degree - 1]
        };
        assert!((got - term.factors().iter().map(factor_value).product::<f64>()).abs() < 1e-13);
    }

    let mut jacobian = vec![f64::NAN; terms.len() * x.len()];
    basis.jacobian(x, &mut jacobian).unwrap();
    for input in 0..x.len() {
        let [above, below] = [1e-6, -1e-6].map(|step| {
            let mut moved = x.to_vec();
            moved[input] += step;
            basis.expand(&moved).unwrap().to_vec()
        });
        for term in 0..terms.len() {
            assert!(
                (jacobian[term * x.len() + input] - (above[term] - below[term]) / 2e-6).abs()
                    < 1e-7
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn products_are_every_distinct_term_up_to_the_order(inputs in 0usize..7, order in 0usize..6) {
        let factorial = |n: usize| (1..=n).product::<usize>();
        let binomial = factorial(inputs + order) / (factorial(inputs) * factorial(order));
        let mut terms = Term::products(inputs, order).unwrap();
        prop_assert!(terms.is_sorted_by_key(Term::degree) && terms.iter().all(|term| term.degree() <= order));
        prop_assert_eq!(terms.len(), binomial);
        terms.sort();
        terms.dedup();
        prop_assert_eq!(terms.len(), binomial);
        prop_assert_eq!(product_count(inputs, order), binomial as f64);
        prop_assert_eq!(Term::additive(inputs, order).unwrap().len(), 1 + inputs * order);
    }

    #[test]
    fn chebyshev_of_a_cosine_multiplies_the_angle(angle in -7.0..7.0f64) {
        let mut basis = Basis::chebyshev(1, 20).unwrap();
        for (degree, value) in basis.expand(&[angle.cos()]).unwrap().iter().enumerate() {
            prop_assert!((value - (degree as f64 * angle).cos()).abs() < 1e-12);
        }
    }

    #[test]
    fn every_family_keeps_the_contract(x in vec(-1.0..1.0f64, 4), keep in vec(any::<bool>(), 70)) {
        keeps_the_contract(Powers, &x, &keep);
        keeps_the_contract(Chebyshev, &x, &keep);
        keeps_the_contract(Sigmoids::new(&[1.0, 0.25, 3.0]).unwrap(), &x, &keep);
    }

    #[test]
    fn many_rows_expand_as_each_does_alone(inputs in 1usize..12, order in 0usize..6, count in 0usize..40) {
        let rows: Vec<f64> = (0..inputs * count).map(|k| 2.0 * (k as f64).sin()).collect();
        let mut basis = Basis::volterra(inputs, order).unwrap();
        let mut out = vec![f64::NAN; count * basis.terms().len()];
        basis.expand_rows(&rows, &mut out).unwrap();
        for (row, terms) in rows.chunks(inputs).zip(out.chunks(basis.terms().len())) {
            prop_assert_eq!(basis.expand(row).unwrap(), terms);
        }
    }
}

#[test]
fn many_rows_have_the_bits_of_single_rows() {
    let rows: Vec<f64> = (0..3 * 37).map(|k| f64::from(k * k).sin()).collect();
    for basis in [
        Basis::volterra(3, 4),
        Basis::volterra(3, 4).and_then(|all| all.with_terms(all.terms()[7..].to_vec())),
        Basis::chebyshev(3, 5),
        Basis::sigmoid_products(&[0.5, 1.0, 2.0], 3),
    ] {
        let mut basis = basis.unwrap();
        let singly: Vec<f64> =
            rows.chunks(3).flat_map(|x| basis.expand(x).unwrap().to_vec()).collect();
        let mut together = vec![0.0; singly.len()];
        basis.expand_rows(&rows, &mut together).unwrap();
        assert_eq!(together, singly);
        assert_eq!(*basis.table(&rows).unwrap(), singly);
    }
}

#[test]
fn every_small_quadratic_and_cubic_has_the_bits_of_single_rows() {
    for (inputs, order) in (1..=17).flat_map(|inputs| [(inputs, 2), (inputs, 3)]) {
        let rows: Vec<f64> = (0..inputs * 17).map(|k| ((k * k) as f64).sin()).collect();
        let mut basis = Basis::volterra(inputs, order).unwrap();
        let singly: Vec<f64> =
            rows.chunks(inputs).flat_map(|x| basis.expand(x).unwrap().to_vec()).collect();
        assert_eq!(*basis.table(&rows).unwrap(), singly, "{inputs} inputs, order {order}");
    }
}

#[test]
fn a_table_takes_no_rows_and_refuses_part_of_one() {
    let mut basis = Basis::volterra(2, 2).unwrap();
    assert!(basis.table(&[]).unwrap().is_empty());
    assert!(basis.table(&[1.0; 3]).unwrap_err().to_string().contains("whole rows"));
}

#[test]
fn single_precision_agrees_with_double() {
    use dynid_basis::single;
    let pairs = [
        (single::Basis::volterra(2, 4), Basis::volterra(2, 4)),
        (single::Basis::chebyshev(2, 5), Basis::chebyshev(2, 5)),
        (single::Basis::sigmoid_products(&[0.5, 2.0], 3), Basis::sigmoid_products(&[0.5, 2.0], 3)),
    ];
    for (single, double) in pairs {
        let (mut single, mut double) = (single.unwrap(), double.unwrap());
        assert_eq!(single.terms(), double.terms());
        let values = single.expand(&[0.3, -0.9]).unwrap();
        for (&single, double) in values.iter().zip(double.expand(&[0.3, -0.9]).unwrap()) {
            assert!((f64::from(single) - double).abs() < 1e-6);
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_family_and_terms_give_the_same_basis_and_are_checked() {
    let parts = (Sigmoids::new(&[0.5, 2.0]).unwrap(), Term::products(2, 3).unwrap());
    let (family, terms): (Sigmoids, _) =
        serde_json::from_str(&serde_json::to_string(&parts).unwrap()).unwrap();
    assert_eq!(
        Basis::new(family, 2, terms).unwrap().expand(&[0.3, -0.9]),
        Basis::sigmoid_products(&[0.5, 2.0], 3).unwrap().expand(&[0.3, -0.9])
    );
    let twice = r#"[{"input": 0, "degree": 1}, {"input": 0, "degree": 2}]"#;
    assert!(serde_json::from_str::<Term>(twice).unwrap_err().to_string().contains("two factors"));
    assert!(serde_json::from_str::<Sigmoids>("[-1]").unwrap_err().to_string().contains("slope"));
}
