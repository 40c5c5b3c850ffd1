//! The default fit on the logs that users bring: few steps, drift, feedback and faulty sensors.

use std::ops::ControlFlow;

use dynid_identifiers::linear::linearise;
use dynid_identifiers::{
    Effort, Error, Family, Fit, FitOptions, Form, Horizon, Level, Model, Progress, Record, Sign,
    fit, predict,
};

use crate::signals::*;

fn fitted(record: Record) -> Fit {
    fit(&[record], &FitOptions::default()).unwrap()
}

/// A gain of 2, a lag of 19.5 samples and a dead time of 6.
fn heater(y: Past<'_>, u: Past<'_>) -> f64 {
    0.95 * y(1) + 0.1 * u(7)
}

fn drift(seed: u64, rows: usize, memory: f64) -> Vec<f64> {
    respond(&noise(seed, rows), |y, e| memory * y(1) + e(0) - 0.7 * memory * e(1))
}

#[test]
fn three_steps_give_the_gain_the_lag_and_the_dead_time() {
    let u: Vec<f64> = (0..450).map(|row| [0.0, 1.0, 0.3, 0.7][(row + 100) / 140]).collect();
    let fit = fitted(record(&u, &plus(&respond(&u, heater), 0.02, &noise(1, 450))));
    let Form::Process(process) = fit.model.form() else { panic!("{}", fit.model.family()) };
    let channel = &process.parts().responses[0].channels[0];
    assert!(
        (channel.dead_time - 6.0).abs() < 0.5 && (channel.lags[0] - 19.5).abs() < 0.7,
        "{channel:?}"
    );
    let (low, high) = gain_interval(&fit);
    assert!(
        fit.summary.has_few_moves && low < 2.0 && 2.0 < high && high - low < 0.06,
        "{low} to {high}"
    );
}

/// The true half-width is 1.96 deviations of the noise that has gathered since the warm-up.
#[test]
fn intervals_hold_their_share_of_a_new_record_and_are_not_much_wider() {
    const SEEDS: u64 = 6;
    for memory in [0.0, 0.9, 0.98, 1.0] {
        let log = |seed: u64| {
            let u = steps(seed, 1000, 50);
            record(&u, &plus(&respond(&u, heater), 0.05, &drift(seed + 50, 1000, memory)))
        };
        let (mut variance, mut echo) = (0.0, 1.0_f64);
        let true_widths: f64 = (100..1000)
            .map(|row| {
                variance += echo * echo;
                echo *= if row == 100 { 0.3 * memory } else { memory };
                1.96 * 0.05 * variance.sqrt()
            })
            .sum();
        let (mut inside, mut width) = (0, 0.0);
        for seed in 0..SEEDS {
            let Fit { model, summary } = fitted(log(seed));
            assert!(model.form().is_linear(), "memory {memory}, seed {seed}");
            for test in (1..=10).map(|index| log(seed + 100 * index)) {
                let predicted = predict(&model, &test, Horizon::Free, 100).unwrap().remove(0);
                let widths =
                    summary.intervals.half_widths(&test, Horizon::Free, 100, Level::default());
                let widths = widths.unwrap().remove(0);
                inside += (100..1000)
                    .filter(|&row| (test.outputs()[0][row] - predicted[row]).abs() <= widths[row])
                    .count();
                width += widths[100..].iter().sum::<f64>() / true_widths;
            }
        }
        let (share, width) = (inside as f64 / (9000 * SEEDS) as f64, width / (10 * SEEDS) as f64);
        println!("memory {memory}: {share:.3} inside, {width:.2} times as wide");
        assert!((0.9..0.99).contains(&share) && width < 1.5, "memory {memory}: {share}, {width}");
    }
}

