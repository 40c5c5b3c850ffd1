use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::family::{Chebyshev, Family, Powers, Sigmoids};
use super::plan::{BATCH, Plan};
#[cfg(feature = "std")]
use super::table::Table;
use super::{Real, runs, unrolled};
use crate::error::check_length;
use crate::term::check_count;
use crate::{Error, Factor, Term};

/// Maps an input vector x to the values of its terms, φⱼ(x) = ∏ f_degree(x_input) over term j's factors.
///
/// A basis owns the buffers that it computes in, so evaluating a row never allocates. Clone it for each thread.
#[derive(Clone, Debug)]
pub struct Basis {
    family: Arc<dyn Family>,
    inputs: usize,
    terms: Vec<Term>,
    /// The order, if these are all the products of powers up to it.
    volterra: Option<usize>,
    plan: Plan,
    values: Vec<Real>,
    slopes: Vec<Real>,
}

impl Basis {
    /// Any `terms` over any `family`. [`Term::products`] and [`Term::additive`] give the standard sets.
    pub fn new(
        family: impl Family + 'static,
        inputs: usize,
        terms: Vec<Term>,
    ) -> Result<Self, Error> {
        Self::build(Arc::new(family), inputs, terms)
    }

    /// All products of the inputs up to the degree `order`: C(inputs + order, order) terms.
    pub fn volterra(inputs: usize, order: usize) -> Result<Self, Error> {
        let basis = Self::new(Powers, inputs, Term::products(inputs, order)?)?;
        Ok(Self { volterra: Some(order), ..basis })
    }

    /// The constant and T₁ … T_order of each input, with no cross terms: 1 + inputs·order terms.
    pub fn chebyshev(inputs: usize, order: usize) -> Result<Self, Error> {
        Self::new(Chebyshev, inputs, Term::additive(inputs, order)?)
    }

    /// All products of the inputs' sigmoids up to the degree `order`, with one slope for each input.
    pub fn sigmoid_products(slopes: &[Real], order: usize) -> Result<Self, Error> {
        Self::new(Sigmoids::new(slopes)?, slopes.len(), Term::products(slopes.len(), order)?)
    }

    /// The same family and inputs with other terms, such as the ones that a selection kept.
    pub fn with_terms(&self, terms: Vec<Term>) -> Result<Self, Error> {
        Self::build(Arc::clone(&self.family), self.inputs, terms)
    }

    fn build(family: Arc<dyn Family>, inputs: usize, terms: Vec<Term>) -> Result<Self, Error> {
        let order = terms.iter().map(Term::degree).max().unwrap_or(0);
        check_count(inputs, order, terms.len() as f64)?;
        if let Some(factor) =
            terms.iter().flat_map(Term::factors).find(|factor| factor.input >= inputs)
        {
            return Err(Error::UnknownInput { input: factor.input, inputs });
        }
        let plan = Plan::new(inputs, &terms);
        Ok(Self {
            family,
            inputs,
            terms,
            volterra: None,
            values: plan.buffer(),
            slopes: plan.buffer(),
            plan,
        })
    }

    /// The length of an input vector.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The terms, in the order of their values.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The one-variable functions.
    pub fn family(&self) -> &dyn Family {
        &*self.family
    }

    /// The value of each term at `x`.
    pub fn expand(&mut self, x: &[Real]) -> Result<&[Real], Error> {
        check_length("the input", self.inputs, x.len())?;
        Ok(self.plan.evaluate(&*self.family, x, &mut self.values))
    }

    /// Expands each row of `rows` into a row of `out`. Both hold one row after another.
    pub fn expand_rows(&mut self, rows: &[Real], out: &mut [Real]) -> Result<(), Error> {
        let (inputs, terms) = (self.inputs, self.terms.len());
        let count = rows.len().checked_div(inputs).unwrap_or(out.len() / terms.max(1));
        check_length("the list of whole rows", count * inputs, rows.len())?;
        check_length("the room for the terms", count.saturating_mul(terms), out.len())?;
        if let Some(order) = self.volterra
            && terms > 1
            && count >= BATCH
        {
            match unrolled::kernel(inputs, order) {
                Some(expand) => expand(rows, out),
                None => runs::expand(inputs, order, rows, out),
            }
            return Ok(());
        }
        let batched = if inputs == 0 || terms == 0 { 0 } else { count / BATCH * BATCH };
        if batched > 0 {
            self.plan.evaluate_batches(&*self.family, rows, out);
        }
        for row in batched..count {
            out[row * terms..][..terms]
                .copy_from_slice(self.expand(&rows[row * inputs..][..inputs])?);
        }
        Ok(())
    }

    /// Expands each row of `rows` into a new table. For a large one, this is faster than
    /// [`expand_rows`](Self::expand_rows) into a new `Vec`.
    #[cfg(feature = "std")]
    pub fn table(&mut self, rows: &[Real]) -> Result<Table, Error> {
        let count = rows.len().checked_div(self.inputs).unwrap_or(0);
        let mut table = Table::zeros(count, self.terms.len())?;
        self.expand_rows(rows, &mut table)?;
        Ok(table)
    }

    /// Fills `out` with ∂φⱼ/∂xᵢ at `x`: one row of `inputs()` values for each term j.
    pub fn jacobian(&mut self, x: &[Real], out: &mut [Real]) -> Result<(), Error> {
        check_length("the input", self.inputs, x.len())?;
        check_length("the room for the Jacobian", self.terms.len() * self.inputs, out.len())?;
        let Self { family, plan, values, slopes, .. } = self;
        plan.fill_factors(x, values, |input, x, out| family.values(input, x, out));
        plan.fill_factors(x, slopes, |input, x, out| family.derivatives(input, x, out));
        out.fill(0.0);
        for (row, term) in self.terms.iter().enumerate() {
            for varied in term.factors() {
                let pick = |factor: &Factor| {
                    (if factor == varied { &*slopes } else { &*values })[plan.slot(*factor)]
                };
                out[row * self.inputs + varied.input] = term.factors().iter().map(pick).product();
            }
        }
        Ok(())
    }

    /// A readable name for each term, such as `y[k-1]^2·u[k-2]`, from the names of the inputs.
    pub fn names(&self, variables: &[impl AsRef<str>]) -> Result<Vec<String>, Error> {
        check_length("the list of names", self.inputs, variables.len())?;
        let factor_name =
            |factor: &Factor| self.family.name(variables[factor.input].as_ref(), factor.degree);
        let term_name = |term: &Term| match term.factors() {
            [] => "1".to_owned(),
            factors => factors.iter().map(factor_name).collect::<Vec<_>>().join("·"),
        };
        Ok(self.terms.iter().map(term_name).collect())
    }
}
