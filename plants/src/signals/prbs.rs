//! Maximum-length binary sequences.

use crate::MAX_SAMPLES;
use crate::error::{self, Error};

/// The taps of a primitive polynomial for each order from 2 to 32. Bit i − 1 stands for xⁱ.
const TAPS: [u32; 31] = [
    0x3, 0x6, 0xC, 0x14, 0x30, 0x60, 0xB8, 0x110, 0x240, 0x500, 0x829, 0x100D, 0x2015, 0x6000,
    0xD008, 0x12000, 0x20400, 0x40023, 0x90000, 0x140000, 0x300000, 0x420000, 0xE10000, 0x1200000,
    0x2000023, 0x4000013, 0x9000000, 0x14000000, 0x20000029, 0x48000000, 0x80200003,
];

/// A pseudo-random binary sequence: ±amplitude from a shift register, repeating after 2ⁿ − 1 bits.
///
/// Over one period the bits' autocorrelation is −1/(2ⁿ − 1) at every other lag than 0, so the spectrum is nearly flat
/// up to about 0.44/`hold` cycles per sample. Two levels cannot reveal a static nonlinearity: for that, see
/// [`RandomSteps`](super::RandomSteps).
#[derive(Debug, Clone)]
pub struct Prbs {
    amplitude: f64,
    taps: u32,
    register: u32,
    hold: usize,
    held: usize,
}

impl Prbs {
    /// A sequence of order n = `order`, from 2 to 32, in which each bit lasts `hold` samples.
    pub fn new(amplitude: f64, order: usize, hold: usize) -> Result<Self, Error> {
        error::non_negative("amplitude", amplitude)?;
        error::count("order", order, 2, 32)?;
        error::count("hold", hold, 1, MAX_SAMPLES)?;
        // A register of nearly all zeros or ones would open a long sequence with a lopsided stretch.
        let register = 0x9E37_79B9 >> (32 - order);
        Ok(Self { amplitude, taps: TAPS[order - 2], register, hold, held: 0 })
    }
}

impl Iterator for Prbs {
    type Item = f64;

    #[inline]
    fn next(&mut self) -> Option<f64> {
        let bit = self.register & 1;
        self.held += 1;
        if self.held == self.hold {
            self.held = 0;
            self.register = (self.register >> 1) ^ (bit * self.taps);
        }
        Some(self.amplitude * (2.0 * f64::from(bit) - 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::TAPS;

    /// The register after `steps` shifts from 1, by squaring the shift's matrix over GF(2).
    fn after(taps: u32, mut steps: u64) -> u32 {
        let apply =
            |matrix: &[u32; 32], x: u32| (0..32).fold(0, |sum, i| sum ^ ((x >> i & 1) * matrix[i]));
        let mut matrix = std::array::from_fn(|i| if i == 0 { taps } else { 1 << (i - 1) });
        let mut register = 1;
        while steps > 0 {
            if steps & 1 == 1 {
                register = apply(&matrix, register);
            }
            matrix = matrix.map(|column| apply(&matrix, column));
            steps >>= 1;
        }
        register
    }

    #[test]
    fn every_order_has_the_maximum_period() {
        for (order, taps) in (2..).zip(TAPS) {
            let period = (1_u64 << order) - 1;
            assert_eq!(after(taps, period), 1, "order {order}");
            for divisor in (2..=period.isqrt()).filter(|&divisor| period.is_multiple_of(divisor)) {
                assert!(
                    after(taps, divisor) != 1 && after(taps, period / divisor) != 1,
                    "order {order}"
                );
            }
        }
    }
}
