//! The default RLS on data that are idle, quiet, collinear or spoilt.

use dynid_estimators::{Error, Regression, Rls};

use crate::support::{Normal, assert_close, dot, gap};

const BEFORE: [f64; 4] = [1.0, -2.0, 0.5, 3.0];
const AFTER: [f64; 4] = [2.0, -1.0, -0.5, 1.0];

/// A plant of four weights, and a learner that sees its regressors in other units.
struct Trial {
    rls: Rls,
    normal: Normal,
    weights: [f64; 4],
    noise: f64,
    units: [f64; 4],
}

impl Trial {
    fn new(seed: u64) -> Self {
        Self {
            rls: Rls::new(4, 0.99).unwrap(),
            normal: Normal::new(seed),
            weights: BEFORE,
            noise: 0.01,
            units: [1.0; 4],
        }
    }

    fn show(&mut self, x: [f64; 4], y: f64) -> f64 {
        self.rls.update(&std::array::from_fn::<_, 4, _>(|j| x[j] * self.units[j]), y).unwrap()
    }

    /// Returns the RMS of the errors.
    fn run(&mut self, samples: usize, mut regressors: impl FnMut([f64; 4]) -> [f64; 4]) -> f64 {
        let mut sum = 0.0;
        for _ in 0..samples {
            let x = regressors(self.normal.array());
            let y = dot(&x, &self.weights) + self.noise * self.normal.one();
            sum += self.show(x, y).powi(2);
        }
        (sum / samples as f64).sqrt()
    }

    fn excite(&mut self, samples: usize, amplitude: f64) {
        self.run(samples, |x| x.map(|x| amplitude * x));
    }

    #[track_caller]
    fn assert_within(&self, bound: f64) {
        let error = gap(
            &std::array::from_fn::<_, 4, _>(|j| self.rls.weights()[j] * self.units[j]),
            &self.weights,
        );
        assert!(error < bound, "the weights are off by {error}");
    }

    #[track_caller]
    fn assert_follows_a_change(&mut self, amplitude: f64) {
        self.weights = if self.weights == BEFORE { AFTER } else { BEFORE };
        self.excite(1000, amplitude);
        self.assert_within(0.01);
    }
}

fn trials(count: u64) -> impl Iterator<Item = Trial> {
    (0..count).map(Trial::new)
}

#[test]
fn the_cap_has_its_check_values() {
    let mut rls = Rls::new(1, 0.5).unwrap().with_initial_variance(1.0).unwrap();
    let mut step = |x| rls.update(&[x], 0.0).map(|_| rls.covariance()[0]).unwrap();
    let p: Vec<f64> = (0..=1000).map(|k| step(if k == 0 { 1.0 } else { 0.0 })).collect();
    assert_close(
        &[p[0], p[9], p[10], p[1000]],
        &[2.0 / 3.0, 1024.0 / 3.0, 2000.0 / 3.0, 10010.0],
        1e-12,
    );
}

#[test]
fn without_it_the_covariance_overflows_and_samples_are_refused() {
    let mut rls = Rls::new(1, 0.5).unwrap().without_guard();
    rls.update(&[1.0], 2.0).unwrap();
    assert_eq!((0..2000).find_map(|_| rls.update(&[0.0], 0.0).err()), Some(Error::Overflow));
    assert_close(rls.weights(), &[2.0], 1e-3);
}

#[test]
fn holds_the_weights_through_a_million_idle_samples_and_then_follows_a_change() {
    let cases = [
        (0.0, 0.0, 1.0, 0.01),
        (1.0, 0.0, 1.0, 0.01),
        (0.0, 1e-6, 1.0, 0.3),
        (1.0, 1e-6, 1.0, 0.01),
        (1.0, 1e-6, 1e4, 0.01),
    ];
    for (mut trial, (level, jitter, unit, bound)) in trials(5).zip(cases) {
        trial.units = [unit; 4];
        trial.excite(3000, 1.0);
        trial.run(1_000_000, |x| x.map(|x| level + jitter * x));
        trial.assert_within(bound);
        trial.weights = AFTER;
        trial.excite(500, 1.0);
        trial.assert_within(if level == 0.0 { 0.01 } else { 0.05 });
    }
}

#[test]
fn stays_accurate_over_ten_million_samples() {
    let mut trial = Trial::new(1);
    let mut noise = trial.normal.vec(10_007).into_iter().cycle();
    for level in [0.0, 1.0, -3.0, 0.0] {
        trial.assert_follows_a_change(1.0);
        let y = dot(&[level; 4], &trial.weights);
        noise
            .by_ref()
            .take(2_500_000)
            .for_each(|noise| _ = trial.show([level; 4], y + 0.01 * noise));
        trial.assert_within(0.02);
    }
    trial.assert_follows_a_change(1.0);
}

#[test]
fn frozen_readings_do_not_lift_the_cap() {
    for forgetting in [0.8, 0.95, 0.99, 0.999] {
        // Quantised sensors at a set point, which the model hits or misses.
        for (mut trial, miss) in trials(3).zip([0.0, 0.02, 1.0]) {
            (trial.rls, trial.noise) = (Rls::new(4, forgetting).unwrap(), 0.0);
            trial.excite(3000, 1.0);
            let x = trial.normal.array();
            (0..30_000).for_each(|_| _ = trial.show(x, dot(&x, &BEFORE) + miss));
            assert!(trial.rls.covariance().iter().all(|p| p.abs() < 3e4), "{forgetting} {miss}");
        }
    }
}

