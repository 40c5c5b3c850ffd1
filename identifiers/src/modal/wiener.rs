//! A linear system whose outputs, disturbances and all, go through static curves.

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, Mat};

use super::candidate::{Candidate, Fitted};
use super::system::{Layer, MAX_UNITS, Shape, System};
use super::warp::Warp;
use crate::engine::{Estimate, Settings};
use crate::selection::{Contender, Estimated, Folds, Score, Structure, Training, Work};
use crate::{AnyModel, Error, Form, Record, Scale};

/// The most units of one curve.
const UNITS: usize = 12;

pub(crate) struct Wiener<'a> {
    training: &'a Training,
    /// One for each output that has a curve.
    warps: Vec<(usize, Warp)>,
    /// The training segments, with the curves undone.
    warped: Vec<Record>,
    /// Fitted to those.
    linear: Fitted,
    model: AnyModel,
}

impl<'a> Wiener<'a> {
    /// Gives `None` if no output of `linear` calls for a curve with the noise before it.
    pub(super) fn search(
        linear: &Candidate,
        training: &'a Training,
    ) -> Result<Option<Self>, Error> {
        let Training { segments, scaling, .. } = training;
        let data = linear.data(segments, scaling);
        let fit = Estimate::new(linear.clone(), data.outputs)
            .fitted(&data, Settings { steps: 1, ..linear.settings() });
        let errors = fit.errors(&data);
        let warp_of = |output: usize| {
            let cells =
                (output..errors.len()).step_by(data.outputs).filter(|&cell| data.counts[cell]);
            let (y, z): (Vec<f64>, Vec<f64>) =
                cells.map(|cell| (data.y[cell], data.y[cell] + errors[cell])).unzip();
            Some((output, Warp::fit(&y, &z)?))
        };
        let warps: Vec<_> = (0..data.outputs).filter_map(warp_of).collect();
        if warps.is_empty() {
            return Ok(None);
        }
        let undo = |segment: &Record| {
            let mut outputs = segment.outputs().to_vec();
            for (output, warp) in &warps {
                let scale = &scaling.outputs()[*output];
                outputs[*output]
                    .iter_mut()
                    .for_each(|y| *y = scale.restore(warp.at(scale.standardise(*y))));
            }
            Record::new(segment.inputs().to_vec(), outputs)
        };
        let warped = segments.iter().map(undo).collect::<Result<Vec<_>, _>>()?;
        let settings =
            Settings { steps: Work::of(linear, &data).final_steps(), ..linear.settings() };
        let linear = fit.fitted(&linear.data(&warped, scaling), settings);
        let mut whole = linear.clone();
        whole.dynamics.system = curved(&linear.dynamics.system, &warps);
        let model = Estimated::new(whole, training).ok().map(|whole| whole.model().clone());
        Ok(model.map(|model| Self { training, warps, warped, linear, model }))
    }

    fn inner(&self) -> Result<Estimated<'_, Candidate>, Error> {
        Estimated::on(self.linear.clone(), &self.warped, self.training)
    }

    /// A model of the warped outputs, as one of the outputs.
    fn behind(&self, linear: &AnyModel, warps: &[(usize, Warp)]) -> Result<AnyModel, Error> {
        let Form::Modal(modal) = linear.form() else { return Err(Error::NoSuchModel) };
        let whole = self.linear.dynamics.with(curved(&modal.parts().system, warps));
        AnyModel::new(whole.form(&self.training.scaling)?, self.model.disturbances().to_vec())
    }
}

impl Contender for Wiener<'_> {
    fn model(&self) -> &AnyModel {
        &self.model
    }

    fn size(&self) -> usize {
        self.linear.dynamics.size() + UNITS * self.warps.len()
    }

    /// On the warped outputs, where a mean square stands for the same likelihood as another model's does.
    fn score(&self, folds: &Folds<'_>) -> Result<Score, Error> {
        self.inner()?.score(&folds.over(&self.warped))
    }

    fn errors(&self, folds: &Folds<'_>, _: &Score) -> Result<Score, Error> {
        let (inner, warped) = (self.inner()?, folds.over(&self.warped));
        folds.score(|fold| self.behind(&inner.refit(&warped, fold)?, &self.warps))
    }

    fn finish(&self) -> Result<(AnyModel, Vec<AnyModel>), Error> {
        let mut random = self.training.bounds.random(usize::MAX);
        let draw = |linear: AnyModel| {
            let drawn = self.warps.iter().map(|(output, warp)| (*output, warp.drawn(&mut random)));
            self.behind(&linear, &drawn.collect::<Vec<_>>()).ok()
        };
        Ok((self.model.clone(), self.inner()?.finish()?.1.into_iter().filter_map(draw).collect()))
    }
}

/// The system with a port for each of `warps`, whose units invert it.
fn curved(linear: &System, warps: &[(usize, Warp)]) -> System {
    let (ports, each) = (warps.len(), UNITS.min(MAX_UNITS / warps.len()));
    let mut system = System::zeros(Shape { ports, units: each * ports, ..linear.shape });
    for layer in [Layer::Output, Layer::State] {
        for (row, weights) in linear.rows(layer).enumerate() {
            system.row_mut(layer, row)[..weights.len()].copy_from_slice(weights);
        }
    }
    for (port, (output, warp)) in warps.iter().enumerate() {
        let (Scale { min, max, .. }, y) = (warp.scale, warp.grid().collect::<Col<f64>>());
        let (low, spacing) = (warp.at(min), (warp.at(max) - warp.at(min)) / (each - 1) as f64);
        let unit = |index: usize| [0.5 / spacing, -0.5 * (low / spacing + index as f64)];
        let features =
            Mat::from_fn(y.nrows(), each + 2, |point, index| match index.checked_sub(each) {
                Some(power) => warp.at(y[point]).powi(power as i32),
                None => {
                    let sum = unit(index)[0] * warp.at(y[point]) + unit(index)[1];
                    sum / (1.0 + sum * sum).sqrt()
                }
            });
        let weights = features.qr().solve_lstsq(&y);
        for (index, place) in (port * each..).take(each).enumerate() {
            let row = system.row_mut(Layer::Unit, place);
            [row[port], row[ports]] = unit(index);
            system.row_mut(Layer::Drive, port)[place] = weights[index];
        }
        let response = linear.row(Layer::Output, *output);
        system.row_mut(Layer::Read, port).copy_from_slice(response);
        let row = system.row_mut(Layer::Output, *output);
        row.iter_mut().for_each(|weight| *weight *= weights[each + 1]);
        row[linear.shape.states] += weights[each];
        row[response.len() + port] = 1.0;
    }
    system
}
