//! The cost of a point, and its normal equations.
//!
//! The cost is Σ loss(innovation² / (σ² τ)) + Σ precision · (unknown − mean)² + penalty², which is −2 ln(posterior) for
//! fixed σ and τ. The unknowns are the parameters of the dynamics, those of each output's colour, and each run's first
//! state.

use std::ops::Range;

use dynid_estimators::dot;
use faer::Mat;
use rayon::prelude::*;

use super::arma::{Arma, Filter};
use super::arrow::Arrow;
use super::data::{Data, FAR, divide, hold};
use super::dynamics::difference_step;
use super::erased::AnyDynamics;
use super::jacobian::{Jacobian, Weighting, bucket, padded, random_sign, sharing};
use super::noise::{Noise, loss, weight};
use super::prior::Prior;

/// Runs are shared among threads in groups of about this many rows. The groups depend on the data alone, and so do
/// the bits of every sum.
const GROUP_ROWS: usize = 3000;
const MOST_GROUPS: usize = 8;

/// How an [`Estimate`](super::Estimate) is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The most steps.
    pub steps: usize,
    /// A step that gains less than this ends the fit. Moving a parameter by its standard error costs 1.
    pub tolerance: f64,
    /// Innovations count as one in τ to this power: 1 is wary, and 0 takes them as independent.
    pub caution: f64,
    /// Whether JᵀJ is sketched and steps follow geodesics, which suits many parameters in curved valleys.
    pub sketches: bool,
    /// Whether outputs are weighted only halfway towards their precision. Where they compete for too few states, the
    /// cleanest would otherwise take them all.
    pub evens_outputs: bool,
    /// Whether the noise is known, and so neither fitted nor measured.
    pub holds_noise: bool,
    /// Whether the pull of a large innovation fades. If not, the loss is quadratic throughout.
    pub has_heavy_tails: bool,
}

impl Settings {
    /// The usual settings, with at most so many steps.
    pub const fn steps(steps: usize) -> Self {
        Self {
            steps,
            tolerance: 0.02,
            caution: 1.0,
            sketches: false,
            evens_outputs: false,
            holds_noise: false,
            has_heavy_tails: true,
        }
    }
}

/// Values of all unknowns, and what follows from them.
pub(super) struct Point<'d> {
    pub unknowns: Vec<f64>,
    pub dynamics: Box<dyn AnyDynamics<'d> + 'd>,
    pub armas: Vec<Arma>,
    pub errors: Vec<f64>,
    pub residuals: Vec<f64>,
    /// For each output, what turned its innovations into residuals.
    scales: Vec<f64>,
}

/// The problem near a point.
pub(super) struct Normal {
    /// JᵀJ of the residuals and the penalty.
    pub arrow: Arrow,
    /// Half the gradient of the whole cost.
    pub gradient: Vec<f64>,
    /// Each run's sketched rows.
    sketches: Vec<Vec<f64>>,
    factors: Vec<f64>,
}

pub(super) struct Objective<'a> {
    data: &'a Data,
    lead: usize,
    pub counts: Vec<bool>,
    /// For each output, one over the deviation that its innovations count with.
    pub scales: Vec<f64>,
    pub priors: Vec<Prior>,
    /// The number of parameters of the dynamics, and of all that the runs share.
    pub parameters: usize,
    pub shared: usize,
    pub sharing: Option<usize>,
    /// What is added to each residual, or nothing.
    pub perturbation: Vec<f64>,
    /// What turns a parameter's entry of JᵀJ into its mean square effect.
    effect_scale: f64,
    has_heavy_tails: bool,
}

