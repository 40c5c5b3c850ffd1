//! Vectors as plain arrays, which the compiler maps to the target's baseline: SSE2, NEON or scalars.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use super::{Block, Isa, LANES, Quad};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    type Quad = Block;

    #[inline(always)]
    fn quad(self, values: [f64; LANES]) -> Block {
        Block(values)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Block {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
                Self([a.$method(e), b.$method(f), c.$method(g), d.$method(h)])
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Quad for Block {
    #[inline]
    fn block(self) -> Block {
        self
    }

    #[inline]
    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    #[inline]
    fn sub_product(self, a: Self, b: Self) -> Self {
        self - a * b
    }

    #[inline]
    fn min(self, other: Self) -> Self {
        other.if_above(self, self, other)
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        self.if_above(other, self, other)
    }

    #[inline]
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(from_fn(|i| if self.0[i] > other.0[i] { then.0[i] } else { otherwise.0[i] }))
    }

    #[inline]
    fn any_above(self, other: Self) -> bool {
        (0..LANES).any(|i| self.0[i] > other.0[i])
    }

    #[inline]
    fn sum(self) -> f64 {
        let [a, b, c, d] = self.0;
        (a + c) + (b + d)
    }

    #[inline]
    fn sums(quads: [Self; LANES]) -> Self {
        Self(quads.map(Self::sum))
    }

    #[inline]
    fn running_sum(self) -> Self {
        let [a, b, c, d] = self.0;
        Self([a, a + b, (a + b) + c, (a + b) + (c + d)])
    }

    #[inline]
    fn last(self) -> Self {
        Self([self.0[LANES - 1]; LANES])
    }

    #[inline]
    fn shifted(self, first: Self) -> Self {
        let [a, b, c, _] = self.0;
        Self([first.0[0], a, b, c])
    }

    #[inline]
    fn transpose(rows: [Self; LANES]) -> [Self; LANES] {
        from_fn(|j| Self(from_fn(|i| rows[i].0[j])))
    }
}
