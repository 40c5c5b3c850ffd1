//! The search for static curves: knots are added and dropped by Schwarz's criterion.

use rayon::prelude::*;

use super::curve::{Curve, Knot, MAX_KNOTS};
use super::search::{Fitted, JOINT_INPUTS, Search, best, evidence};
use super::transfer::Transfer;
use crate::Scale;
use crate::engine::Settings;

/// The places at which a new knot is tried.
const PLACES: usize = 6;
/// A search is worth while if a knot at each of them gains more than this, as few straight plants let them.
const CHANCE: f64 = 16.0;

/// Where a curve is: on an input, or else on the output.
type Site = Option<usize>;

impl<'a> Search<'a, '_> {
    /// Tries a curve on each input and on the output.
    pub fn bend(&mut self) {
        let inputs: Vec<usize> =
            self.best.dynamics.response.channels.iter().map(|channel| channel.input).collect();
        let linear = self.best.clone();
        self.bend_at(None);
        // A curve on the output can stand in for one on the input, and must not keep that from being found.
        let on_output = std::mem::replace(&mut self.best, linear);
        if !self.is_brief {
            inputs.iter().for_each(|&input| self.bend_at(Some(input)));
        }
        if !self.best.dynamics.response.is_linear() {
            self.bend_at(None);
        }
        self.consider(vec![on_output]);
        if !self.best.dynamics.response.is_linear() && inputs.len() <= JOINT_INPUTS {
            inputs.iter().for_each(|&input| self.walk(input));
        }
    }

    fn bend_at(&mut self, site: Site) {
        let values: Vec<f64> = match site {
            Some(input) => self.data.u(&(0..self.data.rows()))[input..]
                .iter()
                .step_by(self.data.inputs)
                .copied()
                .collect(),
            None => self
                .parts()
                .into_iter()
                .reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
                .unwrap_or_default(),
        };
        let Some(Scale { min, max, .. }) = Scale::of(values.iter().copied()) else { return };
        // A knot is a place and a slope, and needs that many more levels than a line does.
        let mut levels: Vec<i64> = values
            .iter()
            .map(|value| (50.0 * (value - min) / (max - min)).round() as i64)
            .collect();
        levels.sort_unstable();
        levels.dedup();
        let most = (levels.len().saturating_sub(3) / 2).min(MAX_KNOTS);
        if most == 0 || self.bounds.progress.is_stopped() {
            return;
        }
        let probe = self.with_curve(&self.best, site, straight(PLACES.min(most), min, max), 10);
        if probe.gain_over(&self.best, 1.0) < CHANCE {
            return;
        }
        let places = straight(PLACES, min, max);
        let grown = |from: &Fitted<'a>| {
            let with_knot = |knot: &Knot| {
                let mut curve =
                    curve_at(from, site).cloned().unwrap_or(Curve { knots: Vec::new(), ..places });
                curve.knots.push(*knot);
                // A sharp corner gives its place no slope to follow.
                curve.softness = curve.softness.max(places.softness / 2.0);
                self.with_curve(from, site, curve, 5)
            };
            best(places.knots.par_iter().map(with_knot).collect()).map(|fit| self.fit(fit))
        };
        let shrunk = |from: &Fitted<'a>| {
            let curve = curve_at(from, site)?;
            let without = |index: usize| {
                let mut curve = curve.clone();
                let gone = curve.knots.remove(index);
                let distance = |knot: &Knot| (knot.at - gone.at).abs();
                curve.knots.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)))?.bend +=
                    gone.bend;
                Some(self.with_curve(from, site, curve, 8))
            };
            best((0..curve.knots.len()).into_par_iter().filter_map(without).collect())
                .map(|fit| self.fit(fit))
        };
        // Knots often pay only in pairs, so each walk looks two steps past its best.
        let walk = |from: Fitted<'a>, step: &dyn Fn(&Fitted<'a>) -> Option<Fitted<'a>>| {
            let (mut path, mut best) = (vec![from], 0);
            while path.len() <= best + 2
                && let Some(next) = step(&path[path.len() - 1])
            {
                best = if evidence(&next, &path[best]) > 0.0 { path.len() } else { best };
                path.push(next);
            }
            path
        };
        let mut fits = walk(self.coloured(probe), &shrunk);
        let knots = |fit: &Fitted<'a>| curve_at(fit, site).map_or(0, |curve| curve.knots.len());
        let from = best(fits.clone()).unwrap_or_else(|| self.best.clone());
        fits.extend(walk(from, &|fit| (knots(fit) < most).then(|| grown(fit))?));
        self.consider(fits);
        self.best = self.coloured(self.best.clone());
    }

    fn with_curve(&self, from: &Fitted<'a>, site: Site, curve: Curve, steps: usize) -> Fitted<'a> {
        let mut response = from.dynamics.response.clone();
        match response.channels.iter_mut().find(|channel| Some(channel.input) == site) {
            Some(channel) => channel.curve = Some(curve),
            None => response.curve = Some(curve),
        }
        let mut start = from.with(Transfer::new(response, from.dynamics.rests, true, self.bounds));
        start.starts.clone_from(&from.starts);
        // A knot that does not bend yet says nothing of its place, and would be thrown anywhere.
        for (holds_knots, steps) in [(true, 2), (false, steps)] {
            start.dynamics = start.dynamics.with(start.dynamics.response.clone());
            start.dynamics.holds_knots = holds_knots;
            start.fit(self.data, Settings { tolerance: 0.1, ..Settings::steps(steps) });
        }
        start
    }
}

fn curve_at<'f>(fit: &'f Fitted<'_>, site: Site) -> Option<&'f Curve> {
    let response = &fit.dynamics.response;
    response
        .channels
        .iter()
        .find(|channel| Some(channel.input) == site)
        .map_or(&response.curve, |channel| &channel.curve)
        .as_ref()
}

/// A straight line with `count` knots that do not bend yet, spread evenly between `low` and `high`.
pub(super) fn straight(count: usize, low: f64, high: f64) -> Curve {
    let spacing = (high - low) / (count + 1) as f64;
    let knots = (1..=count).map(|index| Knot { at: low + spacing * index as f64, bend: 0.0 });
    Curve { slope: 1.0, softness: 0.3 * spacing, knots: knots.collect() }
}
