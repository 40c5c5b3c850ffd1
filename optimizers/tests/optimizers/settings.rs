//! Names, and the messages for bad settings.

use crate::{small, square};
use dynid_optimizers::methods::{BlackWidow, DifferentialEvolution, Firefly, ParticleSwarm};
use dynid_optimizers::{Bounds, Budget, Factory, Method, Patience, Search, Settings};

#[test]
fn methods_parse_from_their_names() {
    for &method in Method::ALL {
        assert_eq!(method.to_string().parse(), Ok(method));
        assert_eq!(method.name().to_uppercase().parse(), Ok(method));
    }
    let message = "ant".parse::<Method>().unwrap_err().to_string();
    assert!(
        message.starts_with("the optimizer must be one of alo, alo-author, ")
            && message.ends_with("got \"ant\"")
    );
}

#[test]
fn bad_bounds_are_named() {
    for (bounds, message) in [
        (Bounds::new(&[], &[]), "the number of coordinates must be at least 1, got 0"),
        (Bounds::new(&[0.0], &[1.0, 2.0]), "the list of upper bounds must have length 1, got 2"),
        (
            Bounds::new(&[0.0, 2.0], &[1.0, 1.0]),
            "the bounds of coordinate 1 must be in rising order, got [2, 1]",
        ),
        (Bounds::cube(1, f64::NAN, 1.0), "the bounds of coordinate 0 must be finite, got [NaN, 1]"),
        (
            Bounds::cube(1, 0.0, f64::INFINITY),
            "the bounds of coordinate 0 must be finite, got [0, inf]",
        ),
        (
            Bounds::cube(1 << 31, 0.0, 1.0),
            "the number of coordinates must be at most 1000000, got 2147483648",
        ),
        (
            square().with_log_scale([1]),
            "the bounds of coordinate 1 must be positive on a log scale, got [-5, 5]",
        ),
        (
            square().with_log_scale([2]),
            "the index of a log-scaled coordinate must be at most 1, got 2",
        ),
    ] {
        assert_eq!(bounds.unwrap_err().to_string(), message);
    }
}

#[test]
fn bad_settings_are_named() {
    let patience =
        |rounds, tolerance| Settings { patience: Some(Patience { rounds, tolerance }), ..small(9) };
    let guess = |guess: &[f64]| Settings { guess: Some(guess.to_vec()), ..small(9) };
    for (settings, message) in [
        (small(0), "the number of evaluations must be at least 1, got 0"),
        (
            Settings { budget: Budget::Rounds(0), ..small(9) },
            "the number of rounds must be at least 1, got 0",
        ),
        (
            Settings { population: 1 << 31, ..small(9) },
            "the population must be at most 1000000, got 2147483648",
        ),
        (Settings { target: Some(f64::NAN), ..small(9) }, "the target must be finite, got NaN"),
        (patience(0, 0.0), "the patience in rounds must be at least 1, got 0"),
        (patience(1, -1.0), "the tolerance must be finite and not negative, got -1"),
        (guess(&[0.0]), "the guess must have length 2, got 1"),
        (guess(&[0.0, 6.0]), "coordinate 1 of the guess must be in [-5, 5], got 6"),
        (guess(&[f64::NAN, 0.0]), "coordinate 0 of the guess must be in [-5, 5], got NaN"),
    ] {
        assert_eq!(
            Search::new(&Method::De, &square(), &settings).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn bad_constants_are_named() {
    let refusal =
        |method: &dyn Factory| Search::new(method, &square(), &small(9)).unwrap_err().to_string();
    let widow = BlackWidow { survival_rate: 1.5, ..Default::default() };
    assert_eq!(refusal(&widow), "survival_rate must be in [0, 1], got 1.5");
    let evolution = DifferentialEvolution { weight: 0.0, ..Default::default() };
    assert_eq!(refusal(&evolution), "weight must be in (0, 2], got 0");
    assert_eq!(
        refusal(&ParticleSwarm { social: f64::NAN, ..Default::default() }),
        "social must be in [0, 4], got NaN"
    );
    assert_eq!(
        refusal(&Firefly { attraction: -1.0, ..Default::default() }),
        "attraction must be in [0, 1], got -1"
    );
}

#[test]
fn a_batch_too_large_for_memory_is_refused_at_once() {
    let error =
        Search::new(&Method::Bwo, &Bounds::cube(10_000, 0.0, 1.0).unwrap(), &Settings::default())
            .unwrap_err();
    assert_eq!(
        error.to_string(),
        "a batch's points times their coordinates must be at most 50000000, got 3000200000"
    );
}

#[test]
fn an_endless_budget_runs_until_the_target() {
    for method in Method::ALL {
        let settings = Settings { target: Some(0.5), ..small(usize::MAX) };
        assert!(crate::audited(method, &square(), &settings, crate::bowl).0.best_value() <= 0.5);
    }
}

#[test]
#[cfg(feature = "serde")]
fn settings_and_methods_are_stored_under_their_documented_names() {
    for &method in Method::ALL {
        assert_eq!(serde_json::to_value(method).unwrap(), method.name());
        assert_eq!(serde_json::from_value::<Method>(method.name().into()).unwrap(), method);
    }
    let stored: Settings = serde_json::from_str(r#"{"budget": {"rounds": 25}}"#).unwrap();
    assert_eq!(stored, Settings { budget: Budget::Rounds(25), ..Default::default() });
    assert!(serde_json::from_str::<Settings>(r#"{"populaton": 9}"#).is_err());
}