#[test]
fn inputs_that_are_stepped_in_turn_keep_their_own_responses() {
    let bump = |first: usize| {
        (0..1100).map(|row| f64::from((first..first + 260).contains(&row))).collect::<Vec<_>>()
    };
    let (weak, strong) = (bump(40), bump(560));
    let y = plus(
        &respond(&weak, |y, u| 0.98 * y(1) + 0.017 * u(20)),
        1.0,
        &respond(&strong, |y, u| 0.98 * y(1) - 0.038 * u(23)),
    );
    let fit =
        fitted(Record::new(vec![weak, strong], vec![plus(&y, 0.03, &noise(1, 1100))]).unwrap());
    assert!((gain(&fit.model) - 0.85).abs() < 0.02 && fit.summary.unused_inputs.is_empty());
}

/// Nothing in the mean response shows the curve's own slope, which the disturbance flattens by a quarter.
#[test]
fn a_disturbance_before_a_saturating_sensor_does_not_bias_the_free_run() {
    let plant = |u: &[f64]| respond(u, |y, u| 0.7 * y(1) + 0.7 * u(1));
    let sensor = |z: Vec<f64>| z.into_iter().map(|z| (0.8 * z).tanh()).collect::<Vec<_>>();
    let (u, test) = (noise(1, 4000), noise(2, 800));
    let options = FitOptions { effort: Effort::Quick, ..FitOptions::default() };
    let fit =
        fit(&[record(&u, &sensor(plus(&plant(&u), 0.7, &noise(3, 4000))))], &options).unwrap();
    let error = free_run(&fit, record(&test, &sensor(plant(&test))));
    assert!(error < 0.07, "{error}");
}

#[test]
fn a_structure_with_a_stop_gets_units_on_its_modes() {
    let structure = |u: &[f64]| {
        let mut modes = [[0.0; 2]; 7];
        let step = |u: &f64| {
            let y: f64 = modes.iter().map(|x| x[0]).sum();
            let force = u - (y - y.clamp(-0.5, 0.5));
            for (index, x) in (1..).zip(&mut modes) {
                let w = 0.3 * f64::from(index);
                *x = [
                    2.0 * 0.96 * w.cos() * x[0] - 0.96 * 0.96 * x[1] + 0.1 * w.sin() * force,
                    x[0],
                ];
            }
            y
        };
        u.iter().map(step).collect::<Vec<_>>()
    };
    let (u, test) = (noise(1, 5000), noise(2, 800));
    let options = FitOptions { states: Some(14), effort: Effort::Quick, ..FitOptions::default() };
    let fit = fit(&[record(&u, &plus(&structure(&u), 0.01, &noise(3, 5000)))], &options).unwrap();
    let (error, left_out) =
        (free_run(&fit, record(&test, &structure(&test))), &fit.summary.left_out[0]);
    assert!(error < 0.03 && left_out.nrmse < 0.3 * left_out.linear_nrmse, "{error}, {left_out:?}");
}

#[test]
fn a_dead_zone_and_a_stop_become_a_curve() {
    let plant = |y: Past<'_>, u: Past<'_>| {
        0.9 * y(1) + 0.2 * (u(4).clamp(-0.75, 0.75) - u(4).clamp(-0.2, 0.2))
    };
    let (u, test) = (steps(1, 1500, 15), steps(2, 600, 15));
    let options = FitOptions { family: Family::Process, ..FitOptions::default() };
    let fit = fit(&[record(&u, &plus(&respond(&u, plant), 0.02, &drift(3, 1500, 0.95)))], &options)
        .unwrap();
    assert!(free_run(&fit, record(&test, &respond(&test, plant))) < 0.03);
}

#[test]
fn a_structure_gets_its_order() {
    let structure = |u: &[f64]| {
        let mode = |w: f64| {
            respond(u, |y, u| {
                2.0 * 0.985 * w.cos() * y(1) - 0.985 * 0.985 * y(2) + 0.1 * w.sin() * u(1)
            })
        };
        (1..=7)
            .map(|index| mode(0.3 * f64::from(index)))
            .reduce(|sum, mode| plus(&sum, 1.0, &mode))
            .unwrap()
    };
    let (u, test) = (noise(1, 3000), noise(2, 800));
    let fit = fitted(record(&u, &plus(&structure(&u), 0.1, &noise(3, 3000))));
    let Form::Modal(modal) = fit.model.form() else { panic!("{}", fit.model.family()) };
    assert!(modal.is_linear() && modal.parts().system.shape().states == 14);
    assert!(free_run(&fit, record(&test, &structure(&test))) < 0.03);
}

