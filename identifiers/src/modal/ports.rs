//! More ports and units for a system, which have no effect yet.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::candidate::Candidate;
use super::system::{Layer, Shape, System};

/// A larger system that simulates as the old one does. New ports read at random, and drive nothing yet.
pub(super) fn with_units(
    candidate: &Candidate,
    ports: usize,
    units: usize,
    random: &mut impl Rng,
) -> System {
    let shape = Shape { ports, units, ..candidate.system.shape };
    let (old, mut system) = (&candidate.system, System::zeros(shape));
    let mut normal = |deviation: f64| deviation * random.sample::<f64, _>(StandardNormal);
    for layer in Layer::ALL {
        for (row, weights) in old.rows(layer).enumerate() {
            let own = system.row_mut(layer, row);
            own[..weights.len()].copy_from_slice(weights);
            if layer == Layer::Unit {
                own.swap(weights.len() - 1, shape.ports);
            }
        }
    }
    let linear = shape.span(Layer::Read).len();
    for port in old.shape.ports..shape.ports {
        // A plant's nonlinearity often sits at an actuator or near a sensor, so the first ports start from those.
        let (feed, output) = (port / 2, port / 2);
        let mut row: Vec<f64> =
            (0..linear).map(|_| normal((linear as f64).sqrt().recip())).collect();
        if port % 2 == 0 && output < shape.outputs {
            row.iter_mut()
                .zip(old.row(Layer::Output, output))
                .for_each(|(own, seen)| *own = 0.2 * *own + seen);
        } else if port % 2 == 1 && candidate.direct.get(feed) == Some(&true) {
            row.iter_mut().for_each(|own| *own *= 0.2);
            row[shape.states + 1 + feed] = 1.0;
        }
        system.row_mut(Layer::Read, port).copy_from_slice(&row);
        system
            .row_mut(Layer::Drive, port)
            .fill_with(|| normal((shape.units as f64).sqrt().recip()));
    }
    for unit in old.shape.units..shape.units {
        system.row_mut(Layer::Unit, unit).fill_with(|| normal((shape.ports as f64).sqrt().recip()));
    }
    system
}
