//! The step of a modal system and its adjoint, on weights that are laid out for vectors.
//!
//! The layers that read many signals into a few are kept by rows, and those that spread a few over many by columns.
//! Either way a list is long, and one pass over it serves the step, the adjoint or the gradient.

use pulp::Simd;

use super::system::{Layer, MAX_UNITS, Shape, System};
use crate::engine::{FAR, LANES, hold, padded};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Kernel {
    shape: Shape,
    layers: [Lists; Layer::ALL.len()],
}

#[derive(Clone, Debug, PartialEq)]
struct Lists {
    length: usize,
    values: Vec<f64>,
}

impl Kernel {
    pub fn zeros(shape: Shape) -> Self {
        let of_layer = |layer| {
            let (rows, width) = shape.size(layer);
            let (count, length) = if is_tall(layer) { (width, rows) } else { (rows, width) };
            let length = padded(length);
            Lists { length, values: vec![0.0; count * length] }
        };
        Self { shape, layers: Layer::ALL.map(of_layer) }
    }

    pub fn of(system: &System) -> Self {
        let mut kernel = Self::zeros(system.shape);
        kernel.each_weight(|index, value| *value = system.weights[index]);
        kernel
    }

    /// Shows `visit` each value with its place among a system's weights.
    pub fn each_weight(&mut self, mut visit: impl FnMut(usize, &mut f64)) {
        for (layer, Lists { length, values }) in Layer::ALL.into_iter().zip(&mut self.layers) {
            let width = self.shape.size(layer).1;
            for (at, index) in self.shape.place(layer).enumerate() {
                let (row, column) = (at / width, at % width);
                let (list, entry) = if is_tall(layer) { (column, row) } else { (row, column) };
                visit(index, &mut values[list * *length + entry]);
            }
        }
    }

    /// The length of the signals, with the room that padded lists reach into.
    pub fn signals(&self) -> usize {
        self.shape.signals() + LANES
    }

    /// The length of x⁺, with its padding.
    pub fn states(&self) -> usize {
        self.layers[Layer::State as usize].length
    }

    /// Given x and u in `signals`, fills in the constants and the units' signals, and writes y.
    #[inline(always)]
    pub fn respond<S: Simd>(&self, simd: S, signals: &mut [f64], y: &mut [f64]) {
        let (shape, [reads, units, drives, outputs, _]) = (self.shape, &self.layers);
        let (z, s) = (shape.span(Layer::Unit).start, shape.span(Layer::Drive).start);
        (signals[shape.states], signals[s - 1]) = (1.0, 1.0);
        if shape.units > 0 {
            for (port, row) in reads.iter().enumerate() {
                signals[z + port] = dot(simd, row, signals);
            }
            let (before, sums) = signals.split_at_mut(s);
            let sums = &mut sums[..units.length];
            sums.fill(0.0);
            for (column, &signal) in units.iter().zip(&before[z..]) {
                add(simd, sums, signal, column);
            }
            sums.iter_mut().for_each(|sum| *sum /= (1.0 + *sum * *sum).sqrt());
            for (w, row) in before[shape.span(Layer::Read).end..].iter_mut().zip(drives.iter()) {
                *w = dot(simd, row, sums);
            }
        }
        for (y, row) in y.iter_mut().zip(outputs.iter()) {
            *y = dot(simd, row, signals);
        }
    }

    /// Writes x⁺ with its padding, given all `signals`.
    #[inline(always)]
    pub fn advance<S: Simd>(&self, simd: S, signals: &[f64], next: &mut [f64]) {
        let ([first, second], others) = self.layers[Layer::State as usize].split_blocks();
        let blocks = chunks(first).iter().zip(chunks(second)).zip(chunks(signals));
        for (next, ((first, second), x)) in next.as_chunks_mut::<LANES>().0.iter_mut().zip(blocks) {
            *next = std::array::from_fn(|i| first[i] * x[i & !1] + second[i] * x[i | 1]);
        }
        for (column, &signal) in others.zip(&signals[self.shape.states..]) {
            add(simd, next, signal, column);
        }
        next.iter_mut().for_each(|x| *x = hold(*x, -FAR, FAR));
    }

