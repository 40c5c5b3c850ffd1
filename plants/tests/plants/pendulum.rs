//! The cart-pendulum against values from an independent NumPy implementation.

use crate::{assert_close, refusal};
use dynid_plants::pendulum::{CartPendulum, FuzzyController, Sensors, Setup};
use dynid_plants::{Controller, Plant, Simulator, SplitMix64};

#[test]
fn dynamics_and_stops() {
    let (plant, state) = (CartPendulum::default(), [0.1, 0.2, -0.5, 0.3]);
    assert_close(
        plant.derivative(&state, &[2.0]),
        [-0.5, 0.3, 0.734593397677, 0.507168917025],
        1e-10,
        0.0,
    );
    let step = |state, force| Simulator::new(plant, state, 0.01, 5).unwrap().step([force]).unwrap();
    assert_close(
        step(state, 2.0),
        [0.095035573211, 0.203025304300, -0.493000569967, 0.305055450493],
        1e-10,
        0.0,
    );
    assert_eq!(step([0.349, -0.499, 1.0, -1.0], -20.0), [0.35, -0.5, 0.0, 0.0]);
    assert_eq!(plant.limit_state([0.4, -0.6, -1.0, 1.0]), [0.35, -0.5, -1.0, 1.0]);
}

#[test]
fn fuzzy_rules() {
    for (measurement, lean, force) in [
        ([0.01, 0.25, 0.0, 0.0], -0.02, 1.8),
        ([0.03, -0.1, -0.2, 0.15], -0.01, 0.8),
        ([-0.08, 0.3, 0.6, -0.4], 0.024, -3.2),
        ([0.3, 0.7, 2.0, 1.0], -0.09, 12.0),
    ] {
        assert_close([FuzzyController.lean(measurement[1], measurement[3])], [lean], 1e-10, 0.0);
        assert_close(FuzzyController.control(0.0, &measurement), [force], 1e-10, 0.0);
    }
}

#[test]
fn the_loop_without_noise_or_dither() {
    let setup = Setup {
        sensors: Sensors { angle_noise: 0.0, ..Default::default() },
        dither: 0.0,
        ..Default::default()
    };
    let record = setup.record(101, &mut SplitMix64::new(0)).unwrap();
    assert_close(
        record.states[100],
        [-0.023278249261, 0.197461148475, 0.110973773328, -0.302851572967],
        1e-10,
        0.0,
    );
    assert_close(record.measurements[100], [-0.0235, 0.197, 0.1, -0.291589609472], 1e-10, 0.0);
    assert_close(record.inputs[100], [-1.763845188196], 1e-10, 0.0);
}

#[test]
fn the_controller_keeps_the_rod_up_in_every_record() {
    for seed in 0..10 {
        let record = Setup::default().record(7500, &mut SplitMix64::new(seed)).unwrap();
        assert!(record.states.iter().all(|[theta, x, ..]| theta.abs() < 0.15 && x.abs() < 0.4));
        assert!(record.inputs.iter().all(|[force]| force.abs() < 12.0));
        let moment = |power| {
            record.inputs[500..].iter().map(|[force]| force.powi(power)).sum::<f64>() / 7000.0
        };
        let deviation = (moment(2) - moment(1).powi(2)).sqrt();
        assert!((1.35..1.6).contains(&deviation), "seed {seed}: {deviation}");
    }
}

#[test]
fn dither_is_bounded_and_held() {
    let mut rig = Setup::default().rig(|_, _: &[f64; 4]| [0.0]).unwrap();
    let forces = rig.record(1000, &mut SplitMix64::new(0)).unwrap().inputs.concat();
    assert!(forces.chunk_by(|a, b| a == b).all(|run| run.len() == 5 && run[0].abs() <= 2.0));
    assert!(forces.iter().any(|&force| force > 1.9) && forces.iter().any(|&force| force < -1.9));
}

#[test]
fn a_change_in_mid_run_acts_from_its_sample_on() {
    let run = |cart_mass| {
        let (mut rig, mut rng) =
            (Setup::default().rig(FuzzyController).unwrap(), SplitMix64::new(3));
        let mut record = rig.record(103, &mut rng).unwrap();
        let accepted = rig.set_plant(CartPendulum { cart_mass, ..Default::default() }).is_ok();
        rig.extend(&mut record, 97, &mut rng).unwrap();
        (accepted, record)
    };
    let whole = Setup::default().record(200, &mut SplitMix64::new(3)).unwrap();
    assert_eq!(run(2.0), (true, whole.clone()));
    assert_eq!(run(-1.0), (false, whole.clone()));
    assert_eq!(run(3.0).1.states.iter().zip(&whole.states).position(|(a, b)| a != b), Some(104));
}

#[test]
fn every_bad_setting_is_named() {
    macro_rules! assert_named {
        ($($($field:ident).+),*) => {$(
            for bad in [-1.0, f64::NAN] {
                let mut setup = Setup::default();
                setup.$($field).+ = bad;
                let message = refusal(setup.rig(FuzzyController));
                let name = [$(stringify!($field)),+].into_iter().next_back().unwrap();
                assert!(message.starts_with(name) && message.ends_with(&format!("got {bad}")), "{message}");
            }
        )*};
    }
    assert_named!(
        plant.cart_mass,
        plant.rod_mass,
        plant.rod_length,
        plant.gravity,
        plant.smoothing_speed
    );
    assert_named!(
        plant.viscous_friction,
        plant.coulomb_friction,
        plant.pivot_friction,
        period,
        dither
    );
    assert_named!(
        plant.force_limit,
        plant.angle_limit,
        plant.position_limit,
        sensors.speed_smoothing
    );
    assert_named!(sensors.angle_noise, sensors.angle_resolution, sensors.position_resolution);
    let record = |setup: Setup, samples| refusal(setup.record(samples, &mut SplitMix64::new(0)));
    assert_eq!(
        record(Setup { substeps: 0, ..Default::default() }, 1),
        "substeps must be from 1 to 1000000, got 0"
    );
    assert!(record(Setup { dither_hold: 0, ..Default::default() }, 1).starts_with("dither_hold"));
    assert_eq!(
        record(Setup { start: [f64::NAN; 4], ..Default::default() }, 1),
        "start must be finite, got NaN"
    );
    let hanging = Setup { start: [3.0, 0.0, 0.0, 0.0], ..Default::default() };
    assert_eq!(record(hanging, 1), "the starting angle must be within angle_limit, got 3");
    assert_eq!(
        record(Setup::default(), 1 << 31),
        "samples must be from 0 to 50000000, got 2147483648"
    );
}

#[test]
#[cfg(feature = "serde")]
fn a_stored_setup_needs_only_what_differs() {
    let stored: Setup = serde_json::from_str(r#"{"plant": {"cart_mass": 3}}"#).unwrap();
    assert_eq!(
        stored,
        Setup {
            plant: CartPendulum { cart_mass: 3.0, ..Default::default() },
            ..Default::default()
        }
    );
    assert!(serde_json::from_str::<Setup>(r#"{"plant": {"cart_mas": 3}}"#).is_err());
}
