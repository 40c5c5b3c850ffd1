//! The last few rows of a table, in a fixed block of memory.

/// Holds the last `capacity` rows that were pushed.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Ring {
    width: usize,
    capacity: usize,
    len: usize,
    /// The place of the next row.
    next: usize,
    #[cfg_attr(feature = "serde", serde(with = "with_gaps"))]
    values: Vec<f64>,
}

impl Ring {
    pub fn new(width: usize, capacity: usize) -> Self {
        Self { width, capacity, len: 0, next: 0, values: vec![0.0; width * capacity] }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        (self.len, self.next) = (0, 0);
    }

    /// Makes room for a new row, which the caller must fill.
    #[inline]
    pub fn push(&mut self) -> &mut [f64] {
        let place = self.next;
        self.next = if place + 1 == self.capacity { 0 } else { place + 1 };
        self.len = self.capacity.min(self.len + 1);
        &mut self.values[place * self.width..][..self.width]
    }

    /// The row from `age` pushes ago; 0 is the newest. `age` must be below the length.
    #[inline]
    pub fn back(&self, age: usize) -> &[f64] {
        let place = self.next + if age < self.next { 0 } else { self.capacity } - 1 - age;
        &self.values[place * self.width..][..self.width]
    }

    /// The rows, oldest first.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        let (newer, older) = self.values[..self.len * self.width].split_at(self.next * self.width);
        older.chunks_exact(self.width).chain(newer.chunks_exact(self.width))
    }

    /// Whether a ring that was loaded is whole, and has the shape of a `fresh` one.
    #[cfg(feature = "serde")]
    pub fn fits(&self, fresh: &Self) -> bool {
        let shape = |ring: &Self| (ring.width, ring.capacity, ring.values.len());
        shape(self) == shape(fresh)
            && self.next < self.capacity
            && (self.len == self.next || self.len == self.capacity)
    }
}

/// Stores NaN, which JSON lacks, as `None`.
#[cfg(feature = "serde")]
pub(super) mod with_gaps {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().map(|value| (!value.is_nan()).then_some(value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        let values = Vec::<Option<f64>>::deserialize(deserializer)?;
        Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}
