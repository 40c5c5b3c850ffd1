//! The polynomial NARX network of Ronquillo Lomeli (2025).

use dynid_basis::Basis;
use dynid_estimators::Regression;

use super::DelayLine;
use crate::Error;

/// Predicts `y[k] = w·φ(d[k])`, where `d` is a [`DelayLine`], φ a [`Basis`] and `w` the weights of a [`Regression`].
///
/// ```
/// use dynid_basis::Basis;
/// use dynid_estimators::Rls;
/// use dynid_identifiers::online::{DelayLine, Lags, OnlineNarx};
///
/// let past = DelayLine::new(Lags { output: 1, input: 2 }, 1)?;
/// let basis = Basis::volterra(past.width(), 2)?;
/// let rls = Rls::new(basis.terms().len(), 0.99)?;
/// let mut network = OnlineNarx::new(past, basis, rls)?;
///
/// let mut y = 0.0;
/// for u in (0..500).map(|k| f64::from(k * k).sin()) {
///     network.update(&[u], y)?;
///     y = 0.5 * y + u * u;
/// }
/// assert!((network.predict().unwrap() - y).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct OnlineNarx<R> {
    past: DelayLine,
    basis: Basis,
    learner: R,
}

impl<R: Regression> OnlineNarx<R> {
    /// Joins the parts. The basis needs an input for each lagged value, and the learner a weight for each term.
    pub fn new(past: DelayLine, basis: Basis, learner: R) -> Result<Self, Error> {
        Error::check_count("inputs of the basis", past.width(), basis.inputs())?;
        Error::check_count("weights of the learner", basis.terms().len(), learner.weights().len())?;
        Ok(Self { past, basis, learner })
    }

    /// Learns from `y[k]`, then remembers it and `u[k]`.
    ///
    /// Returns the error of the prediction made before learning, or `None` while the delay line fills.
    ///
    /// A sample that is not finite or has the wrong length changes nothing. If the learner overflows, the delay line
    /// may hold the cause, so it is emptied; the weights stay.
    pub fn update(&mut self, u: &[f64], y: f64) -> Result<Option<f64>, Error> {
        self.past.check(u, y)?;
        let terms = self.past.values().map(|past| self.basis.expand(past)).transpose()?;
        let learned = terms.map(|terms| self.learner.update(terms, y)).transpose();
        let error = learned.inspect_err(|_| self.past.clear())?;
        self.past.push(u, y)?;
        Ok(error)
    }

    /// Remembers `u[k]` and `y[k]` without learning. With the network's own predictions for `y`, it runs free.
    pub fn observe(&mut self, u: &[f64], y: f64) -> Result<(), Error> {
        self.past.push(u, y)
    }

    /// The prediction of the next output, or `None` while the delay line fills.
    pub fn predict(&mut self) -> Option<f64> {
        let terms = self.basis.expand(self.past.values()?).ok()?;
        self.learner.predict(terms).ok()
    }

    /// Empties the delay line and keeps the weights, for a gap or a new record.
    pub fn restart(&mut self) {
        self.past.clear();
    }

    /// The learner, which holds the weights.
    pub fn learner(&self) -> &R {
        &self.learner
    }

    /// The name of the term that each weight multiplies.
    pub fn term_names(
        &self,
        inputs: &[impl AsRef<str>],
        output: &str,
    ) -> Result<Vec<String>, Error> {
        Ok(self.basis.names(&self.past.names(inputs, output)?)?)
    }
}
