//! Linear least squares by pivoted QR.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_transpose_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as reflect,
};
use faer::{Col, Conj, Mat, Par};

use crate::{Error, check};

/// The weights θ that minimise ‖y − Xθ‖², by Householder QR with column pivoting.
///
/// The columns are scaled to unit length first, so that their units do not decide the rank. A column counts as a mix of
/// the others if they leave less than max(rows, columns)·ε of it; it then gets the weight 0.
#[derive(Clone, Debug, PartialEq)]
pub struct LeastSquares {
    /// The weight of each column.
    pub weights: Vec<f64>,
    /// Each weight's standard error, σ·√((XᵀX)⁻¹)ᵢᵢ over the independent columns. It is infinite for the others.
    pub standard_errors: Vec<f64>,
    /// σ = ‖y − Xθ‖ / √(rows − rank). It is infinite if no row is to spare.
    pub residual_deviation: f64,
    /// The number of independent columns.
    pub rank: usize,
}

impl LeastSquares {
    /// Fits `target` with the `columns` of X, which must be finite and as long as it is.
    pub fn fit(columns: &[impl AsRef<[f64]>], target: &[f64]) -> Result<Self, Error> {
        Self::fit_slices(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(), target)
    }

    fn fit_slices(columns: &[&[f64]], target: &[f64]) -> Result<Self, Error> {
        let (rows, count) = (target.len(), columns.len());
        for (name, value) in [("the number of rows", rows), ("the number of columns", count)] {
            if value == 0 {
                return Err(Error::Setting { name, rule: "at least 1", value: 0.0 });
            }
        }
        check::finite("the target", target)?;
        for column in columns {
            check::vector("each column", column, rows)?;
        }
        let lengths: Vec<f64> = columns
            .iter()
            .map(|column| faer::ColRef::from_slice(column).norm_l2().max(f64::MIN_POSITIVE))
            .collect();
        let qr = Mat::from_fn(rows, count, |row, column| columns[column][row] / lengths[column])
            .col_piv_qr();
        let r = qr.thin_R();
        let cutoff = rows.max(count) as f64 * f64::EPSILON;
        let rank = (0..rows.min(count)).take_while(|&i| r[(i, i)].abs() > cutoff).count();

        let mut rotated = Col::from_fn(rows, |row| target[row]);
        let mut scratch = MemBuffer::new(reflect_scratch::<f64>(rows, qr.Q_coeff().nrows(), 1));
        reflect(
            // The reflections past the rank are of rounding noise, or undefined.
            qr.Q_basis().subcols(0, rank),
            qr.Q_coeff().subcols(0, rank),
            Conj::No,
            rotated.as_mat_mut(),
            Par::Seq,
            MemStack::new(&mut scratch),
        );
        let residual = rotated.subrows(rank, rows - rank).norm_l2();
        let residual_deviation =
            if rows > rank { residual / ((rows - rank) as f64).sqrt() } else { f64::INFINITY };

        // The last column becomes the weights, and the others R⁻¹.
        let mut solved =
            Mat::from_fn(
                rank,
                rank + 1,
                |i, j| if j == rank { rotated[i] } else { f64::from(i == j) },
            );
        r.submatrix(0, 0, rank, rank).solve_upper_triangular_in_place(solved.as_mut());
        let (mut weights, mut standard_errors) = (vec![0.0; count], vec![f64::INFINITY; count]);
        for (i, &column) in qr.P().arrays().0.iter().enumerate().take(rank) {
            weights[column] = solved[(i, rank)] / lengths[column];
            standard_errors[column] =
                residual_deviation * solved.row(i).subcols(0, rank).norm_l2() / lengths[column];
        }
        Ok(Self { weights, standard_errors, residual_deviation, rank })
    }
}
