//! The arm's trials: the paper's protocol, then every optimizer at the same budgets.

use anyhow::Result;
use indicatif::ProgressBar;

use super::problem::{HAND_SET, Problem, variances};
use super::recording::{Recording, SIMULATED_FIXED_WEIGHTS, measured_fixed_weights};
use super::tables::{
    self, BudgetRow, ConvergenceRow, ErrorRow, NeuronRow, RunRow, SignalRow, Tables,
};
use super::tuning::{self, Tuned};
use super::{ALO, BWO, NEURONS, OPTIMIZERS, PAPER, UNTUNED, baselines};
use crate::papers::Request;
use crate::papers::results::Origin;
use crate::papers::trials::{self, Timing, timed, trial_seed};

/// One finished tuning run.
struct Run {
    optimizer: &'static str,
    number: usize,
    tuned: Tuned,
    unseen_objective: f64,
    seconds: f64,
}

struct Study<'a> {
    request: &'a Request,
    progress: &'a ProgressBar,
    problem: Problem,
    unseen: Option<Problem>,
}

pub fn run(request: &Request, progress: &ProgressBar) -> Result<Tables> {
    let study = Study::new(request, progress)?;
    let problem = &study.problem;
    let as_in_paper = [study.as_in_paper(ALO)?, study.as_in_paper(BWO)?];
    let at_equal_budgets =
        study.at_equal_budgets(as_in_paper.each_ref().map(|runs| runs[0].tuned.evaluations))?;
    let best = tuning::best_in_box(problem, trial_seed(request.seed, "best in the box"))?;

    let untuned = problem.objective(&HAND_SET);
    let mut tables = Tables {
        origin: Origin::new(PAPER, request, request.quick),
        runs: vec![RunRow {
            optimizer: UNTUNED.to_owned(),
            run: 0,
            objective: untuned,
            evaluations: 1,
        }],
        budgets: as_in_paper
            .iter()
            .flatten()
            .chain(&at_equal_budgets)
            .map(Run::budget_row)
            .collect(),
        baselines: baselines::rows(problem, study.unseen.as_ref(), &best)?,
        assumptions: baselines::assumptions(problem, &best, request.logs.is_none(), request.seed)?,
        signals: signals(&problem.recordings[0]),
        published: tables::published(),
        convergence: Vec::new(),
        neurons: Vec::new(),
        errors: Vec::new(),
        timings: Vec::new(),
    };
    add_details(&mut tables, problem, UNTUNED, &HAND_SET)?;
    for mut runs in as_in_paper {
        tables.runs.extend(runs.iter().map(Run::row));
        tables.convergence.extend(runs.iter().flat_map(Run::convergence_rows));
        tables.timings.push(Timing::new(
            PAPER,
            runs[0].optimizer,
            "run",
            runs.iter().map(|run| run.seconds),
        ));
        runs.sort_by(|a, b| a.tuned.objective.total_cmp(&b.tuned.objective));
        let median = &runs[runs.len() / 2];
        add_details(&mut tables, problem, median.optimizer, &median.tuned.candidate)?;
    }
    Ok(tables)
}

impl<'a> Study<'a> {
    fn new(request: &'a Request, progress: &'a ProgressBar) -> Result<Self> {
        let (recordings, unseen, fixed_weights) = match &request.logs {
            None => (
                vec![Recording::simulate(1.0)?],
                Some(Recording::simulate_unseen()?),
                SIMULATED_FIXED_WEIGHTS,
            ),
            Some(logs) => {
                let recordings: Vec<_> = logs.training.iter().map(Recording::from).collect();
                let fixed_weights = measured_fixed_weights(&recordings, logs.common_period()?);
                (recordings, logs.test.as_ref().map(Recording::from), fixed_weights)
            }
        };
        let unseen =
            unseen.map(|recording| Problem::new(vec![recording], fixed_weights)).transpose()?;
        Ok(Self { request, progress, problem: Problem::new(recordings, fixed_weights)?, unseen })
    }

    fn as_in_paper(&self, optimizer: &'static str) -> Result<Vec<Run>> {
        let iterations = if self.request.quick { 4 } else { 25 };
        self.runs("arm: the paper's protocol", &[(optimizer, iterations)], tuning::by_iterations)
    }

