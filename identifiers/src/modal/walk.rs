//! Simulating a modal system over training data, and retracing that simulation for its gradient.

use pulp::{Arch, Simd, WithSimd};

use super::kernel::Kernel;
use super::system::{Layer, Shape, System};
use crate::engine::Run;

/// A system on its way through a run.
pub(super) struct Walk {
    shape: Shape,
    kernel: Kernel,
    /// Those of the last step.
    pub signals: Vec<f64>,
    pub outputs: Vec<f64>,
    /// The state of the next step, and some padding.
    pub next: Vec<f64>,
}

impl Walk {
    pub fn new(system: &System, start: &[f64]) -> Self {
        let (kernel, shape, mut next) = (Kernel::of(system), system.shape, start.to_vec());
        next.resize(kernel.states(), 0.0);
        let (signals, outputs) = (vec![0.0; kernel.signals()], vec![0.0; shape.outputs]);
        Self { shape, kernel, signals, outputs, next }
    }

    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, run: &Run<'_>, row: usize) {
        let shape = self.shape;
        // The padding lands on signals that are written afterwards.
        for (x, &next) in
            S::as_mut_simd_f64s(&mut self.signals).0.iter_mut().zip(S::as_simd_f64s(&self.next).0)
        {
            *x = next;
        }
        for input in 0..run.inputs {
            self.signals[shape.states + 1 + input] = run.u[row * run.inputs + input];
        }
        self.kernel.respond(simd, &mut self.signals, &mut self.outputs);
        if shape.observes {
            let errors =
                self.signals[shape.span(Layer::Output).end..].iter_mut().zip(&self.outputs);
            for ((error, predicted), y) in errors.zip(&run.y[row * run.outputs..]) {
                *error = if y.is_nan() { 0.0 } else { y - predicted };
            }
        }
        self.kernel.advance(simd, &self.signals, &mut self.next);
    }

    /// Shows `visit` each row of `run` after its step.
    pub fn through(&mut self, run: &Run<'_>, visit: impl FnMut(usize, &Self)) {
        struct Job<'a, V>(&'a mut Walk, &'a Run<'a>, V);
        impl<V: FnMut(usize, &Walk)> WithSimd for Job<'_, V> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(mut self, simd: S) {
                for row in 0..self.1.rows {
                    self.0.step(simd, self.1, row);
                    self.2(row, self.0);
                }
            }
        }
        Arch::new().dispatch(Job(self, run, visit));
    }

    /// As [`Adjoint::gradient`](crate::engine::Adjoint::gradient).
    ///
    /// Only each stretch's first state is kept on the way out, so the signals that are retraced stay in the cache.
    pub fn gradient(mut self, run: &Run<'_>, pull: &mut dyn FnMut(&mut [f64])) -> Vec<f64> {
        let (mut outputs, mut starts) = (Vec::with_capacity(run.y.len()), vec![self.next.clone()]);
        self.through(run, |row, walk| {
            outputs.extend(walk.outputs.iter().copied());
            starts.extend(((row + 1) % STRETCH == 0).then(|| walk.next.clone()));
        });
        pull(&mut outputs);
        Arch::new().dispatch(Retrace { walk: self, run, starts, by_output: outputs })
    }
}

const STRETCH: usize = 128;

struct Retrace<'a> {
    walk: Walk,
    run: &'a Run<'a>,
    starts: Vec<Vec<f64>>,
    by_output: Vec<f64>,
}

impl WithSimd for Retrace<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self { mut walk, run, starts, by_output } = self;
        let (shape, length) = (walk.shape, walk.signals.len());
        let (mut gradient, mut seen) = (Kernel::zeros(shape), vec![0.0; STRETCH * length]);
        let (mut by_state, mut by_signal) = (vec![0.0; walk.next.len()], vec![0.0; length]);
        for (stretch, start) in starts.into_iter().enumerate().rev() {
            let rows = stretch * STRETCH..run.rows.min((stretch + 1) * STRETCH);
            walk.next = start;
            for (row, seen) in rows.clone().zip(seen.chunks_exact_mut(length)) {
                walk.step(simd, run, row);
                seen.copy_from_slice(&walk.signals);
            }
            for (row, signals) in rows.zip(seen.chunks_exact(length)).rev() {
                let by_output = &by_output[row * run.outputs..][..run.outputs];
                walk.kernel.retrace(
                    simd,
                    signals,
                    by_output,
                    (&mut by_state, &mut by_signal),
                    &mut gradient,
                );
            }
        }
        let mut slopes = vec![0.0; shape.weights()];
        gradient.each_weight(|index, slope| slopes[index] = *slope);
        slopes.extend(&by_state[..shape.states]);
        slopes
    }
}
