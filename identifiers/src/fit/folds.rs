//! Blocks of rows that are left out of a fit in turn, and any model's error on them.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Error, Horizon, Model, Record, Scale, Scaling, predict};

/// The rows are cut into about this many blocks.
const BLOCKS: usize = 12;
/// A block that moves less than this fraction of the average block is idle.
const IDLE: f64 = 1e-3;
/// The rows after a move of an input that show when it acts.
const ONSET: usize = 5;

#[derive(Clone, Debug)]
struct Block {
    segment: usize,
    rows: Range<usize>,
    /// The outputs' sum of squares about the block's own mean, standardised.
    activity: f64,
}

/// A division of some segments into blocks, which are dealt to the folds in turn.
///
/// A fold's training data keep the inputs of its blocks and lose the outputs, so a simulation runs on through them.
#[derive(Debug)]
pub(crate) struct Folds<'a> {
    segments: &'a [Record],
    scaling: &'a Scaling,
    blocks: Vec<Block>,
    count: usize,
    warmup: usize,
}

impl<'a> Folds<'a> {
    /// Makes `count` folds. Models get `warmup` rows before each block, so a segment's first rows are never left out.
    pub fn new(segments: &'a [Record], scaling: &'a Scaling, count: usize, warmup: usize) -> Self {
        let cut = |segment: usize, rows: Range<usize>, parts: usize| {
            divide(rows, parts).map(move |rows| Block {
                segment,
                activity: activity(&segments[segment], scaling, rows.clone()),
                rows,
            })
        };
        let rows: usize =
            segments.iter().map(|segment| segment.rows().saturating_sub(warmup)).sum();
        let length = rows.div_ceil(BLOCKS).max(1);
        let mut blocks = Vec::new();
        for (index, segment) in
            segments.iter().enumerate().filter(|(_, segment)| segment.rows() > warmup)
        {
            blocks.extend(cut(
                index,
                warmup..segment.rows(),
                (segment.rows() - warmup).div_ceil(length),
            ));
        }
        // The response to one step or pulse is shared out, or the fold that lost it would have nothing to learn from.
        let total = |blocks: &[Block]| blocks.iter().map(|block| block.activity).sum::<f64>();
        let share = total(&blocks) / 3.0;
        while let Some(index) =
            blocks.iter().position(|block| block.activity > share && block.rows.len() >= 2 * count)
        {
            let Block { segment, rows, .. } = blocks[index].clone();
            blocks.splice(index..=index, cut(segment, rows, count));
        }
        // Nor could that fold learn when the input acts, so the block with a lone move is never left out.
        for input in 0..scaling.inputs().len() {
            let moves = |segment: usize, rows: Range<usize>| -> f64 {
                squared_changes(&segments[segment].inputs()[input][rows])
            };
            let all: f64 = (0..segments.len())
                .map(|segment| moves(segment, 0..segments[segment].rows()))
                .sum();
            if blocks.len() > 2 * count {
                blocks.retain(|block| {
                    moves(block.segment, block.rows.start.saturating_sub(ONSET)..block.rows.end)
                        <= 0.7 * all
                });
            }
        }
        let idle = IDLE * total(&blocks) / rows as f64;
        blocks.retain(|block| block.activity >= idle * block.rows.len() as f64);
        Self { segments, scaling, blocks, count, warmup }
    }

    /// The segments, with nothing left out.
    pub fn segments(&self) -> &'a [Record] {
        self.segments
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The segments, with NaN for the outputs that `fold` leaves out.
    pub fn training(&self, fold: usize) -> Result<Vec<Record>, Error> {
        let mut outputs: Vec<_> =
            self.segments.iter().map(|segment| segment.outputs().to_vec()).collect();
        for (_, block) in self.left_out(fold) {
            outputs[block.segment]
                .iter_mut()
                .for_each(|output| output[block.rows.clone()].fill(f64::NAN));
        }
        self.segments
            .iter()
            .zip(outputs)
            .map(|(segment, outputs)| Record::new(segment.inputs().to_vec(), outputs))
            .collect()
    }

