//! A population kept in order of value.

use crate::Plan;
use crate::kernel::row;

/// A value and an index in one integer, which sorts by value and then by index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u128);

impl Rank {
    #[inline]
    pub fn new(value: f64, index: usize) -> Self {
        let bits = value.to_bits();
        let ordered = if value.is_sign_negative() { !bits } else { bits | 1 << 63 };
        Self(u128::from(ordered) << 64 | index as u128)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as u64 as usize
    }
}

/// At most N points, best first.
pub(super) struct Population {
    pub points: Vec<f64>,
    pub values: Vec<f64>,
    dimension: usize,
    capacity: usize,
    entrants: Vec<Rank>,
    next_points: Vec<f64>,
    next_values: Vec<f64>,
}

impl Population {
    pub fn new(&Plan { dimension, population, .. }: &Plan) -> Self {
        Self {
            points: Vec::with_capacity(population * dimension),
            values: Vec::with_capacity(population),
            dimension,
            capacity: population,
            entrants: Vec::with_capacity(population),
            next_points: Vec::with_capacity(population * dimension),
            next_values: Vec::with_capacity(population),
        }
    }

    #[inline(always)]
    pub fn point(&self, rank: usize) -> &[f64] {
        row(&self.points, rank, self.dimension)
    }

    /// Keeps the best N of the members and a batch.
    pub fn merge(&mut self, points: &[f64], values: &[f64]) {
        let bar = self.values.get(self.capacity - 1).copied();
        let entrants = (0..values.len()).filter(|&index| bar.is_none_or(|bar| values[index] < bar));
        self.select(|_| true, points, values, entrants);
    }

    /// Keeps the best N of a batch alone.
    pub fn replace(&mut self, points: &[f64], values: &[f64]) {
        self.select(|_| false, points, values, 0..values.len());
    }

    /// Keeps the best N of the members whose rank `stays` and the batch's `entrants`. Ties go to members, then to
    /// the lower index.
    pub fn select(
        &mut self,
        stays: impl Fn(usize) -> bool,
        points: &[f64],
        values: &[f64],
        entrants: impl Iterator<Item = usize>,
    ) {
        self.entrants.clear();
        self.entrants.extend(entrants.map(|index| Rank::new(values[index], index)));
        if self.entrants.len() > self.capacity {
            self.entrants.select_nth_unstable(self.capacity);
            self.entrants.truncate(self.capacity);
        }
        self.entrants.sort_unstable();
        let mut entrants = self.entrants.iter().map(|rank| rank.index()).peekable();
        let mut members = (0..self.values.len()).filter(|&rank| stays(rank)).peekable();
        self.next_points.clear();
        self.next_values.clear();
        while self.next_values.len() < self.capacity {
            let entrant = entrants
                .next_if(|&new| members.peek().is_none_or(|&old| values[new] < self.values[old]));
            let (points, values, index) = if let Some(index) = entrant {
                (points, values, index)
            } else if let Some(rank) = members.next() {
                (&self.points[..], &self.values[..], rank)
            } else {
                break;
            };
            self.next_points.extend_from_slice(row(points, index, self.dimension));
            self.next_values.push(values[index]);
        }
        std::mem::swap(&mut self.points, &mut self.next_points);
        std::mem::swap(&mut self.values, &mut self.next_values);
    }
}
