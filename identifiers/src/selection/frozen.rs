//! Stretches in which a sensor only repeats its last value.

use std::collections::HashSet;

use super::{Frozen, MIN_ROWS};
use crate::{Record, Scaling};

/// The fewest repeats that count.
const SHORTEST: usize = 8;
/// The rows on each side that show how the sensor behaves when it works.
const NEARBY: usize = 20;

/// Finds the values that repeat to the bit between rows that are noisy, until the output jumps to catch up, or
/// between the readings of a slow sensor.
///
/// A value of 0 is a stop, and so is an end of the range unless the output jumps from it once and for all. A coarse
/// sensor repeats itself nearby too.
pub(super) fn find(records: &[Record], scaling: &Scaling) -> Vec<Frozen> {
    let mut found = Vec::new();
    for (record, data) in records.iter().enumerate() {
        for (output, (values, scale)) in data.outputs().iter().zip(scaling.outputs()).enumerate() {
            let (mut first, is_held) = (0, is_sampled_and_held(values, data.inputs()));
            for stretch in values.chunk_by(|a, b| a == b) {
                let rows = first + 1..first + stretch.len();
                let is_left_for_good = || {
                    let jumps = values
                        .get(rows.end)
                        .is_some_and(|next| (next - stretch[0]).abs() > scale.deviation);
                    jumps
                        && !values[..first].contains(&stretch[0])
                        && !values[rows.end..].contains(&stretch[0])
                };
                let is_stop = || {
                    stretch[0] == 0.0
                        || [scale.min, scale.max].contains(&stretch[0]) && !is_left_for_good()
                };
                let has_frozen = || {
                    rows.len() >= SHORTEST && !is_stop() && works_nearby(values, first, rows.end)
                };
                if is_held && !rows.is_empty() || has_frozen() {
                    found.push(Frozen { record, output, rows });
                }
                first += stretch.len();
            }
        }
    }
    found
}

/// Whether the values change only every so many rows, as a slow analyser's do, while an input changes in between.
fn is_sampled_and_held(values: &[f64], inputs: &[Vec<f64>]) -> bool {
    let changes = |values: &[f64]| {
        (1..values.len())
            .filter(|&row| (values[row] - values[row - 1]).abs() > 0.0)
            .collect::<Vec<_>>()
    };
    let own = changes(values);
    let Some(spacing) = own.windows(2).map(|pair| pair[1] - pair[0]).min() else { return false };
    let phases =
        |rows: &[usize]| rows.iter().map(|row| row % spacing).collect::<HashSet<_>>().len();
    own.len() >= MIN_ROWS
        && phases(&own) == 1
        && inputs.iter().any(|input| phases(&changes(input)) > 1)
}

fn works_nearby(values: &[f64], first: usize, end: usize) -> bool {
    let changes =
        |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>();
    let before = changes(&values[first.saturating_sub(NEARBY)..=first]);
    let after = changes(&values[end..values.len().min(end + NEARBY)]);
    let nearby = || before.iter().chain(&after).filter(|change| !change.is_nan());
    let turns = [&before, &after]
        .map(|side| side.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count());
    let jump = values.get(end).map_or(0.0, |next| (next - values[first]).abs());
    let mut sizes: Vec<f64> = nearby().map(|change| change.abs()).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    let (count, usual) = (sizes.len(), sizes.get(sizes.len() / 2).copied().unwrap_or(0.0));
    // A clean output that comes to rest does so gently.
    let is_abrupt =
        jump > 2.0 * usual && before.last().is_some_and(|last| 20.0 * last.abs() > usual);
    count >= NEARBY / 2
        && sizes[count / 5] > 0.0
        && (4 * (turns[0] + turns[1]) >= count || is_abrupt)
}
