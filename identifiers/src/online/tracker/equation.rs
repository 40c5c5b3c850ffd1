//! A tracker's terms and present weights, in the user's names and units.

use std::collections::BTreeMap;

use dynid_basis::{Factor, Term};
use dynid_estimators::dot;

use super::axis::Axis;
use super::channel::Channel;
use super::design::Design;
use super::network::{Network, State};
use super::{Event, Tracker};
use crate::Error;
use crate::narx::NamedTerm;
use crate::online::Change;

impl Tracker {
    /// For each output, the terms whose sum is its network's prediction, the constant first.
    ///
    /// `avg20(u[k])` is an exponential average over 20 rows. In a basis other than Volterra's, `z(…)` is a
    /// standardised value.
    pub fn equations(
        &self,
        inputs: &[impl AsRef<str>],
        outputs: &[impl AsRef<str>],
    ) -> Result<Vec<Vec<NamedTerm>>, Error> {
        let equation = |channel: &Channel| {
            let network = channel.network();
            network.equation(&self.variable_names(&network.design, inputs, outputs)?)
        };
        self.channels.iter().map(equation).collect()
    }

    /// The name of the term that one of this tracker's events is about.
    pub fn term_name(
        &self,
        event: Event,
        inputs: &[impl AsRef<str>],
        outputs: &[impl AsRef<str>],
    ) -> Result<String, Error> {
        let (Change::Added(place) | Change::Dropped(place)) = event.change;
        let foreign = || Error::setting("the event", "one of this tracker's", format!("{event:?}"));
        let channel = self.channels.get(event.output).ok_or_else(foreign)?;
        let network = if event.sparse { &channel.sparse } else { &channel.dense };
        let term = network.design.basis.terms().get(place).ok_or_else(foreign)?.clone();
        let variables = self.variable_names(&network.design, inputs, outputs)?;
        Ok(network.term_names(&variables, vec![term])?.concat())
    }

    fn variable_names(
        &self,
        design: &Design,
        inputs: &[impl AsRef<str>],
        outputs: &[impl AsRef<str>],
    ) -> Result<Vec<String>, Error> {
        Error::check_count("input names", self.state.inputs.len(), inputs.len())?;
        Error::check_count("output names", self.channels.len(), outputs.len())?;
        Ok(design.variables.iter().map(|variable| variable.name(inputs, outputs)).collect())
    }
}

impl Network {
    /// The name of each term, from those of the variables.
    fn term_names(&self, variables: &[String], terms: Vec<Term>) -> Result<Vec<String>, Error> {
        let name = |name: &String| {
            if self.design.is_polynomial { name.clone() } else { format!("z({name})") }
        };
        Ok(self
            .design
            .basis
            .with_terms(terms)?
            .names(&variables.iter().map(name).collect::<Vec<_>>())?)
    }

    /// The terms whose sum is the prediction, in the target's units. Polynomials are multiplied out, so that they
    /// are in the variables' units too.
    fn equation(&self, variables: &[String]) -> Result<Vec<NamedTerm>, Error> {
        let (State { axes, learner, reference, .. }, target) = (&self.state, self.target());
        let weights = learner.weights();
        let offset = reference[0] - dot(&weights[1..], &reference[1..]);
        let mut sums =
            BTreeMap::from([((0, Term::default()), target.origin + offset * target.unit())]);
        for place in learner.active() {
            let mut products = vec![(Vec::new(), weights[place] * target.unit())];
            for &Factor { input, degree } in self.design.basis.terms()[place].factors() {
                let Axis { origin, gain, .. } = axes[input];
                let (lowest, origin, gain) = if self.design.is_polynomial {
                    (if origin == 0.0 { degree } else { 0 }, origin, gain)
                } else {
                    (degree, 0.0, 1.0)
                };
                // A fitted model has each variable twice.
                let same =
                    |other: &_| self.design.is_polynomial && *other == self.design.variables[input];
                let input = self.design.variables.iter().position(same).unwrap_or(input);
                let times_power = |(factors, weight): &(Vec<Factor>, f64), power: usize| {
                    let binomial = dynid_basis::product_count(power, degree - power);
                    let share = binomial
                        * gain.powi(power as i32)
                        * (-origin * gain).powi((degree - power) as i32);
                    ([factors, &[Factor { input, degree: power }][..]].concat(), weight * share)
                };
                let powers =
                    |product| (lowest..=degree).map(move |power| times_power(product, power));
                products = products.iter().flat_map(powers).collect();
            }
            for (factors, weight) in products {
                let term = Term::new(factors)?;
                *sums.entry((term.degree(), term)).or_default() += weight;
            }
        }
        let (terms, coefficients): (Vec<_>, Vec<_>) =
            sums.into_iter().map(|((_, term), sum)| (term, sum)).unzip();
        let named = self.term_names(variables, terms)?.into_iter().zip(coefficients);
        Ok(named.map(|(name, coefficient)| NamedTerm { name, coefficient }).collect())
    }
}
