//! The arm against values from an independent numba implementation.

use crate::{assert_close, refusal};
use dynid_plants::arm::{Setup, TwoLinkArm};
use dynid_plants::{Plant, Simulator, SplitMix64, standard_normal};
use rand::RngExt;
use std::array::from_fn;

#[track_caller]
fn assert_matches<const N: usize>(actual: [f64; N], expected: [f64; N]) {
    assert_close(actual, expected, 0.0, 1e-8);
}

#[test]
fn dynamics() {
    let (arm, state, torque) = (TwoLinkArm::default(), [0.5, -0.3, 1.2, -0.01], [20.0, -2.0]);
    assert_matches(arm.derivative(&state, &torque), [1.2, -0.01, -2.742913477, -10.05521652]);
    let next = Simulator::new(arm, state, 0.0025, 10).unwrap().step(torque).unwrap();
    assert_matches(next, [0.5029905601, -0.3000449462, 1.192240656, -0.02329445363]);
}

#[test]
fn the_noise_stream() {
    let mut rng = SplitMix64::new(1);
    assert_matches(from_fn(|_| rng.random()), [0.5665615752, 0.7457817573]);
    let mut rng = SplitMix64::new(1);
    assert_matches(
        from_fn(|_| standard_normal(&mut rng)),
        [-0.03426732179, -2.500067493, 0.08772246831, -2.027134848],
    );
}

#[test]
fn the_default_record() {
    let record = Setup::default().record(2001, 1).unwrap();
    assert_matches(record.inputs[0], [7.383928922, 1.306291736]);
    assert_matches(record.inputs[1], [10.26238243, 1.884558170]);
    assert_matches(
        record.states[1],
        [7.185967685e-6, 1.513258171e-5, 5.613893027e-3, 9.467102620e-3],
    );
    assert_matches(record.states[2000], [0.9832356443, -0.1303621127, -0.6242635013, 3.273173374]);
    assert_matches(
        record.measurements[0],
        [-3.426732179e-5, -2.500067493e-3, 8.772246831e-4, -2.027134848e-2],
    );
    assert_matches(
        record.measurements[1],
        [2.309845501e-4, -7.872777019e-4, -5.206797990e-3, 1.479652622e-2],
    );
    assert_matches(
        record.measurements[2000],
        [0.9832564678, -0.1299644479, -0.6134093994, 3.259595302],
    );
    let peaks = from_fn(|i| record.inputs.iter().map(|torque| torque[i].abs()).fold(0.0, f64::max));
    assert_close(peaks, [98.5, 11.2], 0.05, 0.0);
}

#[test]
fn the_record_has_converged_and_is_not_chaotic() {
    let usual = Setup::default().record(2001, 1).unwrap();
    let finer = Setup { substeps: 200, ..Default::default() };
    let nudged = Setup { start: [1e-12, 0.0, 0.0, 0.0], ..Default::default() };
    for (setup, tolerance) in [(finer, 4e-5), (nudged, 1e-11)] {
        for (&state, &expected) in setup.record(2001, 1).unwrap().states.iter().zip(&usual.states) {
            assert_close(state, expected, tolerance, 0.0);
        }
    }
}

#[test]
fn other_torques_are_limited_and_noise_can_be_turned_off() {
    let record =
        Setup { noise: [0.0; 4], ..Default::default() }.record_with(|t| [t, -99.0], 3, 1).unwrap();
    assert_eq!(record.inputs, [[0.0, -15.0], [0.0025, -15.0], [0.005, -15.0]]);
    assert_eq!(record.measurements, record.states);
}

#[test]
fn a_bad_link_or_noise_level_is_named() {
    let mut setup = Setup::default();
    setup.plant.links[1].inertia = 0.0;
    assert_eq!(refusal(setup.record(1, 1)), "links[1].inertia must be positive and finite, got 0");
    let noisy = Setup { noise: [0.0, -1.0, 0.0, 0.0], ..Default::default() };
    assert_eq!(refusal(noisy.record(1, 1)), "noise must be finite and not negative, got -1");
}
