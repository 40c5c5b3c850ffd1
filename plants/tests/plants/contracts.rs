//! What holds for every plant, sensor and controller.

use crate::refusal;
use dynid_plants::arm::TwoLinkArm;
use dynid_plants::pendulum::{CartPendulum, FuzzyController, Sensors, Setup};
use dynid_plants::signals::Prbs;
use dynid_plants::{
    Controller, Error, GaussianNoise, OpenLoop, Plant, Rig, Sensor, Simulator, SplitMix64,
};

const START: [f64; 4] = [0.01, 0.2, -0.1, 0.1];

fn plant_contract<const U: usize>(plant: impl Plant<4, U> + Copy) {
    let mut simulator = Simulator::new(plant, START, 0.01, 10).unwrap();
    let mut twin = simulator.clone();
    for bad in [f64::NAN, f64::INFINITY] {
        assert_eq!(refusal(simulator.step([bad; U])), format!("input must be finite, got {bad}"));
    }
    for _ in 0..100 {
        let state = simulator.step([1e3; U]).unwrap();
        assert_eq!(twin.step(plant.limit_input([1e3; U])), Ok(state));
        assert_eq!(plant.limit_state(state), state);
    }
    assert_ne!(simulator.state(), START);
    assert_eq!((simulator.steps(), simulator.time()), (100, 1.0));
}

#[test]
fn every_plant_obeys_its_limits_and_ignores_a_refused_input() {
    plant_contract(CartPendulum::default());
    plant_contract(TwoLinkArm::default());
    plant_contract(|x: &[f64; 4], [u]: &[f64; 1]| x.map(|x| u - x));
}

fn sensor_contract(sensor: impl Sensor<4, 4> + Copy) {
    let record = || {
        let simulator = Simulator::new(CartPendulum::default(), START, 0.01, 5).unwrap();
        Rig::new(simulator, sensor, FuzzyController)
            .unwrap()
            .record(500, &mut SplitMix64::new(1))
            .unwrap()
    };
    assert_eq!(record(), record());
    for (state, measurement) in record().states.iter().zip(&record().measurements) {
        assert!(
            (state[0] - measurement[0]).abs() < 1e-3 && (state[1] - measurement[1]).abs() < 1e-3
        );
    }
}

#[test]
fn every_sensor_follows_the_state_and_draws_only_from_the_callers_generator() {
    sensor_contract(Sensors::default());
    sensor_contract(Sensors {
        angle_resolution: 0.0,
        position_resolution: 0.0,
        ..Default::default()
    });
    sensor_contract(GaussianNoise([1e-4; 4]));
    sensor_contract(|state: &[f64; 4]| *state);
}

fn controller_contract(mut controller: impl Controller<4, 1> + Clone) {
    let mut rig = Setup { dither: 0.0, ..Default::default() }.rig(controller.clone()).unwrap();
    for k in 0..200 {
        let sample = rig.step(&mut SplitMix64::new(k)).unwrap();
        let demand = controller.control(k as f64 * 0.01, &sample.measurement);
        assert_eq!(sample.input, CartPendulum::default().limit_input(demand));
    }
}

#[test]
fn every_controller_is_asked_once_a_sample_with_the_time_and_the_measurement() {
    controller_contract(FuzzyController);
    controller_contract(OpenLoop([Prbs::new(20.0, 5, 2).unwrap().take(150)]));
    let mut sum = 0.0;
    controller_contract(move |time: f64, y: &[f64; 4]| {
        sum += y[0];
        [sum + time]
    });
}

#[test]
fn a_plant_that_blows_up_is_an_error_and_keeps_its_last_state() {
    let explosive =
        Simulator::new(|[x]: &[f64; 1], _: &[f64; 0]| [x * x], [1.0], 0.25, 100).unwrap();
    let mut rig = Rig::new(explosive, GaussianNoise([0.0]), |_, _: &[f64; 1]| []).unwrap();
    assert_eq!(rig.record(100, &mut SplitMix64::new(0)), Err(Error::Diverged { time: 1.0 }));
    assert!(rig.simulator().state()[0].is_finite());
}

#[test]
fn a_refused_step_leaves_the_rig_as_it_was() {
    let mut calls = 0;
    let failing_once = |time, y: &[f64; 4]| {
        calls += 1;
        if calls == 6 { [f64::NAN] } else { FuzzyController.control(time, y) }
    };
    let (mut rig, mut rng) = (Setup::default().rig(failing_once).unwrap(), SplitMix64::new(0));
    let mut record = rig.record(5, &mut rng).unwrap();
    assert!(rig.step(&mut SplitMix64::new(9)).is_err());
    rig.extend(&mut record, 20, &mut rng).unwrap();
    assert_eq!(Ok(record), Setup::default().record(25, &mut SplitMix64::new(0)));
}

#[test]
fn steps_do_not_allocate() {
    let mut pendulum = Setup::default().rig(FuzzyController).unwrap();
    let sequences = [7, 8].map(|order| Prbs::new(5.0, order, 3).unwrap());
    let mut arm = dynid_plants::arm::Setup::default().rig(OpenLoop(sequences)).unwrap();
    let mut rng = SplitMix64::new(0);
    let allocations = allocation_counter::measure(|| {
        assert!((0..200).all(|_| pendulum.step(&mut rng).is_ok() && arm.step(&mut rng).is_ok()));
    });
    assert_eq!(allocations.count_total, 0);
}
