//! The spectral radius of a small matrix.

use super::network::MAX_STATES;

/// The largest modulus of an eigenvalue of `matrix`, which has `size` rows, to about 1e-10.
///
/// ‖Aᵏ‖^(1/k) tends to it, and 36 squarings reach a k of 7·10¹⁰.
pub(super) fn spectral_radius(matrix: &[f64], size: usize) -> f64 {
    let mut power = [0.0; MAX_STATES * MAX_STATES];
    let power = &mut power[..size * size];
    power.copy_from_slice(matrix);
    let mut scaled = power.to_vec();
    let (mut logarithm, mut share) = (0.0, 1.0);
    for _ in 0..36 {
        let norm = power.iter().map(|value| value * value).sum::<f64>().sqrt();
        if !norm.is_normal() {
            return if norm < 1.0 { 0.0 } else { f64::INFINITY };
        }
        logarithm += share * libm::log(norm);
        share /= 2.0;
        scaled.iter_mut().zip(&*power).for_each(|(to, from)| *to = from / norm);
        power.fill(0.0);
        for (out, row) in power.chunks_exact_mut(size).zip(scaled.chunks_exact(size)) {
            for (factor, other) in row.iter().zip(scaled.chunks_exact(size)) {
                out.iter_mut().zip(other).for_each(|(sum, value)| *sum += factor * value);
            }
        }
    }
    libm::exp(logarithm)
}