#[test]
fn an_unstable_plant_under_control_keeps_its_pole() {
    let (target, load, sensor) = (steps(1, 2000, 80), noise(2, 2000), noise(3, 2000));
    let (mut u, mut y, mut x) = (vec![0.0; 2000], vec![0.0; 2000], 0.0);
    for k in 0..2000 {
        y[k] = x + 0.02 * sensor[k];
        u[k] = 2.0 * (target[k] - y[k]);
        x = 1.05 * x + 0.1 * (u[k] + 0.1 * load[k]);
    }
    let pole = linearise(&fitted(record(&u, &y)).model, &[0.0], 1.0).unwrap().system.poles()[0].z;
    assert!((pole.re - 1.05).abs() < 0.005 && pole.im == 0.0, "{pole}");
}

#[test]
fn a_loop_under_a_random_walk_keeps_its_gain() {
    for seed in 0..4 {
        let (load, sensor) =
            (respond(&noise(seed, 1000), |y, e| y(1) + 0.03 * e(0)), noise(seed + 9, 1000));
        let (mut u, mut y, mut x, mut sum) = (vec![0.0; 1000], vec![0.0; 1000], 0.0, 0.0);
        for k in 0..1000 {
            y[k] = x + load[k] + 0.02 * sensor[k];
            let error = [0.0, 3.0, -1.0, 2.0, 0.0][k / 200] - y[k];
            sum += error / 15.0;
            u[k] = 0.6 * (error + sum);
            x = 0.9 * x + 0.15 * u[k];
        }
        let gain = gain(&fitted(record(&u, &y)).model);
        assert!((gain - 1.5).abs() < 0.25, "seed {seed}: {gain}");
    }
}

#[test]
fn a_sensor_that_freezes_at_its_highest_value_is_no_saturation() {
    let u = steps(1, 600, 25);
    let mut y = plus(&respond(&u, heater), 0.02, &noise(2, 600));
    let peak = (0..500).max_by(|&a, &b| y[a].total_cmp(&y[b])).unwrap();
    let (end, stuck) = ((peak..600).find(|&row| y[row] < y[peak] - 1.5).unwrap(), y[peak] + 0.001);
    y[peak..end].fill(stuck);
    let fit = fitted(record(&u[..end + 30], &y[..end + 30]));
    assert!(fit.summary.frozen.len() == 1 && (gain(&fit.model) - 2.0).abs() < 0.03);
}

#[test]
fn a_frozen_sensor_and_a_burst_are_named_and_ignored() {
    let u = steps(1, 600, 25);
    let mut y = plus(&respond(&u, heater), 0.02, &noise(2, 600));
    let stuck = y[200];
    y[200..260].fill(stuck);
    (400..406).for_each(|row| y[row] += 9.0 + (row % 2) as f64);
    let fit = fitted(record(&u, &y));
    assert_eq!(
        fit.summary
            .frozen
            .iter()
            .map(|frozen| (frozen.rows.start, frozen.rows.end))
            .collect::<Vec<_>>(),
        [(201, 260)]
    );
    assert_eq!(
        fit.summary.spikes.iter().map(|spike| spike.row).collect::<Vec<_>>(),
        [400, 401, 402, 403, 404, 405]
    );
    assert!((gain(&fit.model) - 2.0).abs() < 0.03);
}