    /// The runs that equal budgets need, beyond those of the paper's protocol.
    fn at_equal_budgets(&self, [alo_budget, bwo_budget]: [usize; 2]) -> Result<Vec<Run>> {
        // Logs are often far longer than the simulated record, so only the paper's pair gets the larger budget there.
        let at_larger = if self.request.logs.is_some() { &[ALO][..] } else { &OPTIMIZERS };
        let larger = at_larger.iter().filter(|name| **name != BWO).map(|name| (*name, bwo_budget));
        let smaller =
            OPTIMIZERS.iter().filter(|name| **name != ALO).map(|name| (*name, alo_budget));
        self.runs(
            "arm: equal budgets",
            &larger.chain(smaller).collect::<Vec<_>>(),
            tuning::by_evaluations,
        )
    }

    /// Repeats `tune` for each pair of an optimizer and its budget.
    fn runs(
        &self,
        stage: &'static str,
        searches: &[(&'static str, usize)],
        tune: fn(&Problem, dynid_optimizers::Method, usize, u64) -> Result<Tuned>,
    ) -> Result<Vec<Run>> {
        let count = if self.request.quick { 5 } else { 25 };
        let keyed = searches.iter().flat_map(|&(optimizer, budget)| {
            (0..count).map(move |number| {
                (format!("{optimizer}/{budget}/run {number}"), (optimizer, budget, number))
            })
        });
        trials::run(stage, keyed, self.progress, |key, (optimizer, budget, number)| {
            let seed = trial_seed(self.request.seed, key);
            let (tuned, seconds) = timed(|| tune(&self.problem, optimizer.parse()?, budget, seed))?;
            let unseen_objective =
                self.unseen.as_ref().map_or(f64::NAN, |unseen| unseen.objective(&tuned.candidate));
            Ok(Run { optimizer, number, tuned, unseen_objective, seconds })
        })
    }
}

impl Run {
    fn row(&self) -> RunRow {
        let Tuned { objective, evaluations, .. } = self.tuned;
        RunRow { optimizer: self.optimizer.to_owned(), run: self.number, objective, evaluations }
    }

    fn budget_row(&self) -> BudgetRow {
        let RunRow { optimizer, run, objective, evaluations } = self.row();
        let (ekf_objective, unseen_objective) = (self.tuned.closed_form, self.unseen_objective);
        BudgetRow { optimizer, evaluations, run, objective, ekf_objective, unseen_objective }
    }

    fn convergence_rows(&self) -> impl Iterator<Item = ConvergenceRow> {
        self.tuned.history.iter().zip(1..).map(|(&(evaluations, best), iteration)| ConvergenceRow {
            optimizer: self.optimizer.to_owned(),
            run: self.number,
            iteration,
            evaluations,
            best,
        })
    }
}

/// Adds one candidate's settings, and its errors on the first record.
fn add_details(
    tables: &mut Tables,
    problem: &Problem,
    optimizer: &str,
    candidate: &[f64],
) -> Result<()> {
    for ((neuron, logarithms), mse) in
        NEURONS.iter().zip(candidate.chunks(3)).zip(problem.neuron_errors(candidate))
    {
        let dynid_estimators::Variances { initial: p0, drift: q, noise: r } = variances(logarithms);
        tables.neurons.push(NeuronRow {
            optimizer: optimizer.to_owned(),
            neuron: (*neuron).to_owned(),
            p0,
            q,
            r,
            mse,
        });
    }
    let errors = problem.learn(candidate, &problem.recordings[0])?.errors;
    for ([q1, q2, v1, v2], sample) in errors.into_iter().zip(&tables.signals[1..]) {
        tables.errors.push(ErrorRow {
            optimizer: optimizer.to_owned(),
            time: sample.time,
            q1,
            q2,
            v1,
            v2,
        });
    }
    Ok(())
}

fn signals(recording: &Recording) -> Vec<SignalRow> {
    let row = |(row, (&[tau1, tau2], &[q1, q2, v1, v2])): (usize, (&[f64; 2], &[f64; 4]))| {
        SignalRow { time: row as f64 * recording.period, tau1, tau2, q1, q2, v1, v2 }
    };
    recording.torques.iter().zip(&recording.states).enumerate().map(row).collect()
}