    /// Undoes a step that saw `signals` and no errors. `by_state` goes from the cost's derivatives by x⁺ to those by x,
    /// given those `by_output`, and those by the weights are added to `gradient`.
    #[inline(always)]
    pub fn retrace<S: Simd>(
        &self,
        simd: S,
        signals: &[f64],
        by_output: &[f64],
        (by_state, by_signal): (&mut [f64], &mut [f64]),
        gradient: &mut Self,
    ) {
        let (shape, [reads, units, drives, outputs, states]) = (self.shape, &self.layers);
        let [of_reads, of_units, of_drives, of_outputs, of_states] = &mut gradient.layers;
        let (n, w) = (shape.states, shape.span(Layer::Read).end);
        let (z, s) = (shape.span(Layer::Unit).start, shape.span(Layer::Drive).start);

        let ([first, second], others) = states.split_blocks();
        let (of_first, rest) = of_states.values.split_at_mut(states.length);
        let (of_second, of_others) = rest.split_at_mut(states.length);
        by_signal.fill(0.0);
        for block in 0..states.length / LANES {
            let [first, second, x, later] =
                [first, second, signals, by_state].map(|list| chunks(list)[block]);
            let [of_first, of_second, earlier] = [&mut *of_first, &mut *of_second, &mut *by_signal]
                .map(|list| &mut list.as_chunks_mut::<LANES>().0[block]);
            *of_first = std::array::from_fn(|i| of_first[i] + later[i] * x[i & !1]);
            *of_second = std::array::from_fn(|i| of_second[i] + later[i] * x[i | 1]);
            *earlier = std::array::from_fn(|i| {
                let column = if i % 2 == 0 { &first } else { &second };
                column[i & !1] * later[i & !1] + column[i | 1] * later[i | 1]
            });
        }
        for (list, &signal) in of_others.chunks_exact_mut(states.length).zip(&signals[n..]) {
            add(simd, list, signal, by_state);
        }
        for (by_w, column) in by_signal[w..z].iter_mut().zip(others.skip(w - n)) {
            *by_w = dot(simd, column, by_state);
        }
        outputs.retrace_rows(simd, signals, by_output, by_signal, of_outputs);

        let (before, by_sum) = by_signal.split_at_mut(s);
        let by_sum = &mut by_sum[..units.length];
        drives.retrace_rows(simd, &signals[s..], &before[w..z], by_sum, of_drives);
        by_sum.iter_mut().zip(&signals[s..]).for_each(|(by, &unit)| *by *= slope(unit));
        for (list, &signal) in of_units.values.chunks_exact_mut(units.length).zip(&signals[z..]) {
            add(simd, list, signal, by_sum);
        }
        let mut by_port = [0.0; MAX_UNITS];
        for (by, column) in by_port[..shape.ports].iter_mut().zip(units.iter()) {
            *by = dot(simd, column, by_sum);
        }
        reads.retrace_rows(simd, signals, &by_port, by_signal, of_reads);
        by_state[..n].copy_from_slice(&by_signal[..n]);
    }
}

impl Lists {
    #[inline(always)]
    fn iter(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.length)
    }

    /// The two columns of the states' own blocks, and the others.
    #[inline(always)]
    fn split_blocks(&self) -> ([&[f64]; 2], std::slice::ChunksExact<'_, f64>) {
        let (own, others) = self.values.split_at(2 * self.length);
        (own.split_at(self.length).into(), others.chunks_exact(self.length))
    }

    #[inline(always)]
    fn retrace_rows<S: Simd>(
        &self,
        simd: S,
        read: &[f64],
        by_row: &[f64],
        by_read: &mut [f64],
        gradient: &mut Self,
    ) {
        for ((row, own), &by) in
            self.iter().zip(gradient.values.chunks_exact_mut(self.length)).zip(by_row)
        {
            add(simd, own, by, read);
            add(simd, by_read, by, row);
        }
    }
}

/// σ′, given σ.
#[inline(always)]
pub(super) fn slope(unit: f64) -> f64 {
    let rest = (1.0 - unit * unit).max(0.0);
    rest * rest.sqrt()
}

fn is_tall(layer: Layer) -> bool {
    matches!(layer, Layer::Unit | Layer::State)
}

#[inline(always)]
fn chunks(list: &[f64]) -> &[[f64; LANES]] {
    list.as_chunks().0
}

#[inline(always)]
fn dot<S: Simd>(simd: S, list: &[f64], signals: &[f64]) -> f64 {
    let mut sum = simd.splat_f64s(0.0);
    for (&a, &b) in S::as_simd_f64s(list).0.iter().zip(S::as_simd_f64s(signals).0) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// Adds `factor` times `list` to `sums`, as far as the shorter goes.
#[inline(always)]
fn add<S: Simd>(simd: S, sums: &mut [f64], factor: f64, list: &[f64]) {
    let factor = simd.splat_f64s(factor);
    for (sum, &value) in S::as_mut_simd_f64s(sums).0.iter_mut().zip(S::as_simd_f64s(list).0) {
        *sum = simd.mul_add_e_f64s(factor, value, *sum);
    }
}
