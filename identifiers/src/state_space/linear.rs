//! The linear networks from which the others grow.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::arena::{Arena, Recipe};
use super::candidate::Candidate;
use super::network::{MAX_STATES, Unit};
use super::ranking::{Entry, median, restarted_error};
use super::realisation::{Realisation, filter_bank};

/// The first recipe of all: one state and no units.
pub(super) const SIMPLEST: Recipe = Recipe {
    wiring: 0,
    fold: 0,
    states: 1,
    units: 0,
    unit: Unit::Sigmoid,
    whitens: false,
    affine: false,
};

/// Linear networks, each fitted when it is first needed.
pub(super) struct LinearStarts<'a> {
    arena: &'a Arena,
    /// For each wiring.
    realisations: Vec<Vec<Realisation>>,
    /// For each wiring and order, the network on all rows, and the logarithm of its error.
    on_whole: BTreeMap<(usize, usize), (Candidate, f64)>,
    on_folds: Vec<Entry>,
    /// The work done so far.
    pub work: f64,
}

impl<'a> LinearStarts<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        let realise = |wiring| {
            let pieces = arena.whole(Recipe { wiring, ..SIMPLEST });
            [3, 10, 30]
                .into_par_iter()
                .filter_map(|lags| Realisation::of_arx(pieces, lags, MAX_STATES))
                .collect()
        };
        let realisations = (0..arena.wirings()).map(realise).collect();
        Self { arena, realisations, on_whole: BTreeMap::new(), on_folds: Vec::new(), work: 0.0 }
    }

    /// The last order up to `most` that cuts the mean square error by a fifth, looking three orders ahead.
    pub fn order(&mut self, wiring: usize, most: usize, work_limit: f64) -> usize {
        let (mut order, mut error) = (1, f64::INFINITY);
        for states in 1..=most {
            if states > order + 3 || (states > 2 && self.work > work_limit) {
                break;
            }
            let next = self.fit_whole(Recipe { wiring, states, ..SIMPLEST });
            if next < error + libm::log(0.8) {
                (order, error) = (states, next);
            }
        }
        order
    }

    /// Fits the linear networks that `recipes` start from, and returns those that are new, judged.
    pub fn prepare(&mut self, recipes: &[Recipe]) -> Vec<Entry> {
        let mut wanted = Vec::new();
        for recipe in recipes.iter().map(|&recipe| without_units(recipe)) {
            if !wanted.contains(&recipe) && self.start(recipe).is_none() {
                self.fit_whole(recipe);
                wanted.push(recipe);
            }
        }
        let fit = |recipe: Recipe| {
            let (whole, pieces) = (self.arena.whole(recipe), self.arena.pieces(recipe));
            let mut candidate =
                self.on_whole[&(recipe.wiring, recipe.states)].0.moved(whole, pieces);
            candidate.whitens = recipe.whitens;
            let mut entry = Entry::trained(recipe, candidate, self.arena, 10);
            entry.candidate.normalise(pieces);
            entry
        };
        let entries: Vec<Entry> = wanted.into_par_iter().with_max_len(1).map(fit).collect();
        self.work += entries.iter().map(|entry| entry.work).sum::<f64>();
        self.on_folds.extend(entries.iter().cloned());
        entries
    }

    /// The usual correlation time of the errors of the networks that are prepared, of which there must be one.
    pub fn correlation_time(&self) -> f64 {
        median(&mut self.on_folds.iter().map(|entry| entry.correlation_time).collect::<Vec<_>>())
    }

    /// The linear network that `recipe` starts from, once it is prepared.
    pub fn start(&self, recipe: Recipe) -> Option<&Candidate> {
        self.on_folds
            .iter()
            .find(|entry| entry.recipe == without_units(recipe))
            .map(|entry| &entry.candidate)
    }

    /// Gives each realisation a few steps, and the best one some more.
    fn fit_whole(&mut self, recipe: Recipe) -> f64 {
        let key = (recipe.wiring, recipe.states);
        if let Some((_, error)) = self.on_whole.get(&key) {
            return *error;
        }
        let pieces = self.arena.whole(recipe);
        let realised =
            self.realisations[recipe.wiring].iter().filter_map(|one| one.network(recipe.states));
        let networks: Vec<_> = realised.chain([filter_bank(pieces, recipe.states)]).collect();
        let train = |mut candidate: Candidate, steps| {
            let work = candidate.train(pieces, steps);
            candidate.normalise(pieces);
            (
                restarted_error(&candidate, pieces, &candidate.errors(pieces), pieces).0,
                candidate,
                work,
            )
        };
        let mut tries: Vec<_> = networks
            .into_par_iter()
            .map(|network| train(Candidate::new(network, pieces), 5))
            .collect();
        self.work += tries.iter().map(|(.., work)| work).sum::<f64>();
        tries.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (error, candidate, work) = train(tries.swap_remove(0).1, 15);
        self.work += work;
        self.on_whole.insert(key, (candidate, error));
        error
    }
}

fn without_units(recipe: Recipe) -> Recipe {
    Recipe { units: 0, unit: SIMPLEST.unit, affine: false, ..recipe }
}
