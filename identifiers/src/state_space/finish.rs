//! From the best networks of a search to a model: training on all rows, and the observers.

use rayon::prelude::*;

use super::arena::Arena;
use super::candidate::{Candidate, step_work};
use super::member::Member;
use super::model::{Parts, StateSpace};
use super::pieces::Pieces;
use super::ranking::{Entry, median, restarted_error};
use super::stability::spectral_radius;
use super::trajectory::Trajectory;
use crate::Error;
use crate::fit::{Training, excerpt};
use crate::narx::MAX_SETTLING_STEPS;

/// The most values that the finished networks are trained on.
pub(crate) const MOST_VALUES: usize = 150_000;

/// Networks are dropped until each of the others can have this many steps.
const ENOUGH_STEPS: usize = 25;
const MOST_STEPS: usize = 100;

struct Finished {
    member: Member,
    /// The logarithm of the mean square error after restarts, with the price of running away.
    error: f64,
    /// The spectral radius of the mean ∂x⁺/∂x.
    radius: f64,
}

/// Trains as many of the ranked `entries` as `budget` allows, and makes a model of those that stay good.
pub(super) fn finish(
    mut entries: Vec<&Entry>,
    arena: &Arena,
    training: &Training,
    budget: f64,
    single: bool,
) -> Result<StateSpace, Error> {
    let scaling = &training.scaling;
    let segments = excerpt(&training.segments, scaling, MOST_VALUES / scaling.outputs().len());
    let all = arena.rewired(&segments, scaling);
    let steps = |entries: &[&Entry]| {
        let work =
            |entry: &&Entry| step_work(entry.candidate.network.shape, &all[entry.recipe.wiring]);
        (budget / entries.iter().map(work).sum::<f64>()) as usize
    };
    while entries.len() > 3 && steps(&entries) < ENOUGH_STEPS {
        entries.pop();
    }
    let steps = steps(&entries).clamp(5, MOST_STEPS);
    let retrain = |entry: &&Entry| {
        retrain(&entry.candidate, arena.pieces(entry.recipe), &all[entry.recipe.wiring], steps)
    };
    let mut finished: Vec<Finished> = entries.par_iter().with_max_len(1).map(retrain).collect();

    let usual = |finished: &[Finished], figure: fn(&Finished) -> f64| {
        median(&mut finished.iter().map(figure).collect::<Vec<_>>())
    };
    // Among many independent values a small lead is real, and only the better half is kept.
    let values = all[0].y.len() as f64 / entries[0].correlation_time;
    let middle = usual(&finished, |one| one.error);
    finished.sort_by(|a, b| a.error.total_cmp(&b.error));
    let within = |margin: f64| finished.partition_point(|one| one.error <= middle + margin);
    let kept = within((100.0 / values).min(1.0)).max(within(1.0).min(3));
    // The median of two is their mean, which would follow either one astray.
    finished.truncate(if single || kept == 2 { 1 } else { kept });
    StateSpace::new(Parts {
        scaling: scaling.clone(),
        settling_steps: settling_steps(
            usual(&finished, |one| one.radius),
            arena.lead,
            all[0].rows(),
        ),
        members: finished.into_iter().map(|one| one.member).collect(),
    })
}

fn retrain(searched: &Candidate, folded: &Pieces, all: &Pieces, steps: usize) -> Finished {
    let mut retrained = searched.moved(folded, all);
    retrained.train(all, steps);
    let [old, new] = [(searched, folded), (&retrained, all)].map(|(candidate, pieces)| {
        let errors = candidate.errors(pieces);
        let (error, fragility) = restarted_error(candidate, pieces, &errors, all);
        (error + fragility, candidate, pieces, errors)
    });
    // More training can end in a network that fits well from its trained states alone.
    let (error, candidate, pieces, errors) = if new.0 < old.0 { new } else { old };
    let (network, prior) = candidate.deploy(pieces, &errors);
    let slopes = Trajectory::of(&network, pieces, &candidate.starts).slopes;
    let radius = spectral_radius(&network.transition(&slopes), network.shape.states);
    let mut member = Member::new(network, prior, pieces);
    member.tune_observer(pieces, &candidate.starts);
    Finished { member, error, radius }
}

/// The steps in which a mode of this `radius` dies away, or 0 if its time constant is over half of the `rows`.
fn settling_steps(radius: f64, delay: usize, rows: usize) -> usize {
    let time_constant = -1.0 / libm::log(radius.max(0.5));
    let settles = (0.0..0.5 * rows as f64).contains(&time_constant);
    if settles { (delay + (20.0 * time_constant) as usize).min(MAX_SETTLING_STEPS) } else { 0 }
}
