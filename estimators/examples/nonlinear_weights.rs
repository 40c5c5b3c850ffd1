//! Trains y = a·tanh(b·u) with the extended and the unscented filter. The model is nonlinear in b, so they differ.

use std::cell::Cell;

use dynid_estimators::*;

fn main() -> Result<(), Error> {
    // The state is the weights (a, b), which stay put. The measurement is the model's output at the present input.
    let input = Cell::new(0.0);
    let model = FnSystem::new(
        2,
        1,
        |w, _, _, next| next.copy_from_slice(w),
        |w, y| y[0] = w[0] * (w[1] * input.get()).tanh(),
    );
    let settings = FilterSettings {
        state: vec![1.0, 2.0],
        covariance: diagonal(&[1.0, 1.0]),
        process_noise: diagonal(&[0.0, 0.0]),
        measurement_noise: vec![0.05 * 0.05 / 2.0],
    };
    let mut extended = ExtendedKalmanFilter::new(model.clone(), &settings)?;
    let mut unscented = UnscentedKalmanFilter::new(model, &settings)?;

    println!("true weights [2.000, 0.700]");
    for (name, filter) in [("EKF", &mut extended as &mut dyn Filter), ("UKF", &mut unscented)] {
        let mut log_likelihood = 0.0;
        for k in (1..=200).map(f64::from) {
            input.set(2.0 * (0.9 * k).sin());
            let noise = 0.05 * (k * k).sin();
            filter.update(&[2.0 * (0.7 * input.get()).tanh() + noise])?;
            log_likelihood += filter.log_likelihood();
        }
        println!("{name} weights  {:.3?}, log-likelihood {log_likelihood:.0}", filter.state());
    }
    Ok(())
}
