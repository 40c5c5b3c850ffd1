//! What forgetting is for: the cart loses half its mass in mid-run.

use anyhow::Result;
use dynid_plants::pendulum::{CartPendulum, FuzzyController, Setup};
use indicatif::ProgressBar;

use super::CHEBYSHEV;
use super::cell::{Cell, Update};
use super::grid::on_each_record;
use super::recording::{Recording, SAMPLES, noise};
use super::tables::ChangeRow;
use crate::statistics::mean_square;

pub const FORGETTING: [f64; 3] = [1.0, 0.999, 0.99];
/// The sample at which the mass changes: the middle of the training part.
const CHANGE: usize = 3000;
/// The samples that one row of the table averages.
const STRETCH: usize = 250;

/// The a-priori error of the cart's velocity, which is the output that the mass affects most directly.
pub fn run(seeds: impl Iterator<Item = u64>, progress: &ProgressBar) -> Result<Vec<ChangeRow>> {
    let recordings = seeds.map(simulate).collect::<Result<Vec<_>>>()?;
    let cells =
        FORGETTING.map(|forgetting| Cell { forgetting, ..Cell::selected(CHEBYSHEV, "x_dot") });
    let rows = on_each_record(
        "pendulum: a change of mass",
        &recordings,
        &cells,
        progress,
        |recording, cell| {
            let errors = cell.fit(Update::Stable, recording)?.errors;
            let row = |start: usize| ChangeRow {
                seed: recording.seed,
                forgetting: cell.forgetting,
                time: ((start + STRETCH / 2) as f64 - CHANGE as f64) * recording.period,
                mse: mean_square(errors[start..start + STRETCH].iter().copied()),
            };
            Ok(recording.settled().step_by(STRETCH).map(row).collect::<Vec<_>>())
        },
    )?;
    Ok(rows.concat())
}

fn simulate(seed: u64) -> Result<Recording> {
    let (setup, mut noise) = (Setup::default(), noise(seed));
    let mut rig = setup.rig(FuzzyController)?;
    let mut record = rig.record(CHANGE, &mut noise)?;
    rig.set_plant(CartPendulum { cart_mass: setup.plant.cart_mass / 2.0, ..setup.plant })?;
    rig.extend(&mut record, SAMPLES - CHANGE, &mut noise)?;
    Ok(Recording::from_rig(seed, &record))
}