#[test]
fn a_slow_sensor_counts_once_for_each_reading() {
    let u = steps(1, 1500, 47);
    let y = plus(&respond(&u, heater), 0.02, &noise(2, 1500));
    let fit = fitted(record(&u, &(0..1500).map(|row| y[row - row % 20]).collect::<Vec<_>>()));
    assert!(
        (gain(&fit.model) - 2.0).abs() < 0.03 && (6..=8).contains(&fit.model.delay(0).unwrap())
    );
}

#[test]
fn a_ramp_on_one_of_two_outputs_is_no_integrator() {
    let (u, ramp) = (steps(1, 900, 60), (0..900).map(f64::from).collect::<Vec<_>>());
    let first = plus(&respond(&u, heater), 0.03, &noise(2, 900));
    let second = plus(&respond(&u, |y, u| 0.9 * y(1) + 0.1 * u(2)), 0.03, &noise(3, 900));
    let options = FitOptions { family: Family::Linear, ..FitOptions::default() };
    let fit =
        fit(&[Record::new(vec![u], vec![first, plus(&second, 0.001, &ramp)]).unwrap()], &options)
            .unwrap();
    assert!(fit.model.settling_steps() > 0 && (gain(&fit.model) - 2.0).abs() < 0.03);
}

#[test]
fn a_staircase_shows_a_curve() {
    let plant = |y: Past<'_>, u: Past<'_>| 0.8 * y(1) + 0.2 * u(1) * u(1);
    let u: Vec<f64> = (0..720).map(|row| f64::from(row / 60) / 11.0).collect();
    let options = FitOptions { family: Family::Process, ..FitOptions::default() };
    let fit =
        fit(&[record(&u, &plus(&respond(&u, plant), 0.005, &noise(1, 720)))], &options).unwrap();
    assert!(
        !fit.summary.has_few_moves
            && (gain(&fit.model) - 1.0).abs() < 0.1
            && !fit.model.form().is_linear()
    );
}

#[test]
fn what_the_user_knows_is_kept_to() {
    let u: Vec<f64> = (0..200).map(|row| f64::from(row >= 20)).collect();
    let ramp =
        [record(&u, &plus(&respond(&u, |y, u| 0.9995 * y(1) + 0.01 * u(3)), 0.02, &noise(1, 200)))];
    let with = |options: FitOptions| fit(&ramp, &options).map(|fit| fit.model);
    assert!(
        with(FitOptions { stable: true, ..FitOptions::default() }).unwrap().settling_steps() > 0
    );
    let integrator = with(FitOptions { integrator: true, ..FitOptions::default() }).unwrap();
    assert!(
        (linearise(&integrator, &[0.0], 1.0).unwrap().system.poles()[0].z.re - 1.0).abs() < 1e-9
    );
    let signed = |input: &str| FitOptions {
        sign: [(input.to_owned(), Sign::Negative)].into(),
        stable: true,
        ..FitOptions::default()
    };
    assert!(gain(&with(signed("1")).unwrap()) <= 0.0);
    assert!(matches!(with(signed("2")), Err(Error::Setting { .. })));
}

#[test]
fn a_long_dead_time_can_be_given() {
    let plant = |y: Past<'_>, u: Past<'_>| 0.8 * y(1) + 0.4 * u(800);
    let fit = fit(
        &[experiment(1, 12_000, 0.01, plant)],
        &FitOptions { delay: Some(800), ..FitOptions::default() },
    )
    .unwrap();
    assert!((gain(&fit.model) - 2.0).abs() < 0.01 && fit.model.delay(0) == Some(800));
}

#[test]
fn a_fit_that_is_stopped_gives_the_best_model_so_far() {
    let progress = Progress::new(|stage, _| {
        if stage.contains("state") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let options = FitOptions { progress: progress.clone(), ..FitOptions::default() };
    let fit = fit(&[experiment(1, 600, 0.01, bilinear)], &options).unwrap();
    assert!(
        progress.is_stopped()
            && fit.model.form().is_linear()
            && fit.summary.left_out[0].nrmse < 0.5
    );
}
