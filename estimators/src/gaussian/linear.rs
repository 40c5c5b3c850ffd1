//! A covariance through a linear map.

use super::product::RowByRow;
use super::tiles::tiled;
use super::{Layout, Matrix};
use crate::simd::Padded;

/// A matrix J, and room for its products with a covariance.
#[derive(Clone, Debug)]
pub(crate) struct LinearMap {
    /// J row by row, and rows of zeros up to whole tiles.
    jacobian: Padded,
    /// P·Jᵀ.
    product: Matrix,
}

impl LinearMap {
    pub fn new(layout: Layout, inputs: usize, outputs: usize) -> Self {
        let jacobian = Padded::zeros(inputs * outputs.next_multiple_of(layout.cpu.lanes()));
        Self { jacobian, product: Matrix::zeros(layout, inputs, outputs) }
    }

    /// J, row by row.
    #[inline]
    pub fn jacobian_mut(&mut self) -> &mut [f64] {
        &mut self.jacobian[..self.product.rows * self.product.columns]
    }

    /// Sets `out` to J·P·Jᵀ plus the weighted noise, and `cross` to J·P. Returns whether they are finite.
    ///
    /// Without `cross`, J must be square.
    pub fn carry(
        &mut self,
        p: &Matrix,
        (weight, noise): (f64, &Matrix),
        out: &mut Matrix,
        cross: Option<&mut Matrix>,
    ) -> bool {
        tiled!(p.layout, p.rows, |tiling, inputs| {
            let mut product = tiling.write(&mut self.product).with_rows(inputs);
            let jacobian = RowByRow(product.columns, &self.jacobian);
            let mut cross = tiling.write(cross.unwrap_or(&mut *out));
            cross.set_product(product.panels, &jacobian, &tiling.read(p).with_rows(inputs));
            product.set_transpose(&cross.shared());
            let noise = (weight, &tiling.read(noise));
            tiling.write(out).set_symmetric(noise, &jacobian, &product.shared(), 0.0)
        })
    }
}