impl<'a> Objective<'a> {
    pub fn new(
        dynamics: &dyn AnyDynamics<'_>,
        noise: &[Noise],
        data: &'a Data,
        settings: Settings,
    ) -> Self {
        let mut counts = data.counts.clone();
        data.heads(dynamics.lead()).for_each(|cells| counts[cells].fill(false));
        let mean =
            |term: &dyn Fn(&Noise) -> f64| noise.iter().map(term).sum::<f64>() / noise.len() as f64;
        let tempered =
            |noise: &Noise| noise.variance * libm::pow(noise.correlation_time, settings.caution);
        let typical = libm::exp(mean(&|noise| libm::log(tempered(noise))));
        let variance = |noise: &Noise| {
            if settings.evens_outputs {
                (typical * tempered(noise)).sqrt()
            } else {
                tempered(noise)
            }
        };
        let mut priors = dynamics.priors(noise);
        let parameters = priors.len();
        priors.extend(
            noise
                .iter()
                .filter(|_| !settings.holds_noise)
                .flat_map(|one| one.arma.priors(data.rows())),
        );
        let (shared, values) = (priors.len(), counts.iter().filter(|&&counts| counts).count());
        priors
            .extend(data.runs.iter().flat_map(|run| dynamics.start_priors(&data.run(run), noise)));
        let spread = mean(&|noise| noise.variance.min(1.0) * noise.correlation_time);
        Self {
            data,
            lead: dynamics.lead(),
            counts,
            scales: noise.iter().map(|noise| variance(noise).sqrt().recip()).collect(),
            priors,
            parameters,
            shared,
            sharing: settings.sketches.then(|| sharing(values, parameters)),
            perturbation: Vec::new(),
            has_heavy_tails: settings.has_heavy_tails,
            effect_scale: spread * data.outputs as f64 / values.max(1) as f64,
        }
    }

