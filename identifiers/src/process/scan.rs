//! First guesses for a channel: a grid of lags and dead times, each with its least-squares gain.

use dynid_estimators::dot;

use super::channel::Channel;
use crate::engine::Data;
use crate::selection::Bounds;

/// A channel that explains some of a target.
pub(super) struct Guess {
    pub channel: Channel,
    /// The fall in −2 ln(likelihood), if what is left were white.
    pub gain: f64,
}

/// The best prompt lag of `input` for `target` of each sign, the best late one up to the dead time `latest`, and the best integrator.
///
/// Each value of the target counts less `carry` times the one before it, so that a drift does not decide.
pub(super) fn scan(
    data: &Data,
    target: &[f64],
    input: usize,
    carry: f64,
    latest: usize,
    bounds: &Bounds,
) -> Vec<Guess> {
    let pairs = pairs(data, target, carry);
    let count = pairs.len().max(1) as f64;
    let news =
        |values: &[f64], &(row, before): &(usize, usize)| values[row] - carry * values[before];
    let mean = pairs.iter().map(|pair| news(target, pair)).sum::<f64>() / count;
    // With these weights a product with the raw regressor is that of the two sets of news.
    let (mut weights, mut total) = (vec![0.0; target.len()], 0.0);
    for pair in &pairs {
        let value = news(target, pair) - mean;
        weights[pair.0] += value;
        weights[pair.1] -= carry * value;
        total += value * value;
    }
    let lags = std::iter::successors(Some(0.3), |lag| Some(2.0 * lag))
        .take_while(|&lag| lag < 2.0 * bounds.rows as f64);
    let shortest = bounds.shortest_dead_time(input) as usize;
    let mut best: [Option<Guess>; 4] = Default::default();
    for lag in lags.chain((!bounds.stable).then_some(f64::INFINITY)) {
        let response = respond(data, input, lag);
        // Running sums of the regressor's news and their squares, so that any delay can cut off its end.
        let mut sums = vec![[0.0; 2]; response.len() + 1];
        for pair in &pairs {
            sums[pair.0 + 1] = [news(&response, pair), news(&response, pair).powi(2)];
        }
        for row in 1..sums.len() {
            sums[row] = [0, 1].map(|power| sums[row - 1][power] + sums[row][power]);
        }
        let stride = (lag / 2.0).clamp(1.0, 4.0) as usize;
        for delay in (shortest..=latest.max(shortest)).step_by(stride) {
            let (mut shared, mut moments) = (0.0, [0.0; 2]);
            for run in data.runs.iter().filter(|run| run.len() > delay) {
                shared += dot(
                    &weights[run.start + delay..run.end],
                    &response[run.start..run.end - delay],
                );
                moments = [0, 1].map(|power| {
                    moments[power] + sums[run.end - delay][power] - sums[run.start][power]
                });
            }
            let power = moments[1] - moments[0] * moments[0] / count;
            let gain = -count * libm::log((1.0 - shared * shared / (power * total)).max(1e-3));
            let place = match lag.is_finite() {
                true if delay > bounds.prompt(input) => 2,
                true => usize::from(shared < 0.0),
                false => 3,
            };
            let is_better = gain > best[place].as_ref().map_or(0.0, |best| best.gain);
            if power > 1e-9 * moments[1] && is_better && bounds.allows_sign(input, shared) {
                let mut channel = Channel::new(input, shared / power, delay as f64, vec![lag]);
                if lag.is_infinite() {
                    (channel.lags, channel.balance) =
                        (Vec::new(), Some(data.u(&data.runs[0])[input]));
                }
                best[place] = Some(Guess { channel, gain });
            }
        }
    }
    let mut guesses: Vec<Guess> = best.into_iter().flatten().collect();
    guesses.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    guesses
}

/// Each row with a value, and the last such row before it in its run.
fn pairs(data: &Data, target: &[f64], carry: f64) -> Vec<(usize, usize)> {
    let of_run = |run: &std::ops::Range<usize>| {
        let rows = run.clone().filter(|&row| !target[row].is_nan());
        rows.clone().skip(usize::from(carry != 0.0)).zip(rows)
    };
    data.runs.iter().flat_map(of_run).collect()
}

/// The response of a lag, or of an integrator if that is infinite, to the input's moves since the start of each run.
fn respond(data: &Data, input: usize, lag: f64) -> Vec<f64> {
    let pole = libm::exp(-1.0 / lag);
    let (weight, mut response) = (if lag.is_finite() { 1.0 - pole } else { 1.0 }, Vec::new());
    for run in &data.runs {
        let (u, mut x) = (&data.u(run)[input..], 0.0);
        for value in u.iter().step_by(data.inputs) {
            response.push(x);
            x = pole * x + weight * (value - u[0]);
        }
    }
    response
}
