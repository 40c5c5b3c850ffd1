//! What the search finds.

use dynid_identifiers::{Error, Polynomials};

use super::*;

#[test]
fn finds_the_true_terms_in_the_users_units() {
    let base = experiment(1, 600, 1e-3, bilinear);
    let scaled =
        |values: &[f64], unit: f64| values.iter().map(|value| value * unit).collect::<Vec<_>>();
    let fit = fitted(record(&scaled(&base.inputs()[0], 1e3), &scaled(&base.outputs()[0], 1e-6)));
    let narx = fit.model.as_narx().unwrap();
    let terms = narx.named_terms(&["volts"], &["flow"]).unwrap().remove(0);
    let names: Vec<_> = terms.iter().map(|term| &term.name[..]).collect();
    assert_eq!(names, ["1", "flow[k-1]", "volts[k-1]", "flow[k-1]·volts[k-1]", "volts[k-2]^2"]);
    for (term, want) in terms[1..].iter().zip([0.8, 0.4e-9, -0.1e-3, 0.15e-12]) {
        assert!((term.coefficient / want - 1.0).abs() < 0.01, "{term:?}");
    }
    assert!(terms[0].coefficient.abs() < 1e-9);
    assert!(narx.equations(&["volts"], &["flow"]).unwrap()[0].starts_with("flow[k] = 0."));
    assert!(fit.summary.left_out[0].rmse < 0.02 * fit.summary.left_out[0].linear_rmse);
}

#[test]
fn a_linear_plant_under_a_drifting_disturbance_stays_linear() {
    let plant = |y: Past<'_>, u: Past<'_>| 1.5 * y(1) - 0.7 * y(2) + 0.2 * u(1);
    let clean = experiment(2, 800, 0.01, plant);
    let drift = respond(&noise(3, 800), |y, e| 0.98 * y(1) + 0.2 * e(0));
    let fit = fitted(record(&clean.inputs()[0], &plus(&clean.outputs()[0], 0.1, &drift)));
    assert_eq!(fit.model.family(), Family::Linear);
    assert!(free_run(&fit, experiment(4, 500, 0.0, plant)) < 0.1);
}

#[test]
fn finds_dead_time_and_feedthrough() {
    for delay in [0, 40] {
        let plant = |y: Past<'_>, u: Past<'_>| 0.7 * y(1) + 0.3 * u(delay) + 0.1 * u(delay).powi(2);
        let fit = fitted(experiment(5, 700, 0.005, plant));
        assert_eq!(fit.model.as_narx().unwrap().delay(0), Some(delay));
        assert!(free_run(&fit, experiment(6, 400, 0.0, plant)) < 0.01);
    }
}

#[test]
fn output_noise_does_not_bias_an_oversampled_plant() {
    let plant = |y: Past<'_>, u: Past<'_>| 1.85 * y(1) - 0.855 * y(2) + 0.005 * u(1);
    let (u, test) = (steps(7, 1200, 30), steps(8, 600, 30));
    let fit = fitted(record(&u, &plus(&respond(&u, plant), 0.04, &noise(9, 1200))));
    assert!(free_run(&fit, record(&test, &respond(&test, plant))) < 0.03);
    // Neither the warm-up nor the observer may take the noise for a slope.
    let noisy = [record(&test, &plus(&respond(&test, plant), 0.04, &noise(10, 600)))];
    for horizon in ["free", "10"] {
        assert!(
            validate(&fit.model, &noisy, horizon.parse().unwrap(), 50).unwrap().outputs[0]
                .errors
                .rmse
                < 0.048
        );
    }
}

#[test]
fn coupled_outputs_leave_out_an_idle_and_a_constant_input() {
    let make = |seed: u64, size: f64| {
        let u = steps(seed, 400, 2);
        let first = respond(&u, |y, u| 0.7 * y(1) + 0.4 * u(1));
        let second = respond(&first, |y, x| 0.5 * y(1) + 0.5 * x(1) + 0.4 * x(1) * x(1));
        let outputs = vec![
            plus(&first, size, &noise(seed + 1, 400)),
            plus(&second, size, &noise(seed + 2, 400)),
        ];
        Record::new(vec![steps(seed + 3, 400, 2), u, vec![24.1; 400]], outputs).unwrap()
    };
    let fit = fitted(make(10, 0.005));
    assert_eq!(fit.summary.unused_inputs, [0, 2]);
    assert!(free_run(&fit, make(20, 0.0)) < 0.01);
}

#[test]
fn an_overflow_becomes_a_saturation() {
    let plant = |y: Past<'_>, u: Past<'_>| (0.8 * y(1) + 0.4 * u(1)).min(0.6);
    let fit = fitted(experiment(11, 500, 0.0, plant));
    assert!(
        fit.model.as_narx().unwrap().equations(&["u"], &["y"]).unwrap()[0].ends_with("at most 0.6")
    );
    assert!(free_run(&fit, experiment(12, 300, 0.0, plant)) < 0.01);
}

#[test]
fn a_time_series_is_judged_one_step_ahead() {
    let y = respond(&noise(13, 800), |y, e| 1.2 * y(1) - 0.5 * y(2) + e(0));
    let fit = fitted(Record::new(vec![], vec![y]).unwrap());
    assert_eq!(fit.summary.horizon, "1".parse().unwrap());
    assert!((fit.summary.left_out[0].rmse - 1.0).abs() < 0.1);
}

#[test]
fn unrelated_noise_supports_no_model() {
    let fit = fitted(record(&noise(14, 500), &noise(15, 500)));
    assert!(!fit.summary.left_out[0].is_supported());
}

#[test]
fn options_fix_their_choices() {
    let records =
        [experiment(16, 400, 0.01, |y, u| bilinear(y, u) + 0.2 * u(0) + 0.2 * u(1).powi(3))];
    let with = |options: FitOptions| {
        fit(&records, &options).map(|fit| fit.model.as_narx().unwrap().clone())
    };
    assert!(with(FitOptions { family: Family::Linear, ..options() }).unwrap().is_linear());
    let fixed = FitOptions {
        basis: Some(Polynomials::Chebyshev),
        lags: Some(2),
        degree: Some(2),
        feedthrough: Some(false),
        ..options()
    };
    let narx = with(fixed).unwrap();
    assert_eq!(
        (narx.parts().basis, narx.degree(), narx.delay(0)),
        (Polynomials::Chebyshev, 2, Some(1))
    );
    assert!(
        narx.parts().equations[0]
            .terms
            .iter()
            .flat_map(|term| &term.factors)
            .all(|factor| factor.lag <= 2)
    );
    assert!(with(FitOptions { delay: Some(2), ..options() }).unwrap().delay(0) >= Some(2));
    assert!(matches!(
        with(FitOptions { lags: Some(50), degree: Some(9), ..options() }),
        Err(Error::Limit { .. })
    ));
    assert!(matches!(
        with(FitOptions { delay: Some(1000), ..options() }),
        Err(Error::Setting { .. })
    ));
}

#[test]
fn threads_do_not_change_a_bit() {
    let records = [experiment(17, 3100, 0.01, bilinear), experiment(18, 3100, 0.01, bilinear)];
    let with = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            fit(&records, &FitOptions { lags: Some(2), degree: Some(2), ..options() })
                .unwrap()
                .model
        })
    };
    assert_eq!(with(1), with(3));
}
