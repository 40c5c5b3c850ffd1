use bayes_estimate::estimators::unscented::UnscentedState;
use bayes_estimate::models::{
    ExtendedLinearObserver, ExtendedLinearPredictor, FunctionalObserver, FunctionalPredictor,
    KalmanState,
};
use bayes_estimate::noise::CorrelatedNoise;
use nalgebra::{Const, SMatrix, SVector};

use super::refused;
use crate::problems::*;
use crate::protocol::{Outcome, time_rows};

type Linearised<const ROWS: usize, const N: usize> = (SVector<f64, ROWS>, SMatrix<f64, ROWS, N>);

fn start<const N: usize>() -> KalmanState<f64, Const<N>> {
    KalmanState { x: SVector::zeros(), X: SMatrix::identity() }
}

fn noise<const N: usize>(variance: f64) -> CorrelatedNoise<f64, Const<N>> {
    CorrelatedNoise { Q: SMatrix::identity() * variance }
}

fn run<const N: usize, const M: usize>(
    input: &Tracking,
    f: impl Fn(&SVector<f64, N>) -> Linearised<N, N>,
    h: impl Fn(&SVector<f64, N>) -> Linearised<M, N>,
) -> Outcome {
    let (mut filter, q, r) = (start(), noise(PROCESS_NOISE), noise(MEASUREMENT_NOISE));
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        let (next, jacobian) = f(&filter.x);
        filter.predict(&next, &jacobian, &q).map_err(refused)?;
        let (predicted, jacobian) = h(&filter.x);
        filter.observe_innovation(&(SVector::from(z) - predicted), &jacobian, &r).map_err(refused)
    })?;
    Ok((seconds, filter.x.as_slice().to_vec()))
}

pub fn linear<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let f = SMatrix::<f64, N, N>::from_row_slice(input.transition);
    let h = SMatrix::<f64, M, N>::from_row_slice(input.measurement);
    run(input, |x| (f * x, f), |x| (h * x, h))
}

pub fn extended<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let f = |x: &SVector<f64, N>| {
        let mut jacobian = SMatrix::zeros();
        transition_jacobian(&x.data.0[0], |i, j, value| jacobian[(i, j)] = value);
        (transition(&x.data.0[0]).into(), jacobian)
    };
    run::<N, M>(input, f, |x| {
        let mut jacobian = SMatrix::zeros();
        measurement_jacobian(&x.data.0[0], |i, j, value| jacobian[(i, j)] = value);
        (measure::<N, M>(&x.data.0[0]).into(), jacobian)
    })
}

pub fn unscented<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let mut filter = UnscentedState::from_kalman_state(start::<N>(), 1.0, 2.0).map_err(refused)?;
    let (q, r) = (noise(PROCESS_NOISE), noise::<M>(MEASUREMENT_NOISE));
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        filter.predict(|x| transition(&x.data.0[0]).into(), &q).map_err(refused)?;
        filter.observe(&z.into(), |x| measure::<N, M>(&x.data.0[0]).into(), &r).map_err(refused)
    })?;
    Ok((seconds, filter.kalman.x.as_slice().to_vec()))
}
