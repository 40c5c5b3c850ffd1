//! Four-lane vectors, so that each kernel is written once and compiled for every instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
#[cfg(test)]
mod tests;

use std::ops::{Add, Div, Mul, Sub};

pub(crate) use portable::Portable;

pub(crate) const LANES: usize = 4;

/// Four values in memory, aligned so that they never straddle a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Block(pub [f64; LANES]);

/// Four consecutive blocks: a square of a matrix.
pub(crate) type Tile = [Block; LANES];

pub(crate) const IDENTITY: Tile = [
    Block([1.0, 0.0, 0.0, 0.0]),
    Block([0.0, 1.0, 0.0, 0.0]),
    Block([0.0, 0.0, 1.0, 0.0]),
    Block([0.0, 0.0, 0.0, 1.0]),
];

/// Enough zeroed blocks for `len` values.
pub(crate) fn zeros(len: usize) -> Vec<Block> {
    vec![Block::default(); len.div_ceil(LANES)]
}

/// `values`, with zeros up to a whole block.
pub(crate) fn padded(values: &[f64]) -> Vec<Block> {
    let mut blocks = zeros(values.len());
    flat_mut(&mut blocks)[..values.len()].copy_from_slice(values);
    blocks
}

#[inline(always)]
pub(crate) fn flat(blocks: &[Block]) -> &[f64] {
    bytemuck::cast_slice(blocks)
}

#[inline(always)]
pub(crate) fn flat_mut(blocks: &mut [Block]) -> &mut [f64] {
    bytemuck::cast_slice_mut(blocks)
}

/// Proof that an instruction set is present, and the source of its vectors.
pub(crate) trait Isa: Copy {
    type Quad: Quad;

    fn quad(self, values: [f64; LANES]) -> Self::Quad;

    #[inline(always)]
    fn splat(self, value: f64) -> Self::Quad {
        self.quad([value; LANES])
    }

    #[inline(always)]
    fn load(self, block: &Block) -> Self::Quad {
        self.quad(block.0)
    }

    /// Block number `index` of `values`, with zeros past their end.
    #[inline(always)]
    fn load_padded(self, values: &[f64], index: usize) -> Self::Quad {
        if let Some(&whole) = values.as_chunks().0.get(index) {
            return self.quad(whole);
        }
        match *values.as_chunks::<LANES>().1 {
            [a, b, c] => self.quad([a, b, c, 0.0]),
            [a, b] => self.quad([a, b, 0.0, 0.0]),
            [a] => self.quad([a, 0.0, 0.0, 0.0]),
            _ => self.splat(0.0),
        }
    }
}

/// Four values in registers.
pub(crate) trait Quad:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn block(self) -> Block;
    /// `self + a·b`, fused where the processor can.
    fn add_product(self, a: Self, b: Self) -> Self;
    /// `self − a·b`, likewise.
    fn sub_product(self, a: Self, b: Self) -> Self;
    /// The smaller in each lane; `other` if either is NaN.
    fn min(self, other: Self) -> Self;
    /// The larger in each lane; `other` if either is NaN.
    fn max(self, other: Self) -> Self;
    /// `then` in the lanes where `self > other`, and `otherwise` in the rest.
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Whether `self > other` in any lane.
    fn any_above(self, other: Self) -> bool;
    fn sum(self) -> f64;
    /// The sum of each of four vectors.
    fn sums(quads: [Self; LANES]) -> Self;
    /// In each lane, the sum of the lanes up to it.
    fn running_sum(self) -> Self;
    /// The last lane, in all four.
    fn last(self) -> Self;
    /// The first lane of `first`, then the first three of `self`.
    fn shifted(self, first: Self) -> Self;
    fn transpose(rows: [Self; LANES]) -> [Self; LANES];
}

/// Evaluates the body with the best [`Isa`] that this processor has.
///
/// Only inlined code gains the instruction set, so all that the body calls with the `Isa` is `#[inline(always)]`.
macro_rules! vectorized {
    (|$isa:ident| $body:expr) => {
        'done: {
            #[cfg(target_arch = "x86_64")]
            if let Some($isa) = $crate::simd::avx2_if_present() {
                break 'done $isa.vectorize($crate::simd::once(
                    #[inline(always)]
                    || $body,
                ));
            }
            break 'done $crate::simd::out_of_line(|| {
                let $isa = $crate::simd::Portable;
                $body
            });
        }
    };
}
pub(crate) use vectorized;

/// As [`vectorized`], with a copy of the body for each of the listed sizes, in which the named constant is
/// that size. In the copy for all other sizes it is 0.
macro_rules! sized {
    ($size:expr, [$($known:literal)*], |$isa:ident, $name:ident| $body:expr) => {
        'sized: {
            #[cfg(target_arch = "x86_64")]
            if let Some($isa) = $crate::simd::avx2_if_present() {
                match $size {
                    $($known => break 'sized $isa.vectorize($crate::simd::once(
                        #[inline(always)]
                        || {
                            const $name: usize = $known;
                            $body
                        },
                    )),)*
                    _ => {}
                }
            }
            const $name: usize = 0;
            break 'sized $crate::simd::vectorized!(|$isa| $body);
        }
    };
}
pub(crate) use sized;

/// Makes a closure `FnOnce` alone. Any other kind is called through a shim that need not be inlined.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn once<T, F: FnOnce() -> T>(work: F) -> F {
    work
}

/// Keeps the fallback's stack frame out of the usual path.
#[inline(never)]
pub(crate) fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn avx2_if_present() -> Option<pulp::x86::V3> {
    #[cfg(test)]
    if tests::PORTABLE_ONLY.get() {
        return None;
    }
    pulp::x86::V3::try_new()
}
