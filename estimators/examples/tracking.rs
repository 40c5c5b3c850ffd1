//! Follows a plant whose gain doubles after a long rest.

use dynid_estimators::{Error, Regression, Rls};

fn main() -> Result<(), Error> {
    let mut rls = Rls::new(2, 0.98)?;
    let mut y = 0.0;
    for (phase, samples, amplitude, gain) in
        [("running", 500, 1.0, 0.5), ("at rest", 100_000, 0.0, 0.5), ("changed", 500, 1.0, 1.0)]
    {
        for k in (0..samples).map(f64::from) {
            let u = amplitude * ((0.3 * k).sin() + (1.7 * k).cos());
            let regressors = [y, u];
            y = 0.9 * y + gain * u;
            rls.update(&regressors, y)?;
        }
        println!("{phase}: y[k] = {:.4} y[k-1] + {:.4} u[k-1]", rls.weights()[0], rls.weights()[1]);
    }
    Ok(())
}
