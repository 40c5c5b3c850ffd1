//! The data of a search, in every form that a candidate may train on.

use super::network::{Shape, Unit};
use super::pieces::{Feed, Pieces};
use crate::fit::Folds;
use crate::{Error, Record, Scaling};

/// How a candidate is made and trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Recipe {
    /// Which of the arena's lists of feeds it reads.
    pub wiring: usize,
    pub fold: usize,
    pub states: usize,
    pub units: usize,
    pub unit: Unit,
    /// Whether its cost takes the errors for a first-order autoregression, not for white noise.
    pub whitens: bool,
    /// Whether its units read only the state, so that the inputs act linearly, as forces and currents do.
    pub affine: bool,
}

/// The same rows for each wiring of the inputs: whole, and with each fold left out.
pub(super) struct Arena {
    whole: Vec<Pieces>,
    folded: Vec<Vec<Pieces>>,
    /// The rows at the start of each segment that only fill the delays.
    pub lead: usize,
}

impl Arena {
    pub fn new(folds: &Folds, scaling: &Scaling, wirings: &[Vec<Feed>]) -> Result<Self, Error> {
        let lead = wirings.iter().flatten().map(|feed| feed.delay).max().unwrap_or(0);
        let masked =
            (0..folds.count()).map(|fold| folds.training(fold)).collect::<Result<Vec<_>, _>>()?;
        let whole: Vec<_> = wirings
            .iter()
            .map(|feeds| Pieces::new(folds.segments(), scaling, feeds, lead))
            .collect();
        let fold = |whole: &Pieces| {
            masked
                .iter()
                .map(|masked| whole.leaving_out(&Pieces::new(masked, scaling, &whole.feeds, lead)))
                .collect()
        };
        Ok(Self { folded: whole.iter().map(fold).collect(), whole, lead })
    }

    /// Other `segments`, whole, for each wiring.
    pub fn rewired(&self, segments: &[Record], scaling: &Scaling) -> Vec<Pieces> {
        self.whole
            .iter()
            .map(|whole| Pieces::new(segments, scaling, &whole.feeds, self.lead))
            .collect()
    }

    pub fn wirings(&self) -> usize {
        self.whole.len()
    }

    pub fn folds(&self) -> usize {
        self.folded[0].len()
    }

    /// The number of measured values.
    pub fn values(&self) -> usize {
        self.whole[0].counts.iter().filter(|&&counts| counts).count()
    }

    pub fn whole(&self, recipe: Recipe) -> &Pieces {
        &self.whole[recipe.wiring]
    }

    pub fn pieces(&self, recipe: Recipe) -> &Pieces {
        &self.folded[recipe.wiring][recipe.fold]
    }

    pub fn shape(&self, recipe: Recipe) -> Shape {
        let Pieces { inputs, outputs, .. } = *self.whole(recipe);
        Shape { states: recipe.states, inputs, outputs, units: recipe.units }
    }

    /// The inputs backwards in time and multiplied by `gain`, then delayed as `recipe` reads them.
    pub fn unseen_input(&self, recipe: Recipe, gain: f64) -> Vec<f64> {
        let (source, feeds) = (&self.whole[0], &self.whole(recipe).feeds);
        let last = source.rows() - 1;
        let value = |row: usize, index: usize| {
            let row = last - row.saturating_sub(feeds[index].delay);
            gain * source.u(&(row..row + 1))[index]
        };
        (0..=last).flat_map(|row| (0..feeds.len()).map(move |index| value(row, index))).collect()
    }
}