    /// The errors of a model on the blocks that `fold` leaves out.
    ///
    /// A free run starts before each block and goes on through the fold's next ones in that segment, so that both a
    /// poor start and a slow drift show.
    pub fn score(&self, model: &dyn Model, fold: usize, horizon: Horizon) -> Result<Score, Error> {
        let outputs = self.scaling.outputs();
        let mut score = Score {
            outputs: outputs.len(),
            cells: vec![(0.0, 0.0); self.blocks.len() * outputs.len()],
        };
        let blocks: Vec<_> = self.left_out(fold).collect();
        for group in
            blocks.chunk_by(|(_, a), (_, b)| a.segment == b.segment && horizon == Horizon::Free)
        {
            let segment = &self.segments[group[0].1.segment];
            for (first, (_, start)) in group.iter().enumerate() {
                let origin = self.origin(start);
                let run = segment.slice(origin..group[group.len() - 1].1.rows.end);
                let predicted = predict(model, &run, horizon, start.rows.start - origin)?;
                for (runs, (index, block)) in (1..).zip(group).skip(first) {
                    let rows = block.rows.start - origin..block.rows.end - origin;
                    for (output, scale) in outputs.iter().enumerate() {
                        let errors = rows.clone().map(|row| {
                            (run.outputs()[output][row] - predicted[output][row]) / scale.deviation
                        });
                        let (squares, count) = &mut score.cells[index * outputs.len() + output];
                        for error in errors.filter(|error| !error.is_nan()) {
                            *squares += error * error / f64::from(runs);
                            *count += 1.0 / f64::from(runs);
                        }
                    }
                }
            }
        }
        Ok(score)
    }

    /// The scores of all folds as one.
    pub fn merged(
        &self,
        score: impl Fn(usize) -> Result<Score, Error> + Sync,
    ) -> Result<Score, Error> {
        let mut scores: Vec<Score> =
            (0..self.count).into_par_iter().map(&score).collect::<Result<_, _>>()?;
        let first = scores.remove(0);
        Ok(scores.iter().fold(first, Score::merge))
    }

    /// Where the warm-up for a block starts: further back if outputs are sparse, until it holds a few.
    fn origin(&self, block: &Block) -> usize {
        let measured = |output: &Vec<f64>| {
            (0..block.rows.start).rev().filter(|&row| !output[row].is_nan()).nth(2).unwrap_or(0)
        };
        self.segments[block.segment]
            .outputs()
            .iter()
            .map(measured)
            .fold(block.rows.start - self.warmup, usize::min)
    }

    fn left_out(&self, fold: usize) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks.iter().enumerate().skip(fold).step_by(self.count)
    }
}

/// Standardised errors on left-out blocks. The scores of different folds [`merge`](Self::merge) into one.
#[derive(Clone, Debug)]
pub(crate) struct Score {
    outputs: usize,
    /// The sum of squares and the number of rows, for each block and output.
    cells: Vec<(f64, f64)>,
}

impl Score {
    pub fn merge(mut self, other: &Self) -> Self {
        self.cells
            .iter_mut()
            .zip(&other.cells)
            .for_each(|(sum, cell)| *sum = (sum.0 + cell.0, sum.1 + cell.1));
        self
    }

    /// Adds an independent error with each output's `variance` to every row.
    pub fn with_variance(mut self, variance: impl Fn(usize) -> f64) -> Self {
        for (index, (squares, rows)) in self.cells.iter_mut().enumerate() {
            *squares += *rows * variance(index % self.outputs);
        }
        self
    }

    /// One output's RMSE over its standard deviation; 1, as for its mean, if nothing was scored.
    pub fn nrmse(&self, output: usize) -> f64 {
        let (squares, rows) = self.totals(output);
        if rows > 0.0 { (squares / rows).sqrt() } else { 1.0 }
    }

    /// The mean of the outputs' [`nrmse`](Self::nrmse).
    pub fn error(&self) -> f64 {
        (0..self.outputs).map(|output| self.nrmse(output)).sum::<f64>() / self.outputs as f64
    }

