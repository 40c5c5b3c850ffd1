//! The fallback that processors without AVX2 use.

use std::cell::Cell;

use crate::*;

thread_local! {
    pub(super) static PORTABLE_ONLY: Cell<bool> = const { Cell::new(false) };
}

/// Results from every kernel, on a plant that goes quiet and changes.
fn results() -> Result<Vec<f64>, Error> {
    const N: usize = 9;
    let amplitude = |k: usize| if k < 300 * N { 1.0 } else { 1e-4 };
    let x: Vec<f64> = (0..1500 * N).map(|k| amplitude(k) * (0.37 * (k * k) as f64).sin()).collect();
    let y: Vec<f64> =
        x.chunks(N).enumerate().map(|(k, x)| x[0] + x[if k < 1000 { 4 } else { 8 }]).collect();
    let variances = Variances::default();
    let mut results = score_variances(&x, &y, &[variances])?;
    let learners: [Box<dyn Regression>; 3] = [
        Box::new(Rls::new(N, 0.97)?),
        Box::new(KalmanRegression::new(N, variances)?),
        Box::new(UnscentedRegression::new(N, variances)?),
    ];
    for mut learner in learners {
        x.chunks(N).zip(&y).try_for_each(|(x, y)| learner.update(x, *y).map(drop))?;
        results.extend(learner.weights());
    }
    Ok(results)
}

#[test]
fn the_fallback_gives_the_same_results() {
    let usual = results().unwrap();
    PORTABLE_ONLY.set(true);
    for (portable, usual) in results().unwrap().into_iter().zip(usual) {
        assert!((portable - usual).abs() < 1e-9, "{portable} against {usual}");
    }
}
