//! The defining property of each excitation signal.

use crate::{assert_close, refusal, seeded};
use dynid_plants::SplitMix64;
use dynid_plants::signals::{Chirp, Multisine, Prbs, RandomSteps};
use proptest::prelude::*;
use std::f64::consts::TAU;

fn first(count: usize, signal: Result<impl Iterator<Item = f64>, dynid_plants::Error>) -> Vec<f64> {
    signal.unwrap().take(count).collect()
}

fn magnitude(samples: &[f64], line: usize) -> f64 {
    let angle = |k: usize| TAU * (line * k) as f64 / samples.len() as f64;
    let part = |wave: fn(f64) -> f64| {
        samples.iter().enumerate().map(|(k, u)| u * wave(angle(k))).sum::<f64>()
    };
    part(f64::cos).hypot(part(f64::sin))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_prbs_is_white_over_one_period(order in 2..10_usize, hold in 1..4_usize) {
        let period = (1 << order) - 1;
        let samples = first(2 * period * hold, Prbs::new(2.0, order, hold));
        prop_assert!(samples.chunks(hold).all(|bit| bit == vec![2.0; hold] || bit == vec![-2.0; hold]));
        for lag in 1..period {
            let correlation: f64 = (0..period).map(|k| samples[k * hold] * samples[(k + lag) * hold]).sum();
            prop_assert_eq!(correlation, -4.0);
        }
    }

    #[test]
    fn random_steps_cover_their_levels_and_holds(shortest in 1..5_usize, spread in 0..5_usize, seed: u64) {
        let samples = first(5000, RandomSteps::new(3.0, shortest..=shortest + spread, SplitMix64::new(seed)));
        let holds: std::collections::BTreeSet<_> = samples.chunk_by(|a, b| a == b).rev().skip(1).map(<[_]>::len).collect();
        prop_assert!(holds.into_iter().eq(shortest..=shortest + spread));
        let extremes = [f64::min, f64::max].map(|extreme| samples.iter().copied().fold(0.0, extreme));
        assert_close(extremes, [-2.9, 2.9], 0.1, 0.0);
    }

    #[test]
    fn a_multisine_has_equal_power_on_its_lines_and_none_elsewhere(
        lines in proptest::collection::btree_set(1..32_usize, 1..12),
        seed: u64,
    ) {
        let random = Multisine::random_phase(2.0, 64, lines.clone(), &mut SplitMix64::new(seed));
        for samples in [first(128, random), first(128, Multisine::schroeder(2.0, 64, lines.clone()))] {
            prop_assert_eq!(&samples[..64], &samples[64..]);
            prop_assert_eq!(samples.iter().fold(0.0, |peak, u| u.abs().max(peak)), 2.0);
            let level = magnitude(&samples[..64], *lines.first().unwrap());
            for line in 0..=32 {
                assert_close([magnitude(&samples[..64], line)], [level * f64::from(lines.contains(&line))], 1e-10, 0.0);
            }
        }
    }
}

#[test]
fn schroeders_phases_keep_the_crest_factor_low() {
    let samples = first(4096, Multisine::schroeder(1.0, 4096, 1..=200));
    let rms = (samples.iter().map(|u| u * u).sum::<f64>() / 4096.0).sqrt();
    assert!(1.0 / rms < 1.75, "{}", 1.0 / rms);
}

#[test]
fn a_chirps_phase_is_the_integral_of_its_frequency_across_sweeps() {
    let check = |chirp, frequency: fn(f64) -> f64| {
        let mut cycles: f64 = 0.0;
        for (k, sample) in first(500, chirp).into_iter().enumerate() {
            assert_close([sample], [3.0 * (TAU * cycles).sin()], 1e-5, 0.0);
            let share = |part: usize| ((k % 200) as f64 + (part as f64 + 0.5) / 100.0) / 200.0;
            cycles += (0..100).map(|part| frequency(share(part)) * 1e-4).sum::<f64>();
        }
    };
    check(Chirp::linear(3.0, [0.0, 10.3], 2.0, 0.01), |share| 10.3 * share);
    check(Chirp::logarithmic(3.0, [20.0, 0.5], 2.0, 0.01), |share| 20.0 * 0.025_f64.powf(share));
    check(Chirp::logarithmic(3.0, [1.3, 1.3], 2.0, 0.01), |_| 1.3);
}

#[test]
fn seeded_signals_keep_their_values() {
    assert_eq!(first(7, Prbs::new(1.0, 3, 1)), [-1.0, -1.0, 1.0, -1.0, 1.0, 1.0, 1.0]);
    assert_close(
        [first(1, RandomSteps::new(1.0, 1..=9, SplitMix64::new(1)))[0]],
        [0.1331231504],
        1e-9,
        0.0,
    );
}

#[test]
fn bad_settings_are_named() {
    let (shortest, longest) = (5, 2);
    let steps = RandomSteps::new(1.0, shortest..=longest, SplitMix64::new(0));
    assert_eq!(refusal(steps), "the longest hold must be from 5 to 50000000, got 2");
    assert_eq!(refusal(Prbs::new(1.0, 33, 1)), "order must be from 2 to 32, got 33");
    assert_eq!(
        refusal(Prbs::new(f64::NAN, 5, 1)),
        "amplitude must be finite and not negative, got NaN"
    );
    assert_eq!(
        refusal(Multisine::schroeder(1.0, 64, 1..)),
        "a harmonic must be from 1 to 31, got 32"
    );
    assert_eq!(
        refusal(Multisine::schroeder(1.0, 64, [3, 3])),
        "harmonics must differ, got 3 twice"
    );
    assert_eq!(
        refusal(Multisine::schroeder(1.0, 64, [])),
        "the number of harmonics must be from 1 to 31, got 0"
    );
    let aliased = Chirp::linear(1.0, [1.0, 60.0], 1.0, 0.01);
    assert_eq!(refusal(aliased), "a frequency must be from 0 to half the sampling rate, got 60");
    let from_zero = Chirp::logarithmic(1.0, [0.0, 1.0], 1.0, 0.01);
    assert_eq!(refusal(from_zero), "a frequency must be positive and finite, got 0");
}
