//! CMA-ES's covariance matrix and its square roots.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// C = B·D²·Bᵀ, with B and D as of the last decomposition. Lists of vectors are flat, one vector after another.
pub(super) struct Shape {
    covariance: Mat<f64>,
    /// B.
    axes: Mat<f64>,
    /// D².
    variances: Diag<f64>,
    /// B·D.
    colouring: Mat<f64>,
    /// B·D⁻¹.
    whitening: Mat<f64>,
    scratch: MemBuffer,
}

impl Shape {
    pub fn identity(d: usize) -> Self {
        let scratch = self_adjoint_evd_scratch::<f64>(
            d,
            ComputeEigenvectors::Yes,
            Par::Seq,
            Default::default(),
        );
        Self {
            covariance: Mat::identity(d, d),
            axes: Mat::identity(d, d),
            variances: Diag::zeros(d),
            colouring: Mat::identity(d, d),
            whitening: Mat::identity(d, d),
            scratch: MemBuffer::new(scratch),
        }
    }

    pub fn reset(&mut self) {
        for matrix in
            [&mut self.covariance, &mut self.axes, &mut self.colouring, &mut self.whitening]
        {
            matrix.as_mut().fill(0.0);
            matrix.as_mut().diagonal_mut().fill(1.0);
        }
    }

    /// Renews B and D. Returns the longest axis, or `None` if C is too close to singular.
    pub fn decompose(&mut self) -> Option<f64> {
        let (covariance, variances, axes) =
            (self.covariance.as_ref(), self.variances.as_mut(), self.axes.as_mut());
        let stack = MemStack::new(&mut self.scratch);
        self_adjoint_evd(covariance, variances, Some(axes), Par::Seq, stack, Default::default())
            .ok()?;
        let d = self.axes.ncols();
        for j in 0..d {
            let length = self.variances[j].sqrt();
            let scaled = self
                .colouring
                .col_as_slice_mut(j)
                .iter_mut()
                .zip(self.whitening.col_as_slice_mut(j));
            for ((colouring, whitening), entry) in scaled.zip(self.axes.col_as_slice(j)) {
                (*colouring, *whitening) = (entry * length, entry * length.recip());
            }
        }
        let (least, greatest) = (self.variances[0], self.variances[d - 1]);
        (least > 1e-14 * greatest).then(|| greatest.sqrt())
    }

    /// B·D·v: from N(0, I) to N(0, C).
    pub fn colour(&self, vectors: &[f64], out: &mut [f64]) {
        apply(self.colouring.as_ref(), vectors, out);
    }

    /// D⁻¹·Bᵀ·v, which has the length of C^(−½)·v.
    pub fn whiten(&self, vectors: &[f64], out: &mut [f64]) {
        apply(self.whitening.transpose(), vectors, out);
    }

    /// B·v, which completes [`whiten`](Self::whiten) to C^(−½).
    pub fn rotate(&self, vectors: &[f64], out: &mut [f64]) {
        apply(self.axes.as_ref(), vectors, out);
    }

    /// C ← `decay`·C + Σ v·vᵀ.
    pub fn update(&mut self, decay: f64, vectors: &[f64]) {
        let d = self.axes.ncols();
        (0..d).for_each(|j| {
            self.covariance.col_as_slice_mut(j).iter_mut().for_each(|entry| *entry *= decay)
        });
        let vectors = MatRef::from_column_major_slice(vectors, d, vectors.len() / d);
        matmul(self.covariance.as_mut(), Accum::Add, vectors, vectors.transpose(), 1.0, Par::Seq);
    }
}

fn apply(matrix: MatRef<'_, f64>, vectors: &[f64], out: &mut [f64]) {
    let (d, count) = (matrix.nrows(), vectors.len() / matrix.nrows());
    let out = MatMut::from_column_major_slice_mut(out, d, count);
    matmul(
        out,
        Accum::Replace,
        matrix,
        MatRef::from_column_major_slice(vectors, d, count),
        1.0,
        Par::Seq,
    );
}
