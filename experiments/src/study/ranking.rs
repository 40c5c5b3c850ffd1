//! Which settings did best, and whether chance could explain it.

use std::collections::HashMap;

use super::Results;
use crate::statistics::{Ranked, holm};

/// Settings that may be compared, with the lowest median score first.
pub struct Group {
    pub standings: Vec<Standing>,
}

pub struct Standing {
    /// The setting's place in the study.
    pub setting: usize,
    /// A trial that failed or has no score counts as infinite, so that failing never helps.
    pub scores: Ranked,
    pub failed: usize,
    /// The rank test against the group's first setting. It is NaN for that setting, and for a single trial.
    pub p: f64,
    /// The same, with Holm's allowance for the number of settings in the group.
    pub p_holm: f64,
}

/// The groups, in the order of their first settings in the study.
pub fn groups(results: &Results) -> Vec<Group> {
    let study = results.study;
    let (mut members, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, setting) in study.settings.iter().enumerate() {
        let place = *places.entry(setting.describe(&study.group_by)).or_insert(members.len());
        members.resize_with(members.len().max(place + 1), Vec::new);
        members[place].push(index);
    }
    members.iter().map(|settings| Group::new(results, settings)).collect()
}

impl Group {
    fn new(results: &Results, settings: &[usize]) -> Self {
        let standing = |&setting: &usize| {
            let scores = results.of_setting(setting).map(|run| run.figure(results.study.score));
            Standing {
                setting,
                scores: Ranked::new(
                    scores.map(|score| if score.is_nan() { f64::INFINITY } else { score }),
                ),
                failed: results
                    .of_setting(setting)
                    .filter(|run| run.outcome.result.is_err())
                    .count(),
                p: f64::NAN,
                p_holm: f64::NAN,
            }
        };
        let mut standings: Vec<_> = settings.iter().map(standing).collect();
        standings.sort_by(|a, b| a.scores.median().total_cmp(&b.scores.median()));
        if let [first, rest @ ..] = &mut standings[..]
            && results.seeds.len() > 1
        {
            let p: Vec<_> =
                rest.iter().map(|other| other.scores.rank_test(&first.scores)).collect();
            for ((standing, p_holm), p) in rest.iter_mut().zip(holm(&p)).zip(p) {
                (standing.p, standing.p_holm) = (p, p_holm);
            }
        }
        Self { standings }
    }
}
