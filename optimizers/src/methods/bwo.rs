//! Black Widow Optimization.

use super::population::{Population, Rank};
use crate::error::{self, Error};
use crate::kernel::vectorized;
use crate::random::{Draw, fraction};
use crate::{Factory, Generator, Optimizer, Plan};
use rand::RngExt;

/// How a black widow's mutant differs from the original. With one free coordinate, both redraw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mutation {
    /// Two coordinates exchange their relative places in the box, as published.
    Swap,
    /// One coordinate is drawn anew.
    Redraw,
}

/// Black Widow Optimization (Hayyolalam and Pourhaji Kazem 2020), a genetic algorithm with large families.
///
/// Parents a and b come from the best of the population. They have 2·⌈d/2⌉ children, in pairs α·a + (1 − α)·b and
/// α·b + (1 − α)·a with a uniform α for each coordinate. The worse parent is eaten, and so are the worst of the family.
/// The best N of the survivors and the mutants go on.
///
/// Children stay between their parents, so the method stalls early and favours the centre of the box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BlackWidow {
    /// The share of the population that may breed, and the matings per individual: 0.6.
    pub procreation_rate: f64,
    /// The share of the children that survive, which the paper calls the cannibalism rate: 0.44.
    pub survival_rate: f64,
    /// Mutants per individual: 0.4.
    pub mutation_rate: f64,
    /// [`Mutation::Swap`].
    pub mutation: Mutation,
}

impl Default for BlackWidow {
    fn default() -> Self {
        Self {
            procreation_rate: 0.6,
            survival_rate: 0.44,
            mutation_rate: 0.4,
            mutation: Mutation::Swap,
        }
    }
}

impl Factory for BlackWidow {
    fn build(&self, plan: &Plan) -> Result<Box<dyn Optimizer>, Error> {
        error::rate("procreation_rate", self.procreation_rate)?;
        error::rate("survival_rate", self.survival_rate)?;
        error::rate("mutation_rate", self.mutation_rate)?;
        Ok(Box::new(Widows::new(self, plan)))
    }
}

struct Widows {
    population: Population,
    dimension: usize,
    mutation: Mutation,
    children: usize,
    family_survivors: usize,
    mutants: usize,
    /// The rank of each family's mother.
    mothers: Vec<usize>,
    /// By rank: whether that member is a mother who survived.
    spared: Vec<bool>,
    family: Vec<Rank>,
    survivors: Vec<usize>,
    noise: Vec<i32>,
}

impl Widows {
    fn new(constants: &BlackWidow, plan: &Plan) -> Self {
        let share = |rate: f64, count: usize| (rate * count as f64).round() as usize;
        let children = plan.dimension.next_multiple_of(2);
        Self {
            population: Population::new(plan),
            dimension: plan.dimension,
            mutation: if plan.dimension == 1 { Mutation::Redraw } else { constants.mutation },
            children,
            family_survivors: 1 + share(constants.survival_rate, children).max(1),
            mutants: share(constants.mutation_rate, plan.population),
            mothers: vec![0; share(constants.procreation_rate, plan.population).max(2)],
            spared: vec![false; plan.population],
            family: Vec::with_capacity(children + 1),
            survivors: Vec::new(),
            noise: Vec::new(),
        }
    }
}

impl Optimizer for Widows {
    fn batch_size(&self, _: usize) -> usize {
        self.mothers.len() * self.children + self.mutants
    }

    fn ask(&mut self, _: usize, rng: &mut Generator, points: &mut [f64]) {
        let d = self.dimension;
        // With unusual rates, fewer may have survived than may breed.
        let pool = self.mothers.len().min(self.population.values.len());
        let (families, mutants) = points.split_at_mut(self.mothers.len() * self.children * d);
        self.noise.resize(families.len() / 2, 0);
        rng.fill(&mut self.noise[..]);
        vectorized!({
            let mut noise = self.noise.chunks_exact(d);
            for (family, mother) in
                families.chunks_exact_mut(self.children * d).zip(&mut self.mothers)
            {
                let a = rng.below(pool);
                let b = rng.below_except(pool, [a]);
                *mother = a.min(b);
                let (a, b) = (self.population.point(a), self.population.point(b));
                for (twins, noise) in family.chunks_exact_mut(2 * d).zip(&mut noise) {
                    let (first, second) = twins.split_at_mut(d);
                    for (((first, second), (a, b)), &bits) in
                        first.iter_mut().zip(second).zip(a.iter().zip(b)).zip(noise)
                    {
                        let shift = fraction(bits) * (a - b);
                        (*first, *second) = (b + shift, a - shift);
                    }
                }
            }
        });
        for mutant in mutants.chunks_exact_mut(d) {
            mutant.copy_from_slice(self.population.point(rng.below(pool)));
            let coordinate = rng.below(d);
            match self.mutation {
                Mutation::Swap => mutant.swap(coordinate, rng.below_except(d, [coordinate])),
                Mutation::Redraw => mutant[coordinate] = rng.symmetric(),
            }
        }
    }

    fn tell(&mut self, round: usize, points: &[f64], values: &[f64]) {
        if round == 1 {
            return self.population.replace(points, values);
        }
        self.spared.fill(false);
        self.survivors.clear();
        for (number, &mother) in self.mothers.iter().enumerate() {
            // The mother is 0 and the batch counts from 1, so that she wins a tie.
            let children = number * self.children..(number + 1) * self.children;
            self.family.clear();
            self.family.push(Rank::new(self.population.values[mother], 0));
            self.family.extend(children.map(|child| Rank::new(values[child], child + 1)));
            self.family.select_nth_unstable(self.family_survivors - 1);
            for survivor in &self.family[..self.family_survivors] {
                match survivor.index().checked_sub(1) {
                    Some(child) => self.survivors.push(child),
                    None => self.spared[mother] = true,
                }
            }
        }
        let entrants =
            self.survivors.iter().copied().chain(values.len() - self.mutants..values.len());
        self.population.select(|rank| self.spared[rank], points, values, entrants);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fathers_weak_children_and_outdone_mothers_are_eaten() {
        let plan = Plan { dimension: 1, population: 5, rounds: 2, guess: None, origin: vec![0.0] };
        let mut widows = Widows::new(&BlackWidow::default(), &plan);
        let first = [1.0, 2.0, 3.0, 4.0, 5.0];
        widows.tell(1, &first, &first);
        widows.mothers = vec![0, 1, 0];
        // Three families of two children, then two mutants.
        let second = [6.0, 7.0, 1.5, 1.6, 9.0, 8.0, 6.5, 10.0];
        widows.tell(2, &second, &second);
        assert_eq!(widows.population.points, [1.0, 1.5, 1.6, 6.0, 6.5]);
    }
}
