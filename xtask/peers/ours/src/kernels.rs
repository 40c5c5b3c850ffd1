//! Work that takes one library call.

use std::hint::black_box;
use std::time::Instant;

use dynid_basis::Basis;
use dynid_estimators::batch::Frols;
use dynid_estimators::{Regression, Rls};
use dynid_optimizers::{Bounds, Budget, Method, Settings, minimize};

use crate::problems::{POPULATION, REACH, ROUNDS, objective};
use crate::protocol::{Job, Outcome, fastest, time_rows};

/// Each row is the regressors and then the target. The answer is the weights.
pub fn rls(job: &Job) -> Outcome {
    let (record, size) = (job.numbers()?, job.setting(0)?);
    fastest(|| {
        let mut rls = Rls::new(size, job.setting(1)?)?;
        let seconds = time_rows(record.chunks_exact(size + 1), |row| {
            black_box(rls.update(&row[..size], row[size])?);
            Ok(())
        })?;
        Ok((seconds, rls.weights().to_vec()))
    })
}

/// The answer is the last row's terms.
pub fn basis(job: &Job) -> Outcome {
    let (rows, inputs) = (job.numbers()?, job.setting(0)?);
    let mut basis = Basis::volterra(inputs, job.setting(1)?)?;
    let terms = basis.terms().len();
    fastest(|| {
        if rows.len() == inputs {
            let seconds = time_rows(0..1000, |_| {
                black_box(basis.expand(black_box(&rows))?);
                Ok(())
            })?;
            return Ok((seconds, basis.expand(&rows)?.to_vec()));
        }
        let start = Instant::now();
        let mut table = vec![0.0; rows.len() / inputs * terms];
        basis.expand_rows(&rows, &mut table)?;
        Ok((start.elapsed().as_secs_f64(), table[table.len() - terms..].to_vec()))
    })
}

/// Each row is the inputs and then the target. The answer is the terms chosen after the constant, in order.
pub fn frols(job: &Job) -> Outcome {
    let (record, inputs) = (job.numbers()?, job.setting(0)?);
    let mut basis = Basis::volterra(inputs, job.setting(1)?)?;
    let target = basis.terms().len();
    let mut columns = vec![Vec::new(); target + 1];
    columns.iter_mut().for_each(|column| column.reserve_exact(record.len() / (inputs + 1)));
    for row in record.chunks_exact(inputs + 1) {
        let values = basis.expand(&row[..inputs])?.iter().chain(&row[inputs..]);
        columns.iter_mut().zip(values).for_each(|(column, &value)| column.push(value));
    }
    fastest(|| {
        let start = Instant::now();
        let mut frols = Frols::from_columns(&columns, target)?;
        frols.add(0);
        frols.select(1 + job.setting::<usize>(2)?);
        let chosen = frols.chosen()[1..].iter().map(|&column| column as f64);
        Ok((start.elapsed().as_secs_f64(), chosen.collect()))
    })
}

/// The answer is the best value.
pub fn optimizer(job: &Job) -> Outcome {
    let (method, dimension): (Method, _) = (job.work.parse()?, job.setting(0)?);
    let budget = Budget::Evaluations(POPULATION * ROUNDS);
    let settings = Settings { population: POPULATION, budget, seed: 1, ..Settings::default() };
    fastest(|| {
        let start = Instant::now();
        let bounds = Bounds::cube(dimension, -REACH, REACH)?;
        let summary = minimize(&method, &bounds, &settings, objective)?;
        Ok((start.elapsed().as_secs_f64() / summary.evaluations as f64, vec![summary.best_value()]))
    })
}
