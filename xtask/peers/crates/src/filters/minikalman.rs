use minikalman::prelude::*;
use minikalman::regular::builder::KalmanFilterBuilder;

use crate::problems::{MEASUREMENT_NOISE, PROCESS_NOISE, Tracking};
use crate::protocol::{Outcome, time_rows};

fn set_diagonal(matrix: &mut [f64], value: f64) {
    let size = matrix.len().isqrt();
    matrix.iter_mut().step_by(size + 1).for_each(|entry| *entry = value);
}

pub fn linear<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let builder = KalmanFilterBuilder::<N, f64>::default();
    let (mut filter, mut sensor) = (builder.build(), builder.observations().build::<M>());
    filter.state_transition_mut().as_mut_slice().copy_from_slice(input.transition);
    sensor.observation_matrix_mut().as_mut_slice().copy_from_slice(input.measurement);
    set_diagonal(filter.estimate_covariance_mut().as_mut_slice(), 1.0);
    set_diagonal(filter.direct_process_noise_mut().as_mut_slice(), PROCESS_NOISE);
    set_diagonal(sensor.measurement_noise_covariance_mut().as_mut_slice(), MEASUREMENT_NOISE);
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |z| {
        filter.predict();
        sensor.measurement_vector_mut().as_mut_slice().copy_from_slice(z);
        filter.correct(&mut sensor);
        Ok(())
    })?;
    Ok((seconds, filter.state_vector().as_slice().to_vec()))
}