    /// The point with these `unknowns`, each held within its bounds. The rest is as in `dynamics` and `armas`.
    pub fn point<'d>(
        &self,
        dynamics: &dyn AnyDynamics<'d>,
        armas: &[Arma],
        mut unknowns: Vec<f64>,
    ) -> Point<'d> {
        for (value, prior) in unknowns.iter_mut().zip(&self.priors) {
            *value = hold(*value, prior.low, prior.high);
        }
        let (dynamics, mut armas) = (dynamics.at(&unknowns[..self.parameters]), armas.to_vec());
        let colours = armas.iter_mut().flat_map(|arma| &mut arma.parameters);
        colours.zip(&unknowns[self.parameters..self.shared]).for_each(|(to, from)| *to = *from);
        let errors = errors(&*dynamics, self.data, &unknowns[self.shared..]);
        self.weigh(Point {
            unknowns,
            dynamics,
            armas,
            errors,
            residuals: Vec::new(),
            scales: Vec::new(),
        })
    }

    /// The same point, with the residuals of this objective.
    pub fn weigh<'d>(
        &self,
        Point { unknowns, dynamics, armas, errors, .. }: Point<'d>,
    ) -> Point<'d> {
        let (mut residuals, mut scales) = (vec![0.0; errors.len()], self.scales.clone());
        for (output, (arma, scale)) in armas.iter().zip(&mut scales).enumerate() {
            let (innovations, widening) = whiten(arma, self.data, &self.counts, &errors, output);
            let cells = residuals[output..].iter_mut().step_by(armas.len());
            cells.zip(innovations).for_each(|(cell, innovation)| *cell = *scale * innovation);
            *scale *= widening;
        }
        residuals.iter_mut().zip(&self.perturbation).for_each(|(residual, by)| *residual += by);
        Point { unknowns, dynamics, armas, errors, residuals, scales }
    }

    pub fn cost(&self, point: &Point<'_>) -> f64 {
        let loss = |square: f64| if self.has_heavy_tails { loss(square) } else { square };
        let losses: f64 = point.residuals.iter().map(|residual| loss(residual * residual)).sum();
        losses + self.prior_cost(point)
    }

    pub fn prior_cost(&self, point: &Point<'_>) -> f64 {
        let pairs = point.unknowns.iter().zip(&self.priors);
        let squares: f64 =
            pairs.map(|(value, prior)| prior.precision * (value - prior.mean).powi(2)).sum();
        squares + point.dynamics.penalty(None).powi(2)
    }

    /// The normal equations at `point`. The priors on effects get their precision here.
    pub fn linearise(&mut self, point: &Point<'_>) -> Normal {
        let mut normal = self.linearise_residuals(point, |_| true);
        for (index, prior) in self.priors.iter_mut().enumerate() {
            if prior.effect_precision > 0.0 {
                let effect = normal.arrow.shared[(index, index)] * self.effect_scale;
                prior.precision = hold(prior.effect_precision * effect, 0.0, 1e200);
            }
            normal.gradient[index] += prior.precision * (point.unknowns[index] - prior.mean);
        }
        let mut slopes = vec![0.0; self.parameters];
        let penalty = point.dynamics.penalty(Some(&mut slopes));
        for (i, slope) in slopes.iter().enumerate().filter(|_| penalty != 0.0) {
            normal.gradient[i] += penalty * slope;
            (0..=i).for_each(|j| normal.arrow.shared[(i, j)] += slope * slopes[j]);
        }
        normal
    }

    /// Without priors, and with only those values in the gradient that `pull`.
    pub fn linearise_residuals(&self, point: &Point<'_>, pulls: impl Fn(usize) -> bool) -> Normal {
        let weight = |residual: f64| if self.has_heavy_tails { weight(residual) } else { 1.0 };
        let factors: Vec<f64> = (point.residuals.iter().enumerate())
            .map(|(cell, &residual)| match self.sharing {
                Some(2..) => random_sign(cell) * weight(residual),
                _ => weight(residual),
            })
            .collect();
        let pull =
            |cell: usize| if pulls(cell) { factors[cell] * point.residuals[cell] } else { 0.0 };
        let (runs, starts) = (self.data.runs.len(), self.starts());
        let weighting = Weighting {
            counts: &self.counts,
            residuals: (0..factors.len()).map(pull).collect(),
            factors,
            scales: point.scales.clone(),
            filters: point.armas.iter().map(|arma| (Filter::new(arma), arma.order())).collect(),
            colour_slopes: self.colour_slopes(point),
            columns: self.parameters + starts,
            sharing: self.sharing,
        };
        let groups = (self.data.rows() * (1 + self.shared / 500) / GROUP_ROWS)
            .clamp(1, MOST_GROUPS.min(runs).max(1));
        let groups: Vec<_> = divide(0..runs, groups).collect();
        let groups: Vec<_> = groups
            .into_par_iter()
            .map(|runs| self.linearise_runs(point, &weighting, runs))
            .collect();

        let mut shared = Mat::zeros(self.shared, self.shared);
        let (mut own, mut cross) = (Vec::new(), Mat::zeros(runs * starts, self.shared));
        let (mut gradient, mut sketches) = (vec![0.0; self.shared], Vec::new());
        for (gram, slopes, parts) in groups {
            for j in 0..self.shared {
                gradient[j] += slopes[self.column(j)];
                (j..self.shared)
                    .for_each(|i| shared[(i, j)] += gram[(self.column(i), self.column(j))]);
            }
            for (block, slopes, sketch) in parts {
                let rows = cross.subrows_mut(gradient.len() - self.shared, starts);
                { rows }.copy_from(block.subcols(0, self.shared));
                own.extend((starts > 0).then(|| block.subcols(self.shared, starts).to_owned()));
                gradient.extend(slopes);
                sketches.push(sketch);
            }
        }
        Normal {
            arrow: Arrow { shared, own, cross },
            gradient,
            sketches,
            factors: weighting.factors,
        }
    }

    /// JᵀJ and Jᵀr of some runs. Each run's part has the rows of both for its first state, and its sketch.
    fn linearise_runs(
        &self,
        point: &Point<'_>,
        weighting: &Weighting<'_>,
        runs: Range<usize>,
    ) -> (Mat<f64>, Vec<f64>, Vec<RunPart>) {
        let (size, starts, first) = (weighting.size(), self.starts(), self.parameters);
        let (mut gram, mut gradient) = (Mat::zeros(size, size), vec![0.0; weighting.width()]);
        let part = |index: usize| {
            let rows = &self.data.runs[index];
            let cell = (rows.start + self.lead) * self.data.outputs;
            let mut jacobian = Jacobian::new(weighting, cell, &mut gram, &mut gradient);
            if weighting.columns == 0 {
                let stride = jacobian.stride();
                jacobian.push(&vec![0.0; self.data.cells(rows).len() * stride], stride);
            } else if rows.len() > self.lead {
                let start = &point.unknowns[self.shared + index * starts..][..starts];
                point.dynamics.sensitivities(&self.data.run(rows), start, &mut jacobian);
            }
            let sketch = jacobian.finish();
            let block = Mat::from_fn(starts, size, |i, j| {
                let other = if j < self.shared { self.column(j) } else { first + j - self.shared };
                gram[(other.max(first + i), other.min(first + i))]
            });
            gram.subrows_mut(first, starts).fill(0.0);
            gram.subcols_mut(first, starts).fill(0.0);
            (block, gradient[first..][..starts].iter_mut().map(std::mem::take).collect(), sketch)
        };
        let parts = runs.map(part).collect();
        (gram, gradient, parts)
    }

    /// Jᵀr″ along `velocity`, from r″ ≈ 2 (r(θ + h v) − r(θ) − h J v) / h².
    pub fn curvature(&self, point: &Point<'_>, normal: &Normal, velocity: &[f64]) -> Vec<f64> {
        const REACH: f64 = 0.1;
        let moved = point.unknowns.iter().zip(velocity).map(|(value, along)| value + REACH * along);
        let moved = self.point(&*point.dynamics, &point.armas, moved.collect());
        let (width, sharing) = (self.width(), self.sharing.unwrap_or(1));
        let of_run = |(index, (run, sketch)): (usize, (&Range<usize>, &Vec<f64>))| {
            let (mut changes, mut step) = (vec![0.0; sketch.len() / width], vec![0.0; width]);
            for (seen, cell) in self.data.cells(run).filter(|&cell| self.counts[cell]).enumerate() {
                let change = moved.residuals[cell] - point.residuals[cell];
                changes[bucket(seen, sharing)] += normal.factors[cell] * change;
            }
            self.places(index)
                .for_each(|(i, column)| step[column] = moved.unknowns[i] - point.unknowns[i]);
            (changes, step)
        };
        let runs: Vec<_> =
            self.data.runs.iter().zip(&normal.sketches).enumerate().map(of_run).collect();
        self.pull_of_sketch(normal, |run, place, row| {
            (runs[run].0[place] - dot(row, &runs[run].1)) * 2.0 / (REACH * REACH)
        })
    }

    /// Jᵀr for the sketched J, where `residual` gives r from a run, the place of a row in its sketch, and that row.
    pub fn pull_of_sketch(
        &self,
        normal: &Normal,
        mut residual: impl FnMut(usize, usize, &[f64]) -> f64,
    ) -> Vec<f64> {
        let mut pull = vec![0.0; self.priors.len()];
        for (run, sketch) in normal.sketches.iter().enumerate() {
            let mut sum = vec![0.0; self.width()];
            pulp::Arch::new().dispatch(|| {
                for (place, row) in sketch.chunks_exact(sum.len()).enumerate() {
                    let residual = residual(run, place, row);
                    sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += residual * entry);
                }
            });
            self.places(run).for_each(|(i, column)| pull[i] += sum[column]);
        }
        pull
    }

    /// For each parameter of a colour, its output and the derivatives of that output's residuals.
    fn colour_slopes(&self, point: &Point<'_>) -> Vec<(usize, Vec<f64>)> {
        let armas = point.armas.iter().enumerate().filter(|_| self.shared > self.parameters);
        let places =
            armas.flat_map(|(output, arma)| (0..arma.size()).map(move |index| (output, index)));
        let slopes = |(output, index): (usize, usize)| {
            let mut moved = point.armas[output].clone();
            let step = 10.0 * difference_step(moved.parameters[index]);
            moved.parameters[index] += step;
            let mut column = whiten(&moved, self.data, &self.counts, &point.errors, output).0;
            let (scale, rate) = (self.scales[output], step.recip());
            for (value, cell) in column.iter_mut().zip((output..).step_by(self.data.outputs)) {
                let base = point.residuals[cell] - self.perturbation.get(cell).unwrap_or(&0.0);
                *value = (scale * *value - base) * rate;
            }
            (output, column)
        };
        places.map(slopes).collect()
    }

    /// The length of a row of the Jacobian.
    fn width(&self) -> usize {
        padded(self.shared + self.starts())
    }

    /// The unknowns that a run depends on, each with its place in a row of the Jacobian.
    fn places(&self, run: usize) -> impl Iterator<Item = (usize, usize)> {
        let own = (0..self.starts())
            .map(move |i| (self.shared + run * self.starts() + i, self.parameters + i));
        (0..self.shared).map(|i| (i, self.column(i))).chain(own)
    }

    /// The unknowns of each run.
    fn starts(&self) -> usize {
        (self.priors.len() - self.shared) / self.data.runs.len().max(1)
    }

    /// Where a shared unknown lies in a row of the Jacobian, which has the first state before the colours.
    fn column(&self, unknown: usize) -> usize {
        if unknown < self.parameters { unknown } else { unknown + self.starts() }
    }
}

