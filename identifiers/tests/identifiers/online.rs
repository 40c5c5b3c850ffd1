//! The online NARX network and the RHONN.

use dynid_basis::Basis;
use dynid_estimators::{
    KalmanRegression, Regression, Rls, TextbookRls, UnscentedRegression, Variances,
};
use dynid_identifiers::online::{Block, DelayLine, Lags, OnlineNarx, Rhonn, RhonnStructure};

/// Irregular values within ±1, which differ from one `channel` to the next.
fn excitation(channel: usize, k: usize) -> f64 {
    ((k * k + 7 * channel * k + channel) as f64).sin()
}

fn learners(weights: usize) -> [Box<dyn Regression>; 4] {
    let variances = Variances { initial: 1e6, drift: 0.0, noise: 1e-2 };
    [
        Box::new(Rls::new(weights, 0.98).unwrap()),
        Box::new(TextbookRls::new(weights, 1.0, 1e8).unwrap()),
        Box::new(KalmanRegression::new(weights, variances).unwrap()),
        Box::new(UnscentedRegression::new(weights, variances).unwrap()),
    ]
}

#[test]
fn a_delay_line_holds_each_signal_newest_first() {
    let mut line = DelayLine::new(Lags { output: 1, input: 2 }, 2).unwrap();
    assert_eq!(
        line.names(&["a", "b"], "y").unwrap(),
        ["y[k-1]", "a[k-1]", "a[k-2]", "b[k-1]", "b[k-2]"]
    );
    line.push(&[10.0, 20.0], 0.0).unwrap();
    assert_eq!(line.values(), None);
    line.push(&[11.0, 21.0], 1.0).unwrap();
    line.push(&[12.0, 22.0], 2.0).unwrap();
    assert_eq!(line.values().unwrap(), [2.0, 12.0, 11.0, 22.0, 21.0]);
    line.clear();
    assert_eq!(line.values(), None);
}

#[test]
fn either_number_of_lags_may_be_zero() {
    for (output, input, expected) in [(0, 1, &[5.0][..]), (1, 0, &[7.0]), (0, 0, &[])] {
        let mut line = DelayLine::new(Lags { output, input }, 1).unwrap();
        line.push(&[5.0], 7.0).unwrap();
        assert_eq!(line.values().unwrap(), expected);
    }
    assert!(DelayLine::new(Lags { output: 1, input: usize::MAX }, 2).is_err());
}

#[test]
fn any_basis_goes_with_any_learner() {
    // 2u² = T₂(u) + 1, so both bases hold this plant.
    let volterra = (Basis::volterra(3, 2).unwrap(), vec![("y[k-1]", 0.5), ("u[k-2]^2", 2.0)]);
    let chebyshev =
        (Basis::chebyshev(3, 2).unwrap(), vec![("y[k-1]", 0.5), ("T2(u[k-2])", 1.0), ("1", 1.0)]);
    for (basis, truth) in [volterra, chebyshev] {
        for learner in learners(basis.terms().len()) {
            let past = DelayLine::new(Lags { output: 1, input: 2 }, 1).unwrap();
            let mut network = OnlineNarx::new(past, basis.clone(), learner).unwrap();
            let mut y = 0.0;
            for k in 1..600 {
                assert_eq!(network.update(&[excitation(0, k)], y).unwrap().is_some(), k > 2);
                y = 0.5 * y + 2.0 * excitation(0, k - 1).powi(2);
            }
            assert!((network.predict().unwrap() - y).abs() < 1e-5);
            for (name, weight) in
                network.term_names(&["u"], "y").unwrap().iter().zip(network.learner().weights())
            {
                let expected = truth.iter().find(|term| term.0 == name).map_or(0.0, |term| term.1);
                assert!((weight - expected).abs() < 1e-5, "{name} has the weight {weight}");
            }
        }
    }
}

