//! Step and frequency responses, as a page or as a section of one.

use dynid_identifiers::Model;
use dynid_identifiers::linear::Channel;
use maud::{Markup, html};

use super::Dynamics;
use crate::model_file::ModelFile;
use crate::report::brief::model_in_brief;
use crate::report::page::{self, with_code};
use crate::report::plot::{Chart, stack, time_axis};

/// The most inputs that are drawn for one output.
const MOST_DRAWN: usize = 4;
/// The most samples of a step response.
const LONGEST_STEP: usize = 200_000;

/// The model's dynamics for its mean training input.
pub fn section(file: &ModelFile) -> Markup {
    html! {
        h2 { "Linear dynamics" }
        @match Dynamics::at(file, &file.model.scaling().mean_input()) {
            Err(error) => p.notice { "The model is not linearised: " (error) "." },
            Ok(dynamics) => (dynamics.body()),
        }
    }
}

impl Dynamics<'_> {
    /// A page of its own.
    pub fn page(&self) -> String {
        let title = format!("Linear dynamics of {}", self.file.columns.output_names().join(", "));
        page::page(&title, html! { p { (model_in_brief(self.file)) } (self.body()) })
    }

    fn body(&self) -> Markup {
        html! {
            p { (with_code(&self.sentences().join(" "))) }
            @for table in self.tables() {
                (page::table(with_code(&format!("{}.", table.caption)), &table.headings, 1, table.rows))
            }
            @for channels in self.channels.chunk_by(|a, b| a.output == b.output) {
                (self.responses(channels))
            }
        }
    }

    /// The figures of the channels that lead to one output.
    fn responses(&self, channels: &[Channel]) -> Markup {
        let output = &self.file.columns.outputs[channels[0].output];
        let strength = |channel: &Channel| {
            let highest = channel.bode.iter().map(|point| point.gain).fold(0.0, f64::max);
            highest * self.file.model.scaling().inputs()[channel.input].deviation
        };
        let mut drawn: Vec<_> = channels.iter().collect();
        drawn.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        drawn.truncate(MOST_DRAWN);
        drawn.sort_by_key(|channel| channel.input);
        html! {
            h3 { "Responses of " (output) }
            (page::figure(&self.step_charts(&drawn), html! {
                "How far " (output) " moves after an input steps up by 1 at time 0."
                @if channels.len() > MOST_DRAWN { " Only the " (MOST_DRAWN) " inputs that move it most are drawn." }
            }))
            (page::figure(&self.bode_charts(&drawn), "The frequency response, dead time included. It is a guess at frequencies that the inputs did not excite."))
        }
    }

    fn label(&self, channel: &Channel) -> String {
        format!("from {}", self.file.columns.inputs[channel.input])
    }

    fn step_charts(&self, channels: &[&Channel]) -> String {
        let steps: Vec<_> = channels.iter().map(|channel| self.step(channel)).collect();
        let needed = steps
            .iter()
            .zip(channels)
            .map(|(step, channel)| channel.delay + 10 + settling(step) * 5 / 4);
        let rows = needed.max().unwrap_or(0).min(steps[0].len());
        let (x_label, unit) = time_axis(self.file.period, rows);
        stack(channels.iter().zip(&steps).enumerate().map(|(index, (channel, step))| {
            let points = step[..rows].iter().enumerate().map(|(row, &y)| (row as f64 * unit, y));
            Chart::new(if index + 1 == channels.len() { x_label } else { "" }, "change")
                .height(if channels.len() > 1 { 120.0 } else { 220.0 })
                .skip_colours(index)
                .line(&self.label(channel), points)
        }))
    }

    /// A step response that is long enough for the slowest mode to die out, or for an unstable one to show.
    fn step(&self, channel: &Channel) -> Vec<f64> {
        let system = &self.linear.system;
        let slowest =
            system.poles().first().map_or(0.0, |pole| pole.time_constant() / system.period());
        let transient = if slowest > 0.0 { 8.0 * slowest } else { -3.0 * slowest };
        let rows = system.states()
            + 10
            + (transient as usize).min(self.file.training.rows).min(LONGEST_STEP);
        system.step_response(channel.input).take(rows).map(|y| y[channel.output]).collect()
    }

    fn bode_charts(&self, channels: &[&Channel]) -> String {
        let mut gains = Chart::new("", "gain (dB)").height(180.0).log_x();
        let x_label = format!("frequency ({})", self.units().1);
        let mut phases = Chart::new(&x_label, "phase (°)").height(150.0).log_x();
        for channel in channels {
            let points = || channel.bode.iter();
            // Dead time winds the phase on without end, which would flatten all that a designer needs to see.
            let own = points()
                .map(|point| point.phase + 360.0 * point.frequency * self.dead_time(channel));
            let floor = own.fold(0.0, f64::min) - 180.0;
            // A zero on the unit circle would stretch the other chart likewise.
            let faintest = 1e-7 * points().map(|point| point.gain).fold(0.0, f64::max);
            gains = gains.line(
                &self.label(channel),
                points().map(|point| (point.frequency, 20.0 * point.gain.max(faintest).log10())),
            );
            let shown = |phase: f64| if phase >= floor { phase } else { f64::NAN };
            phases = phases
                .line("", points().map(|point| (point.frequency, shown(point.phase))))
                .span_x(points().map(|point| point.frequency));
        }
        stack([gains, phases])
    }
}

/// The samples after which a response stays within 1% of its last value, as a share of its largest.
fn settling(step: &[f64]) -> usize {
    let (last, largest) =
        (step[step.len() - 1], step.iter().fold(0.0, |most, y| y.abs().max(most)));
    step.iter().rposition(|y| (y - last).abs() > 0.01 * largest).unwrap_or(0)
}
