//! The stored form of [`Rls`]: a record for each regressor, whatever the layout in memory.

use serde::{Deserialize, Serialize};

use super::guard::Watch;
use super::{Rls, UNSEEN};
use crate::simd::{LANES, flat, flat_mut};
use crate::{Error, Regression, check};

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    forgetting: f64,
    initial_variance: Option<f64>,
    regressors: Vec<Column>,
    guard: Option<Vec<Watch<f64>>>,
}

#[derive(Serialize, Deserialize)]
struct Column {
    weight: f64,
    /// The column of U, above the diagonal.
    upper: Vec<f64>,
    diagonal: f64,
    peak: f64,
}

impl From<Rls> for Saved {
    fn from(rls: Rls) -> Self {
        let column = |j: usize| Column {
            weight: rls.weights()[j],
            upper: (0..j).map(|i| rls.factors.entry(i, j)).collect(),
            diagonal: flat(&rls.factors.diagonal)[j],
            peak: flat(&rls.peaks)[j],
        };
        let guard = rls.guard.clone().map(|mut guard| {
            let mut records = vec![Watch::<f64>::default(); rls.size];
            for (j, record) in records.iter_mut().enumerate() {
                for (value, block) in
                    record.fields().into_iter().zip(guard.watches[j / LANES].fields())
                {
                    *value = block.0[j % LANES];
                }
            }
            records
        });
        let regressors = (0..rls.size).map(column).collect();
        Self {
            forgetting: rls.forgetting,
            initial_variance: rls.initial_variance,
            regressors,
            guard,
        }
    }
}

impl TryFrom<Saved> for Rls {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        let weights: Vec<f64> = saved.regressors.iter().map(|column| column.weight).collect();
        let mut rls = Self::new(weights.len(), saved.forgetting)?.with_weights(&weights)?;
        if let Some(variance) = saved.initial_variance {
            rls = rls.with_initial_variance(variance)?;
        }
        for (j, column) in saved.regressors.iter().enumerate() {
            check::vector("a column of U", &column.upper, j)?;
            check::not_negative("an entry of D", column.diagonal)?;
            check::positive("a regressor's peak", column.peak)?;
            for (i, &entry) in column.upper.iter().enumerate() {
                *rls.factors.entry_mut(i, j) = entry;
            }
            flat_mut(&mut rls.factors.diagonal)[j] = column.diagonal;
            flat_mut(&mut rls.peaks)[j] = column.peak.max(UNSEEN);
        }
        let (Some(records), Some(guard)) = (saved.guard, &mut rls.guard) else {
            return Ok(rls.without_guard());
        };
        check::length("the guard's records", &records, weights.len())?;
        for (j, mut record) in records.into_iter().enumerate() {
            let mut magnitudes = Watch { products: record.products.abs(), ..record };
            magnitudes
                .fields()
                .into_iter()
                .try_for_each(|value| check::not_negative("a level of the guard", *value))?;
            for (value, block) in record.fields().into_iter().zip(guard.watches[j / LANES].fields())
            {
                block.0[j % LANES] = *value;
            }
        }
        Ok(rls)
    }
}
