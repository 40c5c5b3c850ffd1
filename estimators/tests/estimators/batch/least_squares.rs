use dynid_estimators::batch::LeastSquares;
use serde_json::Value;

use super::{assert_close, numbers, random_columns};

#[test]
fn a_line_has_the_textbook_standard_errors() {
    let fit = LeastSquares::fit(&[[1.0; 4], [0.0, 1.0, 2.0, 3.0]], &[0.0, 1.0, 1.0, 2.0]).unwrap();
    assert_close(&fit.weights, &[0.1, 0.6], 1e-14);
    // The residuals' squares sum to 0.2, and Σ(x − x̄)² = 5.
    assert_close(&[fit.residual_deviation], &[0.1_f64.sqrt()], 1e-14);
    assert_close(
        &fit.standard_errors,
        &[(0.1_f64 * (0.25 + 2.25 / 5.0)).sqrt(), 0.02_f64.sqrt()],
        1e-14,
    );
}

#[test]
fn the_rank_ignores_units_and_counts_dependent_columns_once() {
    let base = random_columns(4, 2, 40);
    let mix = |a: f64, b: f64| -> Vec<f64> {
        base[0].iter().zip(&base[1]).map(|(x, y)| a * x + b * y).collect()
    };
    let (columns, target) =
        ([mix(1e-150, 0.0), mix(0.0, 1e150), mix(1.0, 1.0), mix(0.0, 0.0)], mix(2.0, -3.0));
    let fit = LeastSquares::fit(&columns, &target).unwrap();
    assert_eq!(fit.rank, 2);
    assert_eq!(fit.standard_errors.iter().filter(|error| error.is_infinite()).count(), 2);
    let fitted: Vec<f64> = (0..40)
        .map(|row| columns.iter().zip(&fit.weights).map(|(c, w)| c[row] * w).sum())
        .collect();
    assert_close(&fitted, &target, 1e-13);
}

#[test]
fn degenerate_tables_are_solved_or_refused() {
    let wide = LeastSquares::fit(&[[1.0], [2.0]], &[4.0]).unwrap();
    assert_close(&[wide.weights[0] + 2.0 * wide.weights[1]], &[4.0], 1e-14);
    assert_eq!((wide.rank, wide.residual_deviation), (1, f64::INFINITY));
    let zero = LeastSquares::fit(&[[0.0, 0.0]], &[1.0, 1.0]).unwrap();
    assert_eq!((zero.rank, zero.weights[0]), (0, 0.0));
    assert_close(&[zero.residual_deviation], &[1.0], 1e-14);
    assert!(LeastSquares::fit(&[[1.0, f64::NAN]], &[1.0, 1.0]).is_err());
    assert!(LeastSquares::fit(&[[1.0]], &[1.0, 1.0]).is_err());
    assert!(LeastSquares::fit(&[[0.0; 0]], &[]).is_err());
}

#[test]
#[ignore = "reads ../shared"]
fn reaches_the_certified_digits_of_nist() {
    for (name, digits) in [("longley", 9), ("wampler1", 8), ("filip", 6)] {
        let path =
            format!("{}/../../shared/reference/nist_{name}.json", env!("CARGO_MANIFEST_DIR"));
        let set: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let row = |x: &Value| -> Vec<f64> {
            match set["degree"].as_i64() {
                Some(degree) => {
                    (0..=degree as i32).map(|power| x.as_f64().unwrap().powi(power)).collect()
                }
                None => [vec![1.0], numbers(x)].concat(),
            }
        };
        let rows: Vec<_> = set["x"].as_array().unwrap().iter().map(row).collect();
        let columns: Vec<Vec<f64>> =
            (0..rows[0].len()).map(|j| rows.iter().map(|row| row[j]).collect()).collect();
        let fit = LeastSquares::fit(&columns, &numbers(&set["y"])).unwrap();
        assert_eq!(fit.rank, columns.len(), "{name}");
        let got = fit.weights.iter().chain(&fit.standard_errors).chain([&fit.residual_deviation]);
        let want = [
            numbers(&set["coefficients"]),
            numbers(&set["standard_errors"]),
            vec![set["residual_sd"].as_f64().unwrap()],
        ];
        for (got, want) in got.zip(want.concat()) {
            let scale = if want == 0.0 { 1.0 } else { want.abs() };
            assert!(
                (got - want).abs() <= scale * 0.1_f64.powi(digits),
                "{name}: got {got}, want {want}"
            );
        }
    }
}
