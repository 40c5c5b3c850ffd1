//! Tunes a PID controller for a slow plant with dead time and a saturating actuator.

use dynid_optimizers::{Bounds, Budget, Error, Method, Patience, Settings, minimize};

/// The time-weighted absolute error of a unit step, on 1/(s + 1)² with 0.3 s of dead time.
fn itae(gains: &[f64]) -> f64 {
    let (dt, mut in_transit) = (0.01, [0.0; 30]);
    let (mut inner, mut output, mut integral, mut cost) = (0.0, 0.0, 0.0, 0.0);
    for k in 0..1500 {
        let (error, slope): (f64, f64) = (1.0 - output, inner - output);
        integral += error * dt;
        let demand = (gains[0] * error + gains[1] * integral - gains[2] * slope).clamp(-3.0, 3.0);
        inner += (std::mem::replace(&mut in_transit[k % 30], demand) - inner) * dt;
        output += slope * dt;
        cost += k as f64 * dt * error.abs() * dt;
    }
    cost
}

fn main() -> Result<(), Error> {
    let by_hand = vec![1.0, 0.5, 0.1];
    println!("by hand: {:.3}", itae(&by_hand));

    let bounds = Bounds::cube(3, 0.01, 100.0)?.with_log_scale(0..3)?;
    let settings = Settings {
        population: 20,
        budget: Budget::Evaluations(5000),
        guess: Some(by_hand),
        patience: Some(Patience { rounds: 30, tolerance: 1e-4 }),
        ..Default::default()
    };
    let summary = minimize(&Method::De, &bounds, &settings, itae)?;
    println!("tuned: {summary}");
    if let Some(best) = summary.best {
        println!("Kp, Ki, Kd = {:.2?}", best.point);
    }
    Ok(())
}
