use numeris::estimate::{Ekf, Ukf};
use numeris::{Matrix, Vector};

use super::refused;
use crate::problems::*;
use crate::protocol::{Outcome, time_rows};

fn array<const N: usize>(x: &Vector<f64, N>) -> &[f64; N] {
    &x.as_slice().as_chunks().0[0]
}

fn f<const N: usize>(x: &Vector<f64, N>) -> Vector<f64, N> {
    Vector::from_array(transition(array(x)))
}

fn h<const N: usize, const M: usize>(x: &Vector<f64, N>) -> Vector<f64, M> {
    Vector::from_array(measure(array(x)))
}

fn run<const N: usize, const M: usize>(
    input: &Tracking,
    f: impl Fn(&Vector<f64, N>) -> Vector<f64, N>,
    f_jacobian: impl Fn(&Vector<f64, N>) -> Matrix<f64, N, N>,
    h: impl Fn(&Vector<f64, N>) -> Vector<f64, M>,
    h_jacobian: impl Fn(&Vector<f64, N>) -> Matrix<f64, M, N>,
) -> Outcome {
    let mut filter = Ekf::new(Vector::zeros(), Matrix::eye());
    let (q, r) = (Matrix::eye() * PROCESS_NOISE, Matrix::eye() * MEASUREMENT_NOISE);
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        filter.predict(&f, &f_jacobian, Some(&q));
        filter.update(&Vector::from_array(z), &h, &h_jacobian, &r).map(drop).map_err(refused)
    })?;
    Ok((seconds, filter.x.as_slice().to_vec()))
}

pub fn linear<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let f = Matrix::<f64, N, N>::from_fn(|i, j| input.transition[i * N + j]);
    let h = Matrix::<f64, M, N>::from_fn(|i, j| input.measurement[i * N + j]);
    run(input, |x| f * *x, |_| f, |x| h * *x, |_| h)
}

pub fn extended<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let f_jacobian = |x: &Vector<f64, N>| {
        let mut jacobian = Matrix::zeros();
        transition_jacobian(array(x), |i, j, value| jacobian[(i, j)] = value);
        jacobian
    };
    run::<N, M>(input, f, f_jacobian, h, |x| {
        let mut jacobian = Matrix::zeros();
        measurement_jacobian(array(x), |i, j, value| jacobian[(i, j)] = value);
        jacobian
    })
}

pub fn unscented<const N: usize, const M: usize>(input: &Tracking) -> Outcome {
    let mut filter = Ukf::<f64, N, M>::new(Vector::zeros(), Matrix::eye());
    let (q, r) = (Matrix::eye() * PROCESS_NOISE, Matrix::eye() * MEASUREMENT_NOISE);
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        filter.predict(f, Some(&q)).map_err(refused)?;
        filter.update(&Vector::from_array(z), h, &r).map(drop).map_err(refused)
    })?;
    Ok((seconds, filter.x.as_slice().to_vec()))
}
