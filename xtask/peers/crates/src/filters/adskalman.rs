use adskalman::{
    CovarianceUpdateMethod, ObservationModel, StateAndCovariance, TransitionModelLinearNoControl,
};
use nalgebra::{Const, DimMin, SMatrix, SVector};

use super::refused;
use crate::problems::{MEASUREMENT_NOISE, PROCESS_NOISE, Tracking};
use crate::protocol::{Outcome, time_rows};

struct Map<const ROWS: usize, const COLUMNS: usize> {
    matrix: SMatrix<f64, ROWS, COLUMNS>,
    transposed: SMatrix<f64, COLUMNS, ROWS>,
    noise: SMatrix<f64, ROWS, ROWS>,
}

impl<const ROWS: usize, const COLUMNS: usize> Map<ROWS, COLUMNS> {
    fn new(rows: &[f64], noise: f64) -> Self {
        let matrix = SMatrix::from_row_slice(rows);
        Self { matrix, transposed: matrix.transpose(), noise: SMatrix::identity() * noise }
    }
}

impl<const N: usize> TransitionModelLinearNoControl<f64, Const<N>> for Map<N, N> {
    fn F(&self) -> &SMatrix<f64, N, N> {
        &self.matrix
    }

    fn FT(&self) -> &SMatrix<f64, N, N> {
        &self.transposed
    }

    fn Q(&self) -> &SMatrix<f64, N, N> {
        &self.noise
    }
}

impl<const N: usize, const M: usize> ObservationModel<f64, Const<N>, Const<M>> for Map<M, N>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &SMatrix<f64, M, N> {
        &self.matrix
    }

    fn HT(&self) -> &SMatrix<f64, N, M> {
        &self.transposed
    }

    fn R(&self) -> &SMatrix<f64, M, M> {
        &self.noise
    }
}

pub fn linear<const N: usize, const M: usize>(input: &Tracking) -> Outcome
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let f = Map::<N, N>::new(input.transition, PROCESS_NOISE);
    let h = Map::<M, N>::new(input.measurement, MEASUREMENT_NOISE);
    let mut estimate =
        StateAndCovariance::<f64, Const<N>>::new(SVector::zeros(), SMatrix::identity());
    let seconds = time_rows(input.rows.as_chunks::<M>().0.iter(), |&z| {
        let method = CovarianceUpdateMethod::OptimalKalman;
        let prior = f.predict(&estimate);
        estimate = Map::<M, N>::update(&h, &prior, &z.into(), method).map_err(refused)?;
        Ok(())
    })?;
    Ok((seconds, estimate.state().as_slice().to_vec()))
}
