//! Forward sensitivities of a modal system: how every output depends on every weight and on the first state.
//!
//! The derivatives follow the system's own step. A weight adds one signal to one row of one layer, so a tile of
//! weights carries its derivatives of x through a block of samples, and is touched directly at a few rows only.

use std::ops::Range;

use pulp::{Simd, WithSimd, bytemuck};

use super::kernel::slope;
use super::system::{Layer, Shape, System};
use super::walk::Walk;
use crate::engine::Run;

/// Samples that are prepared together.
const BLOCK: usize = 16;
/// The vectors of a tile: enough independent sums to hide the time that one takes.
const VECTORS: usize = 4;
/// Sensitivities to the first state decay into subnormal numbers, which are slow, unless cut here.
const NEGLIGIBLE: f64 = 1e-60;

type Tile<S> = [<S as Simd>::f64s; VECTORS];

/// One pass over a run, which gives `sink` blocks of rows and the length of a row.
pub(super) struct Sweep<'a> {
    pub system: &'a System,
    pub run: &'a Run<'a>,
    pub start: &'a [f64],
    pub sink: &'a mut dyn FnMut(&[f64], usize),
}

/// The rows of z, w, y and x⁺ that a tile of weights acts on directly, each with a factor for each weight.
type Touches<S> = [Vec<(usize, Tile<S>)>; 4];

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { system, run, start, sink } = self;
        let shape = system.shape;
        let (n, p, ports, lanes) =
            (shape.states, shape.outputs, shape.ports, VECTORS * S::F64_LANES);
        let stride = (shape.weights() + n).next_multiple_of(lanes.max(8));
        let (tiles, zero) = (stride / lanes, [simd.splat_f64s(0.0); VECTORS]);
        let mut touches = touches::<S>(system, tiles, zero);
        let reached: Vec<_> = touches
            .iter_mut()
            .enumerate()
            .map(|(tile, own)| reach(system, &mut own[3], tile * lanes..(tile + 1) * lanes))
            .collect();
        let mut carried = vec![zero; tiles * n];
        for (state, column) in (shape.weights()..).take(n).enumerate() {
            lanes_of::<S>(&mut carried[column / lanes * n + state])[column % lanes] = 1.0;
        }
        let (mut factors, mut rows) = (vec![zero; BLOCK * tiles], vec![zero; BLOCK * p * tiles]);
        let (mut slopes, sources) = (vec![0.0; BLOCK * ports * ports], sources(shape));
        let (mut nodes, mut walk) = (vec![zero; 2 * ports + p], Walk::new(system, start));
        let [reads, outputs] = [Layer::Read, Layer::Output].map(|layer| system.rows(layer));
        let of_states = &system.weights[shape.place(Layer::State)];
        let (driven, width) = (1 + shape.inputs, shape.size(Layer::State).1);

        for first in (0..run.rows).step_by(BLOCK) {
            let count = BLOCK.min(run.rows - first);
            for row in 0..count {
                walk.step(simd, run, first + row);
                let factors: &mut [f64] =
                    bytemuck::cast_slice_mut(&mut factors[row * tiles..][..tiles]);
                factors
                    .iter_mut()
                    .zip(&sources)
                    .for_each(|(factor, &at)| *factor = walk.signals[at]);
                if ports > 0 {
                    let slopes = &mut slopes[row * ports * ports..][..ports * ports];
                    through_units(system, &walk.signals, factors, slopes);
                }
            }
            for (tile, touches) in touches.iter().enumerate() {
                let (x, low) =
                    (&mut carried[tile * n..][reached[tile].clone()], reached[tile].start);
                let states = of_states[low * width..].chunks_exact(width);
                for row in 0..count {
                    let factor = factors[row * tiles + tile];
                    let (z, rest) = nodes.split_at_mut(ports);
                    let (w, y) = rest.split_at_mut(ports);
                    if ports > 0 {
                        z.iter_mut()
                            .zip(reads.clone())
                            .for_each(|(z, read)| *z = combine(simd, zero, read, x));
                        touch(simd, &touches[0], factor, z);
                        for (w, slopes) in
                            w.iter_mut().zip(slopes[row * ports * ports..].chunks_exact(ports))
                        {
                            *w = combine(simd, zero, slopes, z);
                        }
                        touch(simd, &touches[1], factor, w);
                    }
                    for (y, weights) in y.iter_mut().zip(outputs.clone()) {
                        *y = combine(
                            simd,
                            combine(simd, zero, &weights[low..], x),
                            &weights[n + driven..],
                            w,
                        );
                    }
                    touch(simd, &touches[2], factor, y);
                    for (output, y) in y.iter_mut().enumerate() {
                        rows[(row * p + output) * tiles + tile] = *y;
                        if shape.observes {
                            let sign =
                                if run.y[(first + row) * p + output].is_nan() { 0.0 } else { -1.0 };
                            *y = combine(simd, zero, &[sign], &[*y]);
                        }
                    }
                    let (sources, mut weights) =
                        (&rest[..ports + if shape.observes { p } else { 0 }], states.clone());
                    for pair in x.chunks_mut(2) {
                        let old = [pair[0], pair[pair.len() - 1]];
                        for (x, weights) in pair.iter_mut().zip(weights.by_ref()) {
                            *x = combine(
                                simd,
                                combine(simd, zero, &weights[..2], &old),
                                &weights[2 + driven..],
                                sources,
                            );
                        }
                    }
                    touch(simd, &touches[3], factor, x);
                }
                for vector in x.as_flattened_mut() {
                    let tiny = simd.less_than_f64s(
                        simd.mul_f64s(*vector, *vector),
                        simd.splat_f64s(NEGLIGIBLE * NEGLIGIBLE),
                    );
                    *vector = simd.select_f64s(tiny, zero[0], *vector);
                }
            }
            sink(bytemuck::cast_slice(&rows[..count * p * tiles]), stride);
        }
    }
}

