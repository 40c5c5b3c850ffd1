//! The private kernels, against central differences and against each other.

use dynid_estimators::batch::{NormalEquations, Problem};
use pulp::{Arch, Simd};

use super::cost::Cost;
use super::network::{MAX_STATES, Network, Shape, Unit};
use super::noise::Noise;
use super::pieces::{Feed, Pieces};
use super::sensitivity::{Sweep, Tap, row_length};
use super::stability::spectral_radius;
use crate::{Record, Scaling};

fn wave(length: usize, size: f64, phase: usize) -> Vec<f64> {
    (phase..phase + length).map(|k| size * libm::sin((k * k) as f64)).collect()
}

fn network([states, inputs, outputs, units]: [usize; 4], unit: Unit) -> Network {
    let shape = Shape { states, inputs, outputs, units };
    Network {
        weights: wave(shape.weights(), 0.6 / (shape.features() as f64).sqrt(), 1),
        ..Network::zeros(shape, unit)
    }
}

/// Two runs, with a few outputs missing.
fn pieces(shape: Shape, rows: usize) -> Pieces {
    let record = |run: usize| {
        let columns = |count, phase: usize| {
            (0..count).map(|i| wave(rows + run, 1.0, phase + 100 * i + run)).collect::<Vec<_>>()
        };
        let mut outputs = columns(shape.outputs, 7000);
        outputs[0][5..8].fill(f64::NAN);
        Record::new(columns(shape.inputs, 50), outputs).unwrap()
    };
    let records = [record(0), record(1)];
    let feeds: Vec<Feed> = (0..shape.inputs).map(|input| Feed { input, delay: 0 }).collect();
    Pieces::new(&records, &Scaling::of(&records).unwrap(), &feeds, 0)
}

fn cost_at<'a>(network: &Network, pieces: &'a Pieces) -> (Cost<'a>, Vec<f64>) {
    let parameters = [network.weights.clone(), wave(2 * network.shape.states, 0.3, 9)].concat();
    let noise = vec![Noise { deviation: 0.8, correlation: 0.6 }; pieces.outputs];
    (
        Cost::new(
            pieces,
            network,
            &noise,
            vec![0.1; parameters.len()],
            vec![0.5; network.shape.units],
        ),
        parameters,
    )
}

fn normal_equations(cost: &mut Cost, parameters: &[f64]) -> NormalEquations {
    let size = parameters.len();
    let mut normal =
        NormalEquations { matrix: vec![0.0; size * size].into(), gradient: vec![0.0; size].into() };
    cost.linearise(parameters, &mut normal);
    normal
}

fn assert_gradient(network: &Network, rows: usize, tolerance: f64) {
    let pieces = pieces(network.shape, rows);
    let (mut cost, parameters) = cost_at(network, &pieces);
    let gradient = normal_equations(&mut cost, &parameters).gradient;
    let largest = gradient.iter().fold(0.0, |largest, slope| slope.abs().max(largest));
    for (index, slope) in gradient.iter().enumerate() {
        let mut at = |step: f64| {
            let mut moved = parameters.clone();
            moved[index] += step;
            cost.cost(&moved)
        };
        let expected = (at(1e-6) - at(-1e-6)) / 4e-6;
        assert!(
            (slope - expected).abs() < tolerance * largest,
            "{:?}, parameter {index}: {slope} for {expected}",
            network.shape
        );
    }
}

#[test]
fn gradients_match_central_differences() {
    for unit in [Unit::Sigmoid, Unit::Hinge, Unit::Cubic] {
        for sizes in [[1, 1, 1, 0], [2, 1, 1, 3], [5, 3, 2, 5]] {
            assert_gradient(&network(sizes, unit), 37, 1e-6);
        }
    }
    (3..=MAX_STATES)
        .for_each(|states| assert_gradient(&network([states, 1, 1, 1], Unit::Sigmoid), 20, 1e-6));
}

#[test]
fn the_gradient_is_exact_where_rows_are_shared() {
    assert_gradient(&network([2, 1, 2, 2], Unit::Hinge), 1500, 1e-6);
}

#[test]
fn the_gradient_includes_the_price_of_instability() {
    let mut unstable = network([2, 1, 1, 2], Unit::Sigmoid);
    unstable.outer_row_mut(0)[2] = 1.1;
    assert!(spectral_radius(&unstable.transition(&[0.5; 2]), 2) > 1.0);
    assert_gradient(&unstable, 12, 1e-4);
}

/// Where the network fits exactly, the cost's second derivative along v is 2 vᵀJᵀJ v.
#[test]
fn the_gram_matrix_gives_the_curvature_of_an_exact_fit() {
    for (rows, tolerance) in [(40, 1e-4), (4000, 0.2)] {
        let network = network([3, 2, 2, 2], Unit::Sigmoid);
        let mut pieces = pieces(network.shape, rows);
        let (parameters, mut outputs) = (cost_at(&network, &pieces).1, pieces.y.clone());
        super::cost::simulate_runs(
            &network,
            &pieces,
            &parameters[network.weights.len()..],
            &mut outputs,
        );
        pieces.y = outputs;
        let mut cost = cost_at(&network, &pieces).0;
        let (matrix, size) = (normal_equations(&mut cost, &parameters).matrix, parameters.len());
        let direction = wave(size, 1e-4, 33);
        let term = |at: usize| (at / size, at % size);
        let form: f64 = (0..size * size)
            .map(term)
            .map(|(i, j)| direction[i] * direction[j] * matrix[i.max(j) * size + i.min(j)])
            .sum();
        let mut at = |along: f64| {
            cost.cost(
                &parameters.iter().zip(&direction).map(|(x, v)| x + along * v).collect::<Vec<_>>(),
            )
        };
        let expected = (at(1.0) + at(-1.0)) / 2.0 - at(0.0);
        assert!((form / expected - 1.0).abs() < tolerance, "{rows} rows: {form} for {expected}");
    }
}

#[test]
fn the_scalar_fallback_gives_the_same_jacobian() {
    let (network, rows) = (&network([5, 2, 2, 5], Unit::Hinge), 50);
    let taps: Vec<Tap> =
        (0..2 * rows).map(|bucket| Tap { gain: 1.0, carry: 0.3, bucket }).collect();
    let (state, inputs, residuals) =
        (&wave(5, 0.3, 2), &wave(2 * rows, 1.0, 5), &wave(2 * rows, 1.0, 400));
    let [vector, scalar] = [true, false].map(|vector| {
        let (mut jacobian, mut gradient) =
            (vec![0.0; taps.len() * row_length(network)], vec![0.0; row_length(network)]);
        let sweep = Sweep {
            network,
            state,
            inputs,
            taps: &taps,
            residuals,
            jacobian: &mut jacobian,
            gradient: &mut gradient,
        };
        if vector {
            Arch::new().dispatch(sweep)
        } else {
            pulp::Scalar::new().vectorize(sweep)
        }
        [jacobian, gradient].concat()
    });
    assert!(vector.iter().any(|value| value.abs() > 0.1));
    assert!(vector.iter().zip(&scalar).all(|(a, b)| (a - b).abs() < 1e-12));
}

#[test]
fn the_spectral_radius_of_a_rotation_a_chain_and_a_delay() {
    assert!((spectral_radius(&[0.3, -0.4, 0.4, 0.3], 2) - 0.5).abs() < 1e-9);
    assert!((spectral_radius(&[1.0, 5.0, 0.0, 1.0], 2) - 1.0).abs() < 1e-8);
    assert_eq!(spectral_radius(&[0.0, 1.0, 0.0, 0.0], 2), 0.0);
}