#[test]
fn drift_on_every_sensor_does_not_lift_the_cap() {
    for mut trial in trials(3) {
        trial.excite(3000, 1.0);
        let mut drift = [0.0; 5];
        for _ in 0..100_000 {
            drift = drift.map(|value| 0.999 * value + 0.045 * trial.normal.one());
            trial.show([drift[0], drift[1], drift[2], drift[3]].map(|x| 1e-6 * x), 0.01 * drift[4]);
        }
        trial.assert_within(0.1);
    }
}

#[test]
fn follows_a_change_in_any_units() {
    for (mut trial, units) in trials(2).zip([[1e-8, 1e-3, 1.0, 1e6], [1e6; 4]]) {
        trial.units = units;
        trial.excite(5000, 1.0);
        trial.assert_follows_a_change(1.0);
    }
}

#[test]
fn follows_a_change_after_a_lasting_fall_or_rise() {
    for amplitude in [1e3, 0.03, 0.01, 1e-3, 1e-6, 1e-9] {
        for mut trial in trials(5) {
            trial.excite(3000, 1.0);
            trial.noise *= amplitude;
            trial.excite(3000, amplitude);
            trial.assert_follows_a_change(amplitude);
            trial.assert_follows_a_change(amplitude);
        }
    }
}

#[test]
fn follows_a_change_that_comes_with_the_fall_or_after_two() {
    for mut trial in trials(5) {
        trial.excite(3000, 1.0);
        (trial.weights, trial.noise) = (AFTER, 1e-5);
        trial.excite(3000, 1e-3);
        trial.assert_within(0.01);
        for amplitude in [1e-6, 1e-9] {
            trial.noise = 0.01 * amplitude;
            trial.excite(3000, amplitude);
        }
        trial.assert_follows_a_change(1e-9);
    }
}

#[test]
fn follows_a_quiet_plant_under_its_usual_noise() {
    for mut trial in trials(5) {
        trial.noise = 1e-4;
        trial.excite(3000, 1.0);
        trial.excite(3000, 1e-3);
        trial.weights = AFTER;
        trial.excite(1000, 1e-3);
        trial.assert_within(0.05);
    }
}

#[test]
fn follows_a_sensor_whose_gain_collapses() {
    for mut trial in trials(5) {
        trial.excite(3000, 1.0);
        trial.units[1] = 1e-4;
        trial.excite(3000, 1.0);
        trial.assert_within(0.01);
    }
}

#[test]
fn lets_go_of_a_quiet_regressor_but_not_of_an_idle_one() {
    for mut trial in trials(5) {
        trial.noise = 1e-5;
        trial.excite(3000, 1.0);
        trial.weights[0] = 2.0;
        trial.run(20_000, |[a, b, c, d]| [1e-3 * a, b, 1e-9 * c, d]);
        trial.weights[0] = -1.0;
        trial.run(1000, |[a, b, c, d]| [1e-3 * a, b, 1e-9 * c, d]);
        trial.assert_within(0.01);
    }
}

#[test]
fn follows_many_quiet_weights() {
    for (size, forgetting, samples) in [(16, 0.99, 1500), (40, 0.998, 5000)] {
        let (mut normal, mut rls) = (Normal::new(1), Rls::new(size, forgetting).unwrap());
        let (before, after) = (normal.vec(size), normal.vec(size));
        for (amplitude, weights, samples) in
            [(1.0, &before, samples), (1e-3, &before, 2 * samples), (1e-3, &after, samples)]
        {
            for _ in 0..samples {
                let x: Vec<f64> = normal.vec(size).iter().map(|x| amplitude * x).collect();
                rls.update(&x, dot(&x, weights) + 0.01 * amplitude * normal.one()).unwrap();
            }
        }
        assert!(
            gap(rls.weights(), &after) < 0.01,
            "{size} weights are off by {}",
            gap(rls.weights(), &after)
        );
    }
}

#[test]
fn forgets_a_huge_outlier_wherever_it_comes() {
    for (before, size) in [(1000, 1e6), (0, 1e6), (0, 1e9), (1000, 1e12)] {
        for mut trial in trials(4) {
            trial.units = [1e-4; 4];
            trial.excite(before, 1.0);
            trial.show([0.3, -1.0, size, 0.8], 2.0);
            trial.excite(6000, 1.0);
            trial.assert_follows_a_change(1.0);
        }
    }
}

#[test]
fn forgets_a_huge_outlier_among_nearly_collinear_regressors() {
    let alike = |[a, b, c, d]: [f64; 4]| [a, a + 0.003 * b, a + 0.003 * c, a + 0.003 * d];
    for column in 0..4 {
        for mut trial in trials(3) {
            trial.noise = 1e-4;
            trial.run(1000, alike);
            trial.show(std::array::from_fn(|j| if j == column { 1e6 } else { 1.0 }), 2.5);
            trial.run(5000, alike);
            trial.weights = AFTER;
            trial.run(1000, alike);
            trial.assert_within(0.02);
        }
    }
}

#[test]
fn collinear_regressors_keep_small_weights() {
    let collinear = |[a, b, c, _]: [f64; 4]| [a, b, c, 0.3 * a + 0.7 * b];
    for mut trial in trials(3) {
        trial.run(1000, collinear);
        assert!(trial.run(99_000, collinear) < 0.011);
        assert!(gap(trial.rls.weights(), &[0.0; 4]) < 10.0);
    }
}

#[test]
fn recovers_from_an_idle_start() {
    for (mut trial, jitter) in trials(3).zip([1e-16, 1e-9, 1e-6]) {
        trial.excite(20_000, jitter);
        trial.excite(500, 1.0);
        trial.assert_within(0.01);
    }
}
