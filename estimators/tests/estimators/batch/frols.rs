use dynid_estimators::batch::{Frols, Gram, LeastSquares};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::{assert_close, numbers, random_columns};

#[test]
fn matches_one_householder_qr_for_each_candidate() {
    let reference: Value = serde_json::from_str(include_str!("frols.json")).unwrap();
    let (u, y) = (numbers(&reference["u"]), numbers(&reference["y"]));
    let factor = |name: &str, k: usize| match name {
        "1" => 1.0,
        _ => {
            (if name.starts_with('u') { &u } else { &y })[k - name[4..5].parse::<usize>().unwrap()]
        }
    };
    let column = |term: &Value| {
        (2..y.len())
            .map(|k| term.as_str().unwrap().split('*').map(|name| factor(name, k)).product())
            .collect()
    };
    let mut columns: Vec<Vec<f64>> =
        reference["candidates"].as_array().unwrap().iter().map(column).collect();
    columns.push(y[2..].to_vec());

    let gram = Gram::from_columns(&columns).unwrap();
    let mut frols = Frols::new(&gram, 15).unwrap();
    frols.select(8);
    assert_eq!(
        frols.chosen().iter().map(|&column| column as f64).collect::<Vec<_>>(),
        numbers(&reference["order"])
    );
    assert_close(&frols.ratios(), &numbers(&reference["err"]), 1e-12);
    assert_close(&frols.weights(), &numbers(&reference["theta"]), 1e-12);
}

#[test]
fn passes_over_zero_repeated_and_barred_columns() {
    let mut columns = random_columns(1, 3, 50);
    columns.extend([columns[0].clone(), vec![0.0; 50], random_columns(2, 1, 50).remove(0)]);
    let gram = Gram::from_columns(&columns).unwrap();
    let mut frols = Frols::new(&gram, 5).unwrap();
    frols.bar(2);
    frols.select(5);
    assert_eq!(frols.chosen().len(), 2);
    assert!(!frols.add(3) && !frols.add(4) && !frols.add(5) && !frols.add(6) && !frols.remove(2));
    assert!(frols.add(2));
}

#[test]
fn refuses_bad_columns() {
    assert!(Gram::from_columns(&[vec![1.0, 2.0], vec![1.0]]).is_err());
    assert!(Gram::from_columns(&[[1.0, f64::NAN]]).is_err());
    assert!(Gram::from_columns(&[[1e200]]).is_err());
    assert!(Gram::new(0).is_err() && Gram::new(usize::MAX).is_err());
    assert!(Gram::new(2).unwrap().add_rows(&[1.0; 3]).is_err());
    assert!(Frols::new(&Gram::new(2).unwrap(), 2).is_err());
    assert!(Frols::from_columns(&[vec![1.0, 2.0], vec![1.0]], 0).is_err());
    assert!(Frols::from_columns(&[[1.0, 2.0], [1.0, f64::NAN]], 0).is_err());
    assert!(Frols::from_columns(&[[1.0]], 1).is_err());
    assert!(Frols::from_columns(&[[1.0]; 0], 0).is_err());
}

#[test]
fn rows_and_columns_give_the_inner_products_across_shares() {
    let columns = random_columns(3, 41, 9001);
    let by_rows = Gram::from_rows(41, 9001, |rows, block| {
        for (row, values) in rows.zip(block.chunks_exact_mut(41)) {
            values.iter_mut().zip(&columns).for_each(|(value, column)| *value = column[row]);
        }
    });
    for gram in [by_rows.unwrap(), Gram::from_columns(&columns).unwrap()] {
        for (i, j) in [(0, 0), (40, 3), (7, 39), (40, 40)] {
            assert_close(
                &[gram.get(i, j)],
                &[columns[i].iter().zip(&columns[j]).map(|(a, b)| a * b).sum()],
                1e-12,
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn the_table_gives_what_its_gram_matrix_does(seed: u64, rows in 20..2500usize, target in 0..20usize) {
        let columns = random_columns(seed, 20, rows);
        let gram = Gram::from_columns(&columns).unwrap();
        let mut both = [Frols::new(&gram, target).unwrap(), Frols::from_columns(&columns, target).unwrap()];
        for frols in &mut both {
            frols.add(7);
            frols.select(9);
        }
        prop_assert_eq!(both[0].chosen(), both[1].chosen());
        assert_close(&both[1].weights(), &both[0].weights(), 1e-9);
    }

    #[test]
    fn removing_the_weakest_leaves_the_least_squares_fit_of_the_rest(seed: u64, count in 2..8usize) {
        let columns = random_columns(seed, 9, 30);
        let gram = Gram::from_columns(&columns).unwrap();
        let mut frols = Frols::new(&gram, 8).unwrap();
        frols.select(count);
        let (weakest, before) = (frols.weakest(0).unwrap(), frols.residual_squares());
        for &column in frols.chosen() {
            let mut without = frols.clone();
            without.remove(column);
            prop_assert!(without.residual_squares() >= before + weakest.squares - 1e-10);
        }
        frols.remove(weakest.column);
        assert_close(&[frols.residual_squares()], &[before + weakest.squares], 1e-10);
        let rest: Vec<_> = frols.chosen().iter().map(|&column| &columns[column]).collect();
        assert_close(&frols.weights(), &LeastSquares::fit(&rest, &columns[8]).unwrap().weights, 1e-10);
    }
}
