//! Laws of mechanics, over drawn parameters and states.

use crate::{assert_close, seeded};
use dynid_plants::arm::{Link, TwoLinkArm};
use dynid_plants::pendulum::CartPendulum;
use dynid_plants::{Plant, Simulator};
use proptest::array::{uniform2, uniform4};
use proptest::prelude::*;

const FREE: f64 = f64::INFINITY;

prop_compose! {
    fn frictionless_pendulum()(cart_mass in 0.5..5.0, rod_mass in 0.05..1.0, rod_length in 0.3..2.0) -> CartPendulum {
        CartPendulum {
            cart_mass, rod_mass, rod_length,
            viscous_friction: 0.0, coulomb_friction: 0.0, pivot_friction: 0.0,
            angle_limit: FREE, position_limit: FREE,
            ..Default::default()
        }
    }
}

prop_compose! {
    fn frictionless_link()(mass in 1.0..25.0, length in 0.2..1.0, mass_offset in -0.1..0.3, inertia in 0.05..2.0) -> Link {
        Link { mass, length, mass_offset, inertia, viscous_friction: 0.0, coulomb_friction: 0.0, torque_limit: FREE }
    }
}

fn frictionless_arm() -> impl Strategy<Value = TwoLinkArm> {
    uniform2(frictionless_link()).prop_map(|links| TwoLinkArm { links, ..Default::default() })
}

fn coast<const U: usize>(plant: impl Plant<4, U>, start: [f64; 4]) -> [f64; 4] {
    Simulator::new(plant, start, 1.0, 4000).unwrap().step([0.0; U]).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_frictionless_pendulum_keeps_its_energy(plant in frictionless_pendulum(), start in uniform4(-3.0..3.0)) {
        assert_close([plant.energy(&coast(plant, start))], [plant.energy(&start)], 1e-7, 0.0);
    }

    #[test]
    fn a_frictionless_arm_keeps_its_energy(arm in frictionless_arm(), start in uniform4(-3.0..3.0)) {
        assert_close([arm.energy(&coast(arm, start))], [arm.energy(&start)], 1e-6, 0.0);
    }

    #[test]
    fn friction_takes_energy_away(start in uniform4(-3.0..3.0)) {
        let arm = TwoLinkArm::default();
        let pendulum = CartPendulum { angle_limit: FREE, position_limit: FREE, ..Default::default() };
        prop_assert!(arm.energy(&coast(arm, start)) < arm.energy(&start));
        prop_assert!(pendulum.energy(&coast(pendulum, start)) < pendulum.energy(&start));
    }

    #[test]
    fn the_arms_inertia_is_symmetric_positive_definite(arm in frictionless_arm(), q in uniform2(-7.0..7.0)) {
        let [[a, b], [c, d]] = arm.inertia(q);
        prop_assert!(b == c && a > 0.0 && a * d > b * c);
    }

    #[test]
    fn the_inertias_rate_less_twice_coriolis_is_skew(
        arm in frictionless_arm(),
        q in uniform2(-7.0..7.0_f64),
        v in uniform2(-5.0..5.0_f64),
    ) {
        let [before, after] = [-1e-6, 1e-6].map(|t| arm.inertia([q[0] + t * v[0], q[1] + t * v[1]]));
        let n = |i: usize, j: usize| (after[i][j] - before[i][j]) / 2e-6 - 2.0 * arm.coriolis(q, v)[i][j];
        assert_close([n(0, 0), n(1, 1), n(0, 1) + n(1, 0)], [0.0; 3], 1e-6, 0.0);
    }
}

#[test]
fn the_integrator_is_of_fourth_order() {
    let error = |substeps| {
        let spring = |x: &[f64; 2], _: &[f64; 0]| [x[1], -x[0]];
        (Simulator::new(spring, [1.0, 0.0], 1.0, substeps).unwrap().step([]).unwrap()[0]
            - 1_f64.cos())
        .abs()
    };
    assert_close([error(20) / error(40)], [16.0], 0.5, 0.0);
}

#[test]
fn a_long_period_or_a_light_plant_gets_the_substeps_that_it_needs() {
    let start = [0.01, 0.1, 0.05, -0.05];
    let arm = |substeps| {
        Simulator::new(TwoLinkArm::default(), start, 0.1, substeps)
            .unwrap()
            .step([5.0, 1.0])
            .unwrap()
    };
    assert_close(arm(1), arm(10_000), 1e-6, 0.0);

    let light = CartPendulum { cart_mass: 0.01, rod_mass: 0.001, ..Default::default() };
    let lightened = |substeps| {
        let mut simulator = Simulator::new(CartPendulum::default(), start, 0.01, substeps).unwrap();
        simulator.set_plant(light).unwrap();
        simulator.step([0.1]).unwrap()
    };
    assert_close(lightened(5), lightened(10_000), 1e-6, 0.0);

    let too_stiff =
        Simulator::new(CartPendulum { smoothing_speed: 1e-15, ..light }, start, 0.01, 5);
    assert!(
        crate::refusal(too_stiff)
            .starts_with("the plant's shortest time constant must be at least")
    );
}
