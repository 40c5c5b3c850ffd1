//! The crate's behaviour, through its public interface.

mod bands;
mod contract;
mod driver;
mod properties;
mod scenarios;
mod settings;

use dynid_optimizers::{Bounds, Budget, Factory, Settings, Summary, minimize};
use std::sync::Mutex;

/// Its minimum is 0, at (1, −2).
fn bowl(x: &[f64]) -> f64 {
    (x[0] - 1.0).powi(2) + (x[1] + 2.0).powi(2)
}

fn square() -> Bounds {
    Bounds::cube(2, -5.0, 5.0).unwrap()
}

fn small(evaluations: usize) -> Settings {
    Settings {
        population: 20,
        budget: Budget::Evaluations(evaluations),
        parallel: false,
        ..Default::default()
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Runs a search and checks its summary against the calls that the objective saw. Returns those points too.
fn audited(
    method: &dyn Factory,
    bounds: &Bounds,
    settings: &Settings,
    objective: impl Fn(&[f64]) -> f64 + Sync,
) -> (Summary, Vec<f64>) {
    let calls = Mutex::new(Vec::new());
    let logged = |x: &[f64]| {
        calls.lock().unwrap().extend_from_slice(x);
        objective(x)
    };
    let summary =
        minimize(method, bounds, &Settings { parallel: false, ..settings.clone() }, logged)
            .unwrap();
    let calls = calls.into_inner().unwrap();
    let points = calls.chunks(bounds.dimension());
    assert_eq!(summary.evaluations, points.len());
    assert!(!matches!(settings.budget, Budget::Evaluations(budget) if points.len() > budget));
    let (mut best_point, mut best_value) = (None, f64::INFINITY);
    let mut rounds = summary.history.iter().peekable();
    for (count, point) in (1..).zip(points) {
        assert!(
            (0..point.len()).all(|i| (bounds.lower()[i]..=bounds.upper()[i]).contains(&point[i])),
            "{point:?}"
        );
        let value = objective(point);
        if value.is_finite() && value < best_value {
            (best_point, best_value) = (Some(point), value);
        }
        if let Some(round) = rounds.next_if(|round| round.evaluations == count) {
            assert_eq!(round.best, best_value);
        }
    }
    assert_eq!(rounds.next(), None);
    assert_eq!(summary.best.as_ref().map(|best| &best.point[..]), best_point);
    assert_eq!(summary.best_value(), best_value);
    (summary, calls)
}
