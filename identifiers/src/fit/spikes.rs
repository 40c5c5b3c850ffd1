//! Output samples that look like faults of the sensor.

use super::Spike;
use crate::{Record, Scale, Scaling};

/// A spike departs from its neighbours by this many times what nine samples in ten stay within.
const OVER_USUAL: f64 = 4.0;
/// It also departs this many times further than the samples near it do, so that a burst of ringing has none.
const OVER_NEARBY: f64 = 3.0;
/// It is also large enough to matter, in standard deviations of the output.
const OVER_SPREAD: f64 = 0.25;
/// The longest dead time after which a sample is still recognised as the response to a pulse or a step.
const RESPONSE_LAGS: usize = 300;

/// Finds the outputs that jump away from their neighbours and straight back, with no move of an input to explain it.
/// They are in order of record.
pub(super) fn find(records: &[Record], scaling: &Scaling) -> Vec<Spike> {
    let mut spikes = Vec::new();
    for output in 0..scaling.outputs().len() {
        let departures: Vec<Vec<f64>> =
            records.iter().map(|record| departures(&record.outputs()[output])).collect();
        let mut sizes: Vec<f64> =
            departures.iter().flatten().filter(|d| !d.is_nan()).map(|d| d.abs()).collect();
        let smooth = records
            .iter()
            .zip(&departures)
            .flat_map(|(r, d)| r.outputs()[output].iter().zip(d).map(|(y, d)| y - d));
        // An output that is flat but for its jumps has nothing else to model.
        let Some(smooth) = Scale::of(smooth).filter(|scale| !scale.is_constant()) else { continue };
        let tenth_largest = sizes.len() * 9 / 10;
        let usual = *sizes.select_nth_unstable_by(tenth_largest, f64::total_cmp).1;
        let threshold = (OVER_USUAL * usual).max(OVER_SPREAD * smooth.deviation);
        let mut suspects = Vec::new();
        for (record, departures) in departures.iter().enumerate() {
            let rows = (0..departures.len()).filter(|&row| {
                // At either end of a record, a steep transient looks like a spike too.
                let doubt = if row < 2 || row + 2 >= departures.len() { 4.0 } else { 1.0 };
                departures[row].abs() > doubt * threshold
                    && stands_alone(departures, row)
                    && !is_corner(&records[record].outputs()[output], departures, row)
            });
            suspects.extend(rows.map(|row| Spike {
                record,
                row,
                output,
                value: records[record].outputs()[output][row],
            }));
        }
        for input in 0..scaling.inputs().len() {
            drop_responses(&mut suspects, records, input);
        }
        spikes.extend(suspects);
    }
    spikes.sort_by_key(|spike| (spike.record, spike.row, spike.output));
    spikes
}

/// The median of the values within two rows of `row`, or NaN if there are none.
pub(super) fn around(values: &[f64], row: usize) -> f64 {
    if let Some(&[a, b, c, d, e]) = values.get(row.wrapping_sub(2)..row + 3)
        && !(a + b + c + d + e).is_nan()
    {
        let (low, high) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
        return e.min(low.max(high)).max(low.min(high));
    }
    let (mut window, mut count) = ([f64::NAN; 5], 0);
    for &value in values[row.saturating_sub(2)..values.len().min(row + 3)]
        .iter()
        .filter(|value| !value.is_nan())
    {
        window[count] = value;
        count += 1;
    }
    window[..count].sort_unstable_by(f64::total_cmp);
    // With an even count, the middle value that is nearer to this row's gives it the benefit of the doubt.
    values[row].max(window[count.saturating_sub(1) / 2]).min(window[count / 2])
}

fn departures(values: &[f64]) -> Vec<f64> {
    (0..values.len()).map(|row| values[row] - around(values, row)).collect()
}

fn stands_alone(departures: &[f64], row: usize) -> bool {
    let nearby = &departures[row.saturating_sub(10)..departures.len().min(row + 11)];
    nearby.iter().filter(|other| OVER_NEARBY * other.abs() > departures[row].abs()).count() <= 4
}

/// Whether the value lies on the line of the two before it or of the two after it, as the top of a ramp does.
fn is_corner(values: &[f64], departures: &[f64], row: usize) -> bool {
    let small = |value: f64| value.abs() < 0.4 * departures[row].abs();
    let sides = [(row.wrapping_sub(1), row.wrapping_sub(2)), (row + 1, row + 2)];
    sides.into_iter().any(|(near, far)| {
        far < values.len()
            && small(departures[far])
            && small(values[row] - 2.0 * values[near] + values[far])
    })
}

/// Clears the suspects that follow the input's moves. They do so at a lag if, counted by energy, a fifth of all its
/// moves come that long before a suspect: true of pulses and their responses, and not of chance.
fn drop_responses(suspects: &mut Vec<Spike>, records: &[Record], input: usize) {
    let energy = |pair: &[f64]| (pair[1] - pair[0]).powi(2).max(0.0);
    let moves = records.iter().flat_map(|record| record.inputs()[input].windows(2)).map(energy);
    let (count, total) =
        moves.fold((0.0, 0.0), |(count, total), energy| (count + 1.0, total + energy));
    let before = |spike: &Spike, lag: usize| match spike.row.checked_sub(lag + 1) {
        Some(row) => energy(&records[spike.record].inputs()[input][row..]),
        None => 0.0,
    };
    let explains =
        |&lag: &usize| suspects.iter().map(|spike| before(spike, lag)).sum::<f64>() > 0.2 * total;
    let lags: Vec<usize> = (0..RESPONSE_LAGS).filter(explains).collect();
    suspects.retain(|spike| !lags.iter().any(|&lag| before(spike, lag) > 4.0 * total / count));
}
