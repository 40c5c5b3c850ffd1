//! From records to a model: checks the data, fits each family that is called for, and chooses.

mod families;

use std::mem::discriminant;
use std::num::NonZeroUsize;

use self::families::{AnyContender, is_asked};
use crate::engine::Estimate;
use crate::selection::{
    Contest, Entrant, Estimated, Fit, FitOptions, Folds, LeftOut, Score, Structure, Summary,
    Training, spikes,
};
use crate::{AnyModel, Column, Error, Horizon, Intervals, Model, Record, Scaling};

/// Identifies a model of the system that produced `records`. No lag reaches from one record into another.
///
/// The same records and options give the same model, bit for bit, with any number of threads.
pub fn fit(records: &[Record], options: &FitOptions) -> Result<Fit, Error> {
    let training = Training::new(records, options)?;
    let folds = Folds::new(&training.segments, &training.scaling);
    let mut contest = Contest::new(&folds, &training);
    families::enter(&mut contest, &training, &folds, options)?;
    conclude(&contest, &folds, &training, records, options)
}

/// Makes a model of a structure of your own, with the same checks of the data, left-out errors and intervals as
/// [`fit`].
///
/// `start` gets the usable segments of the records and their scaling, and gives an estimate that is fitted to the
/// structure's [`data`](Structure::data) of them.
pub fn fit_structure<S: Structure>(
    records: &[Record],
    options: &FitOptions,
    start: impl FnOnce(&[Record], &Scaling) -> Result<Estimate<S>, Error>,
) -> Result<Fit, Error> {
    let training = Training::new(records, options)?;
    let folds = Folds::new(&training.segments, &training.scaling);
    let mut contest = Contest::new(&folds, &training);
    let estimated = Estimated::new(start(&training.segments, &training.scaling)?, &training)?;
    contest.enter(vec![Box::new(estimated) as AnyContender<'_>])?;
    conclude(&contest, &folds, &training, records, &FitOptions::default())
}

fn conclude(
    contest: &Contest<'_, AnyContender<'_>>,
    folds: &Folds<'_>,
    training: &Training,
    records: &[Record],
    options: &FitOptions,
) -> Result<Fit, Error> {
    // After an early end, the best so far need not be of the family that was asked for.
    let any = || contest.leader(|_| options.progress.is_stopped());
    let chosen =
        contest.leader(|model| is_asked(model, options)).or_else(any).ok_or(Error::NoSuchModel)?;
    let (model, own) = chosen.contender.finish()?;
    let plausible = with_rivals(own, &model, &contest.ties(|model| is_asked(model, options)))?;
    // Past outputs say all that such an input could, so what it does to the plant stays unknown.
    if let Some(&input) = training.feedback_inputs.first()
        && training.feedback_inputs.iter().all(|&input| model.delay(input).is_none())
    {
        return Err(Error::FeedbackOnly(Column::Input(input)));
    }
    // A free run says nothing where no input drives it, or where only the controller kept the plant in range.
    let runs_free = !training.bounds.moving.is_empty()
        && (model.settling_steps() > 0 || !training.bounds.is_closed_loop);
    let linear = contest.leader(|model| model.form().is_linear()).map(|linear| &linear.score);
    let nrmse = |score: &Score, output| {
        if runs_free { &score.free_run } else { &score.one_step }.nrmse(output)
    };
    let errors = chosen.contender.errors(folds, &chosen.score)?;
    let left_out = training.scaling.outputs().iter().enumerate().map(|(output, scale)| {
        let (nrmse, linear_nrmse) =
            (nrmse(&errors, output), linear.map_or(f64::NAN, |score| nrmse(score, output)));
        LeftOut {
            rmse: nrmse * scale.deviation,
            nrmse,
            linear_rmse: linear_nrmse * scale.deviation,
            linear_nrmse,
        }
    });
    let summary = Summary {
        rows: training.rows,
        horizon: if runs_free { Horizon::Free } else { Horizon::Steps(NonZeroUsize::MIN) },
        left_out: left_out.collect(),
        intervals: Intervals::calibrate(&model, plausible, &training.segments)?,
        spikes: spikes::unforeseen(&training.spikes, &model, records)?,
        frozen: training.frozen.clone(),
        has_few_moves: training.has_few_moves,
        unused_inputs: (0..training.scaling.inputs().len())
            .filter(|&input| model.delay(input).is_none())
            .collect(),
        feedback_inputs: training.feedback_inputs.clone(),
    };
    Ok(Fit { model, summary })
}

/// Replaces every other one of the chosen model's draws by one from the other forms that `ties` hold. Each form's own
/// draws already span its structures.
fn with_rivals(
    mut own: Vec<AnyModel>,
    chosen: &AnyModel,
    ties: &[&Entrant<AnyContender<'_>>],
) -> Result<Vec<AnyModel>, Error> {
    let (mut forms, mut rivals) = (vec![discriminant(chosen.form())], Vec::new());
    for rival in ties.iter().map(|entrant| &entrant.contender) {
        let form = discriminant(rival.model().form());
        // Finishing networks would cost as much as a fit.
        if !forms.contains(&form) && rival.model().as_state_space().is_none() {
            forms.push(form);
            rivals.push(rival.finish()?.1);
        }
    }
    for (index, place) in
        own.iter_mut().skip(1).step_by(2).enumerate().filter(|_| !rivals.is_empty())
    {
        if let Some(draw) = rivals[index % rivals.len()].get(index / rivals.len()) {
            place.clone_from(draw);
        }
    }
    Ok(own)
}
