//! Random numbers simple enough to repeat in any language.

use rand::rand_core::{Infallible, utils::fill_bytes_via_next_word};
use rand::{Rng, RngExt, TryRng};
use std::f64::consts::TAU;

/// The SplitMix64 generator, for records that a few lines of Python or C can reproduce.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SplitMix64(u64);

impl SplitMix64 {
    /// A generator whose starting state is `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }
}

impl TryRng for SplitMix64 {
    type Error = Infallible;

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Ok(z ^ (z >> 31))
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.next_u64() >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// A standard normal draw by Box and Muller's method: √(−2·ln(1 − A))·cos(2π·B), with A and B uniform on [0, 1).
pub fn standard_normal(rng: &mut (impl Rng + ?Sized)) -> f64 {
    let (a, b): (f64, f64) = (rng.random(), rng.random());
    (-2.0 * libm::log(1.0 - a)).sqrt() * libm::cos(TAU * b)
}

/// A uniform draw within ±`amplitude`.
pub(crate) fn symmetric_uniform(amplitude: f64, rng: &mut impl Rng) -> f64 {
    amplitude * (2.0 * rng.random::<f64>() - 1.0)
}
