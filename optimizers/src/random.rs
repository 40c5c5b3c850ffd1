//! Cheap draws from a run's generator.

use rand::{Rng, RngExt};

/// The generator that a run lends to its optimizer.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

pub(crate) trait Draw: Rng {
    /// Uniform on [0, 1).
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        self.random()
    }

    /// Uniform on [−1, 1).
    #[inline(always)]
    fn symmetric(&mut self) -> f64 {
        2.0 * self.uniform() - 1.0
    }

    /// Uniform on 0..`count`, with a bias of at most `count`/2⁶⁴.
    #[inline(always)]
    fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.next_u64()) * count as u128) >> 64) as usize
    }

    /// Uniform on 0..`count` without the indices in `taken`.
    #[inline(always)]
    fn below_except<const N: usize>(&mut self, count: usize, taken: [usize; N]) -> usize {
        loop {
            let index = self.below(count);
            if taken.iter().fold(true, |free, &other| free & (other != index)) {
                return index;
            }
        }
    }
}

impl Draw for Generator {}

/// 32 random bits as a uniform number on [0, 1). Blocks of `i32` are half the cost to draw, and convert as vectors.
#[inline(always)]
pub(crate) fn fraction(bits: i32) -> f64 {
    f64::from(bits) / 4_294_967_296.0 + 0.5
}
