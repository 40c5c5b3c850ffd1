//! Small least-squares problems, solved without derivatives of their own.

use dynid_estimators::batch::{LevenbergMarquardt, NormalEquations, Problem, Settings};
use dynid_estimators::dot;

/// Parameters are of order 1.
const STEP: f64 = 1e-6;

/// Lowers the sum of the `count` squared `residuals` from `parameters`, and returns it.
pub(super) fn minimise(
    parameters: &mut [f64],
    count: usize,
    steps: usize,
    residuals: &mut dyn FnMut(&[f64], &mut [f64]),
) -> f64 {
    let settings = Settings { damping: 1e-4, tolerance: 1e-3, scaled: true };
    let Ok(mut solver) = LevenbergMarquardt::new(parameters.to_vec(), settings) else {
        return f64::INFINITY;
    };
    let (values, columns) = (vec![0.0; count], vec![0.0; count * parameters.len()]);
    let cost = solver.run(&mut Differences { residuals, values, columns }, steps).cost;
    parameters.copy_from_slice(solver.parameters());
    if cost.is_nan() { f64::INFINITY } else { cost }
}

struct Differences<'a> {
    residuals: &'a mut dyn FnMut(&[f64], &mut [f64]),
    values: Vec<f64>,
    columns: Vec<f64>,
}

impl Problem for Differences<'_> {
    fn cost(&mut self, parameters: &[f64]) -> f64 {
        (self.residuals)(parameters, &mut self.values);
        dot(&self.values, &self.values)
    }

    fn linearise(&mut self, parameters: &[f64], normal: &mut NormalEquations) -> f64 {
        let (cost, count) = (self.cost(parameters), self.values.len());
        let mut moved = parameters.to_vec();
        for i in 0..parameters.len() {
            let (earlier, column) = self.columns[..(i + 1) * count].split_at_mut(i * count);
            moved[i] += STEP;
            (self.residuals)(&moved, column);
            moved[i] = parameters[i];
            column
                .iter_mut()
                .zip(&self.values)
                .for_each(|(slope, value)| *slope = (*slope - value) / STEP);
            normal.gradient[i] = dot(column, &self.values);
            for (j, other) in earlier.chunks_exact(count).chain([&*column]).enumerate() {
                normal.matrix[i * parameters.len() + j] = dot(column, other);
            }
        }
        cost
    }
}
