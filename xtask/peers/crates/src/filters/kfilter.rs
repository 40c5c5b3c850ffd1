use kfilter::measurement::{LinearisableMeasurement, Measurement};
use kfilter::system::{LinearisableSystem, NoInputSystem, System};
use kfilter::{
    Kalman, Kalman1M, KalmanFilter, KalmanPredict, KalmanUpdate, UKFParameters, UnscentedKalman,
};
use nalgebra34::{SMatrix, SVector};

use super::refused;
use crate::problems::*;
use crate::protocol::{Outcome, time_rows};

/// The nonlinear system, which holds the state, or its sensor, which holds the measurement.
struct Map<const ROWS: usize, const N: usize> {
    value: SVector<f64, ROWS>,
    noise: SMatrix<f64, ROWS, ROWS>,
    jacobian: SMatrix<f64, ROWS, N>,
    transposed: SMatrix<f64, N, ROWS>,
}

impl<const ROWS: usize, const N: usize> Map<ROWS, N> {
    fn new(noise: f64) -> Self {
        let (jacobian, transposed) = (SMatrix::zeros(), SMatrix::zeros());
        Self { value: SVector::zeros(), noise: SMatrix::identity() * noise, jacobian, transposed }
    }

    fn set(&mut self, i: usize, j: usize, value: f64) {
        (self.jacobian[(i, j)], self.transposed[(j, i)]) = (value, value);
    }
}

impl<const N: usize> System<f64, N, 0> for Map<N, N> {
    fn covariance(&self) -> &SMatrix<f64, N, N> {
        &self.noise
    }

    fn state(&self) -> &SVector<f64, N> {
        &self.value
    }

    fn state_mut(&mut self) -> &mut SVector<f64, N> {
        &mut self.value
    }
}

impl<const N: usize> NoInputSystem<f64, N> for Map<N, N> {
    fn predict(&self, x: &SVector<f64, N>) -> SVector<f64, N> {
        transition(&x.data.0[0]).into()
    }
}

impl<const N: usize> LinearisableSystem<f64, N, 0> for Map<N, N> {
    fn transition(&self) -> &SMatrix<f64, N, N> {
        &self.jacobian
    }

    fn transition_transpose(&self) -> &SMatrix<f64, N, N> {
        &self.transposed
    }
}

impl<const N: usize, const M: usize> Measurement<f64, N, M> for Map<M, N> {
    fn covariance(&self) -> &SMatrix<f64, M, M> {
        &self.noise
    }

    fn measurement(&self) -> &SVector<f64, M> {
        &self.value
    }

    fn set_measurement(&mut self, z: SVector<f64, M>) {
        self.value = z;
    }

    fn predict(&self, x: &SVector<f64, N>) -> SVector<f64, M> {
        measure(&x.data.0[0]).into()
    }
}

impl<const N: usize, const M: usize> LinearisableMeasurement<f64, N, M> for Map<M, N> {
    fn observation(&self) -> &SMatrix<f64, M, N> {
        &self.jacobian
    }

    fn observation_transpose(&self) -> &SMatrix<f64, N, M> {
        &self.transposed
    }
}

pub fn linear<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let mut filter = Kalman1M::new(
        SMatrix::<f64, N, N>::from_row_slice(input.transition),
        SMatrix::identity() * PROCESS_NOISE,
        SMatrix::<f64, M, N>::from_row_slice(input.measurement),
        SMatrix::identity() * MEASUREMENT_NOISE,
        SVector::zeros(),
    );
    filter.covariance_mut().fill_with_identity();
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        filter.predict().map_err(refused)?;
        filter.update(z.into()).map(drop).map_err(refused)
    })?;
    Ok((seconds, filter.state().as_slice().to_vec()))
}

pub fn extended<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let mut filter = Kalman::new_custom(Map::<N, N>::new(PROCESS_NOISE), SMatrix::identity());
    let mut sensor = Map::<M, N>::new(MEASUREMENT_NOISE);
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        let x = filter.state().data.0[0];
        transition_jacobian(&x, |i, j, value| filter.system.set(i, j, value));
        filter.predict().map_err(refused)?;
        measurement_jacobian(&filter.state().data.0[0], |i, j, value| sensor.set(i, j, value));
        sensor.value = z.into();
        filter.update(&sensor).map(drop).map_err(refused)
    })?;
    Ok((seconds, filter.state().as_slice().to_vec()))
}

pub fn unscented<const N: usize, const M: usize, const POINTS: usize>(input: &Tracking) -> Outcome {
    let mut filter = UnscentedKalman::<f64, N, 0, POINTS, _>::new_custom_with_params(
        Map::<N, N>::new(PROCESS_NOISE),
        SMatrix::identity(),
        UKFParameters::new(1.0, 2.0, 0.0).map_err(refused)?,
    );
    let mut sensor = Map::<M, N>::new(MEASUREMENT_NOISE);
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        filter.predict().map_err(refused)?;
        sensor.value = z.into();
        filter.update(&sensor).map(drop).map_err(refused)
    })?;
    Ok((seconds, filter.state().as_slice().to_vec()))
}
