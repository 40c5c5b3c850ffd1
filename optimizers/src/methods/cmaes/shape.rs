//! CMA-ES's covariance matrix and its square root.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// C = A·Aᵀ, with the lower Cholesky factor A as of the last decomposition. It serves as well as the symmetric root, at a
/// fraction of the cost of the eigenvectors. Lists of vectors are flat, one vector after another.
pub(super) struct Shape {
    covariance: Mat<f64>,
    /// A.
    root: Mat<f64>,
    scratch: MemBuffer,
}

impl Shape {
    pub fn identity(d: usize) -> Self {
        let scratch = cholesky_in_place_scratch::<f64>(d, Par::Seq, Default::default());
        Self {
            covariance: Mat::identity(d, d),
            root: Mat::identity(d, d),
            scratch: MemBuffer::new(scratch),
        }
    }

    pub fn reset(&mut self) {
        for matrix in [&mut self.covariance, &mut self.root] {
            matrix.as_mut().fill(0.0);
            matrix.as_mut().diagonal_mut().fill(1.0);
        }
    }

    /// Renews A. Returns the largest standard deviation of a coordinate, or `None` if C is too close to singular.
    pub fn decompose(&mut self) -> Option<f64> {
        self.root.copy_from(&self.covariance);
        let stack = MemStack::new(&mut self.scratch);
        cholesky_in_place(
            self.root.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .ok()?;
        let (mut least, mut greatest) = (f64::INFINITY, 0.0_f64);
        for j in 0..self.root.ncols() {
            self.root.col_as_slice_mut(j)[..j].fill(0.0);
            least = least.min(self.root[(j, j)].powi(2));
            greatest = greatest.max(self.covariance[(j, j)]);
        }
        (least > 1e-14 * greatest).then(|| greatest.sqrt())
    }

    /// A·v: from N(0, I) to N(0, C).
    pub fn colour(&self, vectors: &[f64], out: &mut [f64]) {
        let (d, count) = (self.root.nrows(), vectors.len() / self.root.nrows());
        let (vectors, out) = (
            MatRef::from_column_major_slice(vectors, d, count),
            MatMut::from_column_major_slice_mut(out, d, count),
        );
        matmul(out, Accum::Replace, &self.root, vectors, 1.0, Par::Seq);
    }

    /// A⁻¹·v: back again.
    pub fn whiten(&self, vectors: &[f64], out: &mut [f64]) {
        let (d, count) = (self.root.nrows(), vectors.len() / self.root.nrows());
        out.copy_from_slice(vectors);
        let out = MatMut::from_column_major_slice_mut(out, d, count);
        solve_lower_triangular_in_place(self.root.as_ref(), out, Par::Seq);
    }

    /// C ← `decay`·C + Σ v·vᵀ.
    pub fn update(&mut self, decay: f64, vectors: &[f64]) {
        let d = self.root.ncols();
        (0..d).for_each(|j| {
            self.covariance.col_as_slice_mut(j).iter_mut().for_each(|entry| *entry *= decay)
        });
        let vectors = MatRef::from_column_major_slice(vectors, d, vectors.len() / d);
        matmul(self.covariance.as_mut(), Accum::Add, vectors, vectors.transpose(), 1.0, Par::Seq);
    }
}