#[test]
fn a_refused_sample_leaves_the_network_as_it_was() {
    let past = DelayLine::new(Lags { output: 1, input: 1 }, 1).unwrap();
    assert!(
        OnlineNarx::new(past.clone(), Basis::volterra(3, 1).unwrap(), Rls::new(4, 1.0).unwrap())
            .is_err()
    );
    let mut network =
        OnlineNarx::new(past, Basis::volterra(2, 1).unwrap(), Rls::new(3, 1.0).unwrap()).unwrap();
    let mut twin = network.clone();
    for k in 0..10 {
        assert!(network.update(&[f64::NAN], 1.0).is_err() && network.update(&[], 1.0).is_err());
        assert!(network.update(&[1.0], f64::INFINITY).is_err());
        let (u, y) = ([excitation(0, k)], excitation(1, k));
        assert_eq!(network.update(&u, y).unwrap(), twin.update(&u, y).unwrap());
    }
}

#[test]
fn a_huge_input_costs_one_sample_and_not_the_network() {
    let past = DelayLine::new(Lags { output: 1, input: 1 }, 1).unwrap();
    let mut network =
        OnlineNarx::new(past, Basis::volterra(2, 2).unwrap(), Rls::new(6, 1.0).unwrap()).unwrap();
    let input = |k| if k == 10 { 1e200 } else { excitation(0, k) };
    let refused: Vec<_> =
        (0..20).filter(|&k| network.update(&[input(k)], excitation(1, k)).is_err()).collect();
    assert_eq!(refused, [11]);
}

fn block(seen: usize, fixed_weights: &[&[f64]]) -> Block {
    let basis = Basis::sigmoid_products(&vec![1.0; seen], 1).unwrap();
    Block { basis, fixed_weights: fixed_weights.iter().map(|row| row.to_vec()).collect() }
}

/// A subsystem of three scalar blocks, and one with a block of one state and a block of two.
fn structure() -> RhonnStructure {
    let chain = vec![block(1, &[&[0.1]]), block(2, &[&[0.2]]), block(3, &[&[0.3]])];
    let wide = vec![block(1, &[&[1.0, 2.0]]), block(3, &[&[3.0, 0.0], &[0.0, 4.0]])];
    RhonnStructure::new(vec![chain, wide]).unwrap()
}

#[test]
fn each_neuron_learns_from_its_own_subsystem() {
    let learners =
        structure().weight_counts().map(|weights| Rls::new(weights, 0.95).unwrap()).collect();
    let mut network = Rhonn::new(structure(), learners).unwrap();
    let s = |x: f64| 1.0 / (1.0 + (-x).exp());
    for k in 0..400 {
        let x: [f64; 6] = std::array::from_fn(|state| 2.0 * excitation(state, k));
        let u: [f64; 3] = std::array::from_fn(|input| excitation(6 + input, k));
        let next = [
            s(x[0]) + 0.1 * x[1],
            s(x[0]) - s(x[1]) + 0.2 * x[2],
            2.0 * s(x[2]) + 0.3 * u[0],
            1.0 + x[4] + 2.0 * x[5],
            s(x[3]) + 3.0 * u[1],
            s(x[4]) - s(x[5]) + 4.0 * u[2],
        ];
        let predicted = network.predict(&x, &u).unwrap().to_vec();
        assert!(network.update(&x, &u, &[0.0, 0.0, 0.0, 0.0, 0.0, f64::NAN]).is_err());
        assert!(network.update(&x, &u, &[0.0, 0.0, 0.0, 0.0, 0.0, 1e200]).is_err());
        for (state, error) in network.update(&x, &u, &next).unwrap().iter().enumerate() {
            assert!((error - (next[state] - predicted[state])).abs() < 1e-9);
            assert!(k < 399 || error.abs() < 1e-6, "state {state} is off by {error}");
        }
    }
}

#[test]
fn blocks_that_do_not_fit_together_are_refused() {
    for (subsystem, words) in [
        (vec![], "at least 1"),
        (vec![block(1, &[])], "rows of fixed weights"),
        (vec![block(2, &[&[1.0]])], "must be 1, got 2"),
        (vec![block(1, &[&[1.0, 1.0]]), block(2, &[&[1.0]])], "fixed weights in a row"),
        (vec![block(1, &[&[f64::NAN]])], "NaN"),
    ] {
        let message = RhonnStructure::new(vec![subsystem]).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