    /// Whether this is as good as `best` for all that the blocks can tell: it is behind by less than the standard
    /// error of their difference, and by less than the fraction `at_most`.
    pub fn ties(&self, best: &Self, at_most: f64) -> bool {
        // √a − √b = (a − b)/(√a + √b) splits the difference of the errors into a part for each block.
        let weights: Vec<f64> = (0..self.outputs)
            .map(|output| {
                self.totals(output).1
                    * (self.nrmse(output) + best.nrmse(output))
                    * self.outputs as f64
            })
            .map(|scale| if scale > 0.0 { scale.recip() } else { 0.0 })
            .collect();
        let blocks = self.cells.chunks(self.outputs).zip(best.cells.chunks(self.outputs));
        let parts = blocks.map(|(own, other)| {
            (0..self.outputs).map(|j| weights[j] * (own[j].0 - other[j].0)).sum::<f64>()
        });
        let spread = Scale::of(parts)
            .filter(|scale| !scale.is_constant())
            .map_or(0.0, |scale| scale.deviation);
        let standard_error = spread * ((self.cells.len() / self.outputs) as f64).sqrt();
        self.error() - best.error()
            <= standard_error.clamp(5e-4 * best.error(), at_most.max(5e-4) * best.error()) + 1e-6
    }

    /// The mean over the blocks of ln(`other`'s RMSE / this RMSE), and its standard error.
    ///
    /// One block cannot decide this, as it can the total: a block with a rare event is hard only while it is left out.
    pub fn gain_over(&self, other: &Self) -> (f64, f64) {
        let rmse = |block: &[(f64, f64)]| {
            block
                .iter()
                .filter(|cell| cell.1 > 0.0)
                .map(|cell| (cell.0 / cell.1).sqrt())
                .sum::<f64>()
        };
        let blocks = self.cells.chunks(self.outputs).zip(other.cells.chunks(self.outputs));
        let gains = blocks
            .map(|(own, other)| libm::log(rmse(other) / rmse(own)))
            .filter(|gain| gain.is_finite());
        let count = gains.clone().count() as f64;
        Scale::of(gains).map_or((0.0, 0.0), |gains| (gains.mean, gains.deviation / count.sqrt()))
    }

    fn totals(&self, output: usize) -> (f64, f64) {
        self.cells
            .iter()
            .skip(output)
            .step_by(self.outputs)
            .fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1))
    }
}

/// About `budget` rows of `segments` to search on: the liveliest window from each part of the data.
pub(crate) fn excerpt(segments: &[Record], scaling: &Scaling, budget: usize) -> Vec<Record> {
    let rows: usize = segments.iter().map(Record::rows).sum();
    if rows <= budget + budget / 4 {
        return segments.to_vec();
    }
    let windows = segments.iter().flat_map(|s| {
        divide(0..s.rows(), s.rows().div_ceil(budget.div_ceil(4))).map(move |rows| (s, rows))
    });
    let windows: Vec<_> = windows
        .map(|(segment, rows)| (activity(segment, scaling, rows.clone()), segment, rows))
        .collect();
    let parts = divide(0..windows.len(), (windows.len() * budget).div_ceil(rows));
    let liveliest =
        parts.filter_map(|part| windows[part].iter().max_by(|a, b| a.0.total_cmp(&b.0)));
    liveliest.map(|(_, segment, rows)| segment.slice(rows.clone())).collect()
}

/// Cuts `rows` into `parts` ranges of nearly equal length.
pub(crate) fn divide(rows: Range<usize>, parts: usize) -> impl Iterator<Item = Range<usize>> {
    let edge = move |part: usize| rows.start + rows.len() * part / parts;
    (0..parts).map(move |part| edge(part)..edge(part + 1))
}

/// The sum of the squared differences between neighbouring values.
pub(crate) fn squared_changes(values: &[f64]) -> f64 {
    values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum()
}

fn activity(segment: &Record, scaling: &Scaling, rows: Range<usize>) -> f64 {
    let of_output = |(values, scale): (&Vec<f64>, &Scale)| {
        let local =
            Scale::of(values[rows.clone()].iter().copied()).filter(|local| !local.is_constant());
        local.map_or(0.0, |local| (local.deviation / scale.deviation).powi(2) * rows.len() as f64)
    };
    segment.outputs().iter().zip(scaling.outputs()).map(of_output).sum()
}