/// The place among the signals of what each weight multiplies.
fn sources(shape: Shape) -> Vec<usize> {
    let of_layer = move |layer: Layer| {
        (0..shape.size(layer).0).flat_map(move |row| {
            let own = (layer == Layer::State).then_some([row & !1, row | 1]);
            own.into_iter().flatten().chain(shape.span(layer))
        })
    };
    Layer::ALL.into_iter().flat_map(of_layer).collect()
}

/// Takes the `factors` of the units' own weights through their slopes, and writes ∂w/∂z by rows.
#[inline(always)]
fn through_units(system: &System, signals: &[f64], factors: &mut [f64], slopes: &mut [f64]) {
    let shape = system.shape;
    let rows = factors[shape.place(Layer::Unit)].chunks_exact_mut(shape.ports + 1);
    slopes.fill(0.0);
    for (unit, (own, weights)) in rows.zip(system.rows(Layer::Unit)).enumerate() {
        let slope = slope(signals[shape.span(Layer::Drive).start + unit]);
        own.iter_mut().for_each(|factor| *factor *= slope);
        for (sums, drive) in slopes.chunks_exact_mut(shape.ports).zip(system.rows(Layer::Drive)) {
            sums.iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += drive[unit] * slope * weight);
        }
    }
}

fn touches<S: Simd>(system: &System, tiles: usize, zero: Tile<S>) -> Vec<Touches<S>> {
    let (shape, lanes) = (system.shape, VECTORS * S::F64_LANES);
    let mut all: Vec<Touches<S>> = vec![Default::default(); tiles];
    let mut set = |column: usize, stage: usize, node: usize, value: f64| {
        let list = &mut all[column / lanes][stage];
        let place = list.iter().position(|known| known.0 == node).unwrap_or_else(|| {
            list.push((node, zero));
            list.len() - 1
        });
        lanes_of::<S>(&mut list[place].1)[column % lanes] = value;
    };
    for (layer, stage) in Layer::ALL.into_iter().zip([0, 1, 1, 2, 3]) {
        for (index, column) in shape.place(layer).enumerate() {
            let row = index / shape.size(layer).1;
            if layer == Layer::Unit {
                system
                    .rows(Layer::Drive)
                    .enumerate()
                    .for_each(|(port, drive)| set(column, stage, port, drive[row]));
            } else {
                set(column, stage, row, 1.0);
            }
        }
    }
    all
}

/// The states whose derivatives a tile of `columns` can change. The `touches` of x⁺ are counted from the first of them.
///
/// Without units or an observer, a weight reaches its own block only, and a sweep's work is that of the weights alone.
fn reach<T>(system: &System, touches: &mut [(usize, T)], columns: Range<usize>) -> Range<usize> {
    let shape = system.shape;
    if shape.observes || shape.units > 0 {
        return 0..shape.states;
    }
    let starts = columns
        .filter_map(|column| column.checked_sub(shape.weights()))
        .filter(|&state| state < shape.states);
    let states: Vec<usize> = touches.iter().map(|touch| touch.0).chain(starts).collect();
    let (Some(low), Some(high)) = (states.iter().min(), states.iter().max()) else { return 0..0 };
    touches.iter_mut().for_each(|touch| touch.0 -= low & !1);
    low & !1..((high | 1) + 1).min(shape.states)
}

fn lanes_of<S: Simd>(tile: &mut Tile<S>) -> &mut [f64] {
    bytemuck::cast_slice_mut(tile)
}

/// `sum` + Σ weight · tile, as far as the shorter list goes.
#[inline(always)]
fn combine<S: Simd>(simd: S, mut sum: Tile<S>, weights: &[f64], tiles: &[Tile<S>]) -> Tile<S> {
    for (&weight, tile) in weights.iter().zip(tiles) {
        for lane in 0..VECTORS {
            sum[lane] = simd.mul_add_e_f64s(simd.splat_f64s(weight), tile[lane], sum[lane]);
        }
    }
    sum
}

#[inline(always)]
fn touch<S: Simd>(simd: S, touches: &[(usize, Tile<S>)], factor: Tile<S>, nodes: &mut [Tile<S>]) {
    for (node, weights) in touches {
        for lane in 0..VECTORS {
            nodes[*node][lane] =
                simd.mul_add_e_f64s(weights[lane], factor[lane], nodes[*node][lane]);
        }
    }
}
