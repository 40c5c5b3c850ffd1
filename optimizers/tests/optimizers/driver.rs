//! Batches, threads, observers and early stopping.

use crate::{audited, bowl, small, square};
use dynid_optimizers::{
    Bounds, Budget, LANES, Method, Patience, Search, Settings, Stop, minimize, minimize_batch,
};
use std::{ops::ControlFlow, sync::Mutex};

#[test]
fn a_batch_is_cut_only_between_whole_vectors() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let settings = Settings { population: 203, budget: Budget::Rounds(3), ..Default::default() };
    let sizes = Mutex::new(Vec::new());
    let slow = |points: &[f64], values: &mut [f64]| {
        assert_eq!(points.len(), 2 * values.len());
        sizes.lock().unwrap().push(values.len());
        std::thread::sleep(std::time::Duration::from_millis(1));
        values.iter_mut().zip(points.chunks(2)).for_each(|(value, x)| *value = bowl(x));
    };
    let summary = pool.install(|| minimize_batch(&Method::De, &square(), &settings, slow)).unwrap();
    assert_eq!(summary, audited(&Method::De, &square(), &settings, bowl).0);
    let sizes = sizes.into_inner().unwrap();
    assert!(sizes.iter().all(|&size| size < 203 / 3));
    assert_eq!(sizes.iter().filter(|size| !size.is_multiple_of(LANES)).count(), 3);
}

#[test]
fn the_observer_sees_every_round_and_can_interrupt() {
    let mut seen = Vec::new();
    let observer = |search: &Search| {
        seen.push(search.evaluations());
        if search.history().len() == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let summary =
        Search::new(&Method::Pso, &square(), &small(2000)).unwrap().run(bowl, observer).unwrap();
    assert_eq!(
        (seen, summary.evaluations, summary.stop),
        (vec![20, 40, 60], 60, Stop::Interrupted)
    );
}

#[test]
fn a_run_ends_with_the_round_that_reaches_the_target() {
    let summary =
        minimize(&Method::De, &square(), &Settings { target: Some(1e-3), ..small(2000) }, bowl)
            .unwrap();
    assert_eq!(summary.stop, Stop::Target);
    assert_eq!(summary.history.iter().filter(|round| round.best <= 1e-3).count(), 1);
}

#[test]
fn patience_counts_from_the_last_real_gain() {
    let settings =
        Settings { patience: Some(Patience { rounds: 2, tolerance: 0.5 }), ..small(2000) };
    let mut search = Search::new(&Method::Random, &square(), &settings).unwrap();
    for value in [f64::NAN, f64::NAN, f64::NAN, 9.0, 9.0, 8.0, 7.75, 7.5] {
        assert!(search.ask().unwrap().is_some());
        search.tell(&[value; 20]).unwrap();
    }
    assert_eq!(search.ask(), Ok(None));
    assert_eq!(search.finish().stop, Stop::Stalled);
}

#[test]
fn a_log_scale_gives_each_decade_the_same_share() {
    let bounds = Bounds::cube(2, 1e-6, 1e6).unwrap().with_log_scale([1]).unwrap();
    let (_, points) = audited(&Method::Random, &bounds, &small(4000), bowl);
    let share_below =
        |i: usize, limit| points.chunks(2).filter(|x| x[i] < limit).count() as f64 / 4000.0;
    assert!(
        (share_below(1, 1e-3) - 0.25).abs() < 0.03 && (share_below(0, 2.5e5) - 0.25).abs() < 0.03
    );
}

#[test]
fn the_arm_studys_rounds_cost_what_it_states() {
    let settings = Settings { budget: Budget::Rounds(25), ..Default::default() };
    let cost = |method| {
        minimize(&method, &Bounds::cube(12, -6.0, 6.0).unwrap(), &settings, bowl)
            .unwrap()
            .evaluations
    };
    assert_eq!([cost(Method::AloAuthor), cost(Method::Bwo)], [1250, 9170]);
}

#[test]
#[cfg(feature = "cmaes")]
fn cmaes_centres_its_first_sample_on_the_guess() {
    let settings = Settings { population: 2000, guess: Some(vec![2.0, -3.0]), ..small(2000) };
    let (_, points) = audited(&Method::Cmaes, &square(), &settings, bowl);
    let middle = |i: usize| crate::median(points.chunks(2).map(|x| x[i]));
    assert!((middle(0) - 2.0).abs() < 0.3 && (middle(1) + 3.0).abs() < 0.3);
}
