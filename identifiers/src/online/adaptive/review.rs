//! Deciding which term to add or drop.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::window_fit::{Trial, WindowFit};
use super::{AdaptiveRls, Change, MAX_ACTIVE, Member};

/// The most changes that one review makes.
pub(super) const MOST_CHANGES: usize = 4;
/// A term joins when its squared t statistic passes 2·ln(candidates), about the largest that noise gives, by this.
const JOINING_MARGIN: f64 = 12.0;
/// A term leaves when its squared t statistic is below this.
const LEAVING: f64 = 4.0;
/// The window can judge a term only if it varies by this share of the most that it has.
const EXCITED: f64 = 0.01;
/// The most promising candidates, which get an exact test.
const SHORTLIST: usize = 5;
/// If one of them passes, so many are tested. A term that mimics the right one would be hard to dislodge later.
const LONG_LIST: usize = 32;

/// The search for a needed term. A closure in its place is not inlined, and so misses the vector instructions.
struct Needed<'a>(&'a mut AdaptiveRls);

impl pulp::WithSimd for Needed<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Option<usize> {
        self.0.fit_members(1.0);
        self.0.needed()
    }
}

impl AdaptiveRls {
    /// Adds and drops terms, as the window calls for.
    pub(super) fn review(&mut self) -> Result<(), dynid_estimators::Error> {
        while self.changes.len() < MOST_CHANGES
            && self.state.window.len() >= 2 * self.state.members.len() + 10
        {
            let change = pulp::Arch::new().dispatch(Needed(self)).map(Change::Added);
            let Some(change) = change.or_else(|| self.idle().map(Change::Dropped)) else { break };
            match change {
                Change::Added(candidate) if !self.add(candidate)? => break,
                Change::Added(_) => {}
                Change::Dropped(candidate) => self.drop(candidate)?,
            }
            self.changes.push(change);
        }
        Ok(())
    }

    #[inline(always)]
    fn fit_members(&mut self, forgetting: f64) {
        let members = self.state.members.iter().map(|member| member.candidate);
        self.fit.fit(&self.state.window, members, forgetting);
    }

    /// The candidate that explains most of the residual, if that is more than chance would.
    #[inline(always)]
    fn needed(&mut self) -> Option<usize> {
        let count = self.weights.len();
        if self.state.members.len() == MAX_ACTIVE.min(count) {
            return None;
        }
        self.screen();
        let threshold = 2.0 * libm::log(count as f64) + JOINING_MARGIN;
        let passes =
            |trial: &Trial, fit: &WindowFit| trial.gain() > threshold * fit.noise(trial.gain());
        let mut best = (0, Trial::default());
        for tested in 0..LONG_LIST {
            if tested == SHORTLIST && !passes(&best.1, &self.fit) {
                break;
            }
            let candidate =
                (0..count).max_by(|&a, &b| self.promise[a].total_cmp(&self.promise[b]))?;
            if std::mem::replace(&mut self.promise[candidate], -1.0) < 0.0 {
                break;
            }
            let trial = self.fit.trial(&self.state.window, candidate);
            self.state.unique[candidate] =
                if trial.unique > 0.0 { trial.unique } else { trial.total };
            if trial.gain() > best.1.gain() {
                best = (candidate, trial);
            }
        }
        passes(&best.1, &self.fit).then_some(best.0)
    }

    /// Estimates each candidate's gain (r·x)²/|x⊥|² in one pass over the window. Members get −1.
    ///
    /// x⊥ is the part of x outside the members' span, and would take a projection for each candidate. But for random
    /// signs g with that span taken out, (g·x)² is |x⊥|² on average, so two such probes refresh a running estimate.
    #[inline(always)]
    fn screen(&mut self) {
        self.state.screenings = self.state.screenings.wrapping_add(1);
        let mut random = ChaCha8Rng::seed_from_u64(self.state.screenings);
        let probes = [self.fit.probe(&mut random), self.fit.probe(&mut random)];
        let (products, [firsts, seconds]) = (&mut self.promise[..], &mut self.echoes);
        for sums in [&mut *products, firsts, seconds] {
            sums.fill(0.0);
        }
        let (window, residual) = (&self.state.window, self.fit.residual());
        let mut rows = window.rows().enumerate().map(|(age, row)| {
            (&row[..self.weights.len()], [residual[age], probes[0][age], probes[1][age]])
        });
        // Four rows at a time save three quarters of the loads and stores of the sums.
        while let Some(oldest) = rows.next() {
            let mut next = || rows.next().unwrap_or((oldest.0, [0.0; 3]));
            let [(a, of_a), (b, of_b), (c, of_c), (d, of_d)] = [oldest, next(), next(), next()];
            let sums = products.iter_mut().zip(&mut *firsts).zip(&mut *seconds);
            for (((product, first), second), (((a, b), c), d)) in
                sums.zip(a.iter().zip(b).zip(c).zip(d))
            {
                let part = |i: usize| of_a[i] * a + of_b[i] * b + of_c[i] * c + of_d[i] * d;
                *product += part(0);
                *first += part(1);
                *second += part(2);
            }
        }
        for (((product, first), second), unique) in
            products.iter_mut().zip(&*firsts).zip(&*seconds).zip(&mut self.state.unique)
        {
            *unique = (0.5 * *unique + 0.25 * (first * first + second * second)).min(f64::MAX);
            *product = (*product * *product / *unique).max(0.0);
        }
        self.state.members.iter().for_each(|member| products[member.candidate] = -1.0);
    }

    /// The member that the window would miss least, if it would hardly miss it.
    fn idle(&mut self) -> Option<usize> {
        let mut weakest = (None, LEAVING * self.fit.noise(0.0));
        for (place, member) in self.state.members.iter_mut().enumerate().skip(1) {
            let spread = self.fit.spread(&self.state.window, member.candidate);
            member.largest_spread = member.largest_spread.max(spread);
            let loss = self.fit.loss(place);
            if spread > EXCITED * member.largest_spread && loss < weakest.1 {
                weakest = (Some(member.candidate), loss);
            }
        }
        weakest.0
    }

    /// Borders the factors as if the term had been there throughout the window. Returns whether it could.
    fn add(&mut self, candidate: usize) -> Result<bool, dynid_estimators::Error> {
        self.fit_members(self.state.rls.forgetting());
        let trial = self.fit.trial(&self.state.window, candidate);
        if trial.unique == 0.0 {
            return Ok(false);
        }
        let squares = self.state.window.rows().map(|row| row[candidate].powi(2));
        let mean_square = squares.sum::<f64>() / self.state.window.len() as f64;
        self.state.rls.add_regressor(
            self.fit.last_upper(),
            1.0 / trial.unique,
            trial.weight,
            mean_square,
        )?;
        self.state.members.push(Member { candidate, largest_spread: 0.0 });
        Ok(true)
    }

    fn drop(&mut self, candidate: usize) -> Result<(), dynid_estimators::Error> {
        if let Some(place) =
            self.state.members.iter().position(|member| member.candidate == candidate)
        {
            self.state.rls.drop_regressor(place)?;
            self.state.members.remove(place);
            self.weights[candidate] = 0.0;
        }
        Ok(())
    }
}