type RunPart = (Mat<f64>, Vec<f64>, Vec<f64>);

/// The simulation less the measurement, laid out as `data.y`. It is NaN only where that is.
pub(super) fn errors(dynamics: &dyn AnyDynamics<'_>, data: &Data, starts: &[f64]) -> Vec<f64> {
    let (mut errors, count) = (vec![0.0; data.y.len()], starts.len() / data.runs.len().max(1));
    let mut rest = &mut errors[..];
    let parts =
        data.runs.iter().map(|run| rest.split_off_mut(..data.cells(run).len()).unwrap_or_default());
    let grain = (GROUP_ROWS * data.runs.len()).div_ceil(data.rows().max(1));
    parts.collect::<Vec<_>>().into_par_iter().enumerate().with_min_len(grain).for_each(
        |(index, errors)| {
            let run = data.run(&data.runs[index]);
            dynamics.simulate(&run, &starts[index * count..][..count], errors);
            errors
                .iter_mut()
                .zip(run.y)
                .for_each(|(error, y)| *error = hold(*error, -FAR, FAR) - y);
        },
    );
    errors
}

/// One output's innovations by row, with 0 where a value does not count, and the factor that they were widened by.
///
/// Each is divided by its own deviation and multiplied by the geometric mean of those, so that least squares is
/// maximum likelihood (Ansley 1979).
pub fn whiten(
    arma: &Arma,
    data: &Data,
    counts: &[bool],
    errors: &[f64],
    output: usize,
) -> (Vec<f64>, f64) {
    let mut innovations = vec![0.0; data.rows()];
    let cells = errors.chunks_exact(data.outputs).zip(counts.chunks_exact(data.outputs));
    for (value, (errors, counts)) in innovations.iter_mut().zip(cells) {
        *value = if counts[output] { errors[output] } else { 0.0 };
    }
    if arma.size() == 0 {
        return (innovations, 1.0);
    }
    let (fresh, counts) = (Filter::new(arma), |row: usize| counts[row * data.outputs + output]);
    let (mut logarithm, mut product, mut values) = (0.0, 1.0, 0);
    for run in &data.runs {
        let (mut filter, mut state, mut row) = (fresh.clone(), Default::default(), run.start);
        while row < run.end {
            let end = if filter.is_steady() {
                (row..run.end).find(|&row| !counts(row)).unwrap_or(run.end)
            } else {
                row
            };
            filter.follow_steadily(&mut state, &mut innovations[row..end]);
            values += end - row;
            if end < run.end {
                innovations[end] = filter
                    .follow(&mut state, counts(end).then_some(innovations[end]))
                    * filter.scale;
                (product, values) = if counts(end) {
                    (product * filter.scale, values + 1)
                } else {
                    (product, values)
                };
            }
            if product < 1e-100 {
                (logarithm, product) = (logarithm + libm::log(product), 1.0);
            }
            row = end + 1;
        }
    }
    let widening = libm::exp(-(logarithm + libm::log(product)) / values.max(1) as f64);
    innovations.iter_mut().for_each(|innovation| *innovation *= widening);
    (innovations, widening)
}
