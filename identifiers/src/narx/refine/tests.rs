//! The derivatives of a run, against central differences.

use super::*;
use crate::narx::{Factor, Term};
use crate::{Column, Polynomials, Record, Scaling};

#[test]
fn gradients_match_central_differences() {
    let wave = |rate: f64| {
        (0..60)
            .map(|k| if k == 31 && rate > 1.0 { f64::NAN } else { (rate * f64::from(k * k)).sin() })
            .collect()
    };
    let record = Record::new(vec![wave(0.3)], vec![wave(1.1), wave(0.7)]).unwrap();
    let records = [record.slice(0..40), record.slice(30..60)];
    let scaling = Scaling::of(&records).unwrap();
    let data = Data::new(&records, &scaling, 3);
    let term = |weight, factors: &[(Column, usize, usize)]| Term {
        weight,
        factors: factors
            .iter()
            .map(|&(column, lag, degree)| Factor { column, lag, degree })
            .collect(),
    };
    let (a, b, u) = (Column::Output(0), Column::Output(1), Column::Input(0));
    let first = vec![
        term(0.1, &[]),
        term(0.5, &[(a, 1, 1)]),
        term(0.4, &[(u, 0, 1)]),
        term(0.1, &[(a, 2, 2), (b, 1, 1), (u, 1, 1)]),
    ];
    let second = vec![term(0.0, &[]), term(0.3, &[(a, 3, 1)]), term(-0.1, &[(b, 2, 3)])];
    for (basis, goal) in
        [(Polynomials::Volterra, Goal::FreeRun), (Polynomials::Chebyshev, Goal::OneStep)]
    {
        let mut candidate =
            Candidate { margin: 0.01, ..Candidate::new(basis, [first.clone(), second.clone()]) };
        candidate.equations[0].gains = vec![0.6, 0.2, -0.1];
        let mut problem = Refinement::new(&data, &candidate, goal);
        problem.simulator.emphasis = vec![1.0, 2.0];
        let point: Vec<f64> = problem.parameters.iter().map(|value| 0.97 * value).collect();
        let n = point.len();
        let mut normal =
            NormalEquations { matrix: vec![0.0; n * n].into(), gradient: vec![0.0; n].into() };
        assert!(
            (problem.linearise(&point, &mut normal) / problem.cost(&point) - 1.0).abs() < 1e-12
        );
        for index in 0..n {
            let mut cost_at = |step: f64| {
                problem
                    .cost(&[&point[..index], &[point[index] + step], &point[index + 1..]].concat())
            };
            let slope = (cost_at(1e-6) - cost_at(-1e-6)) / 4e-6;
            assert!(
                (slope - normal.gradient[index]).abs() < 1e-5 * (1.0 + slope.abs()),
                "{goal:?}, parameter {index}"
            );
        }
    }
}
