//! The report on a run of `track`.

mod findings;

use dynid_identifiers::narx::NamedTerm;
pub use findings::{ChangeNote, ERROR_HEADINGS, Findings};
use maud::{Markup, html};

use super::number::significant;
use super::page::{self, figure, with_code};
use super::plot::{Chart, stack};
use crate::statistics::{deviation, mean};
use crate::tracking::scores::Score;
use crate::tracking::trace::Stretch;

/// The points in a chart of errors,
const ERROR_POINTS: usize = 60;
/// and the most weights that are drawn.
const WEIGHTS_DRAWN: usize = 8;

/// The whole page. Its size does not grow with the number of rows.
pub fn page(findings: &Findings) -> String {
    let changes = findings.changes.iter().map(|note| {
        [note.sample.to_string(), note.output.clone(), note.change.to_owned(), note.term.clone()]
    });
    let body = html! {
        p.quiet { "Data: " (findings.source) }
        @for warning in findings.warnings() { p.notice { (with_code(&warning)) } }
        (page::table(findings.scope(), &ERROR_HEADINGS, 1, findings.error_rows()))
        @for remark in findings.remarks() { p { (with_code(&remark)) } }
        @for (output, name) in findings.outputs.iter().enumerate() {
            h2 { (name) }
            @if let Some(trace) = &findings.trace {
                (response(name, &trace.outputs[output], findings.sparse[output], trace.stride))
                (weights(findings, output, &trace.outputs[output]))
            }
            (page::table("At the end, the output is the sum of these terms.", &["Term", "Weight"], 1,
                findings.equations[output].iter().map(|term| [html! { code { (term.name) } }, html! { (significant(term.coefficient, 6)) }])))
        }
        @if findings.change_count > 0 {
            h2 { "Changes of structure" }
            (page::table(format!("The last {} of {}.", findings.changes.len(), findings.change_count), &["Sample", "Output", "Change", "Term"], 4, changes))
        }
    };
    page::page(&format!("Tracking {}", findings.outputs.join(", ")), body)
}

fn response(name: &str, stretches: &[Stretch], sparse: bool, stride: u64) -> Markup {
    let measured = stretches.iter().map(|stretch| stretch.measured.unwrap_or((f64::NAN, f64::NAN)));
    let upper = Chart::new("", name);
    let upper =
        if sparse { upper.dots("measured", measured) } else { upper.line("measured", measured) };
    let upper = upper.line("predicted", stretches.iter().map(|stretch| stretch.predicted));
    let errors = |figure: fn(&Score) -> f64| {
        stretches.chunks(stretches.len().div_ceil(ERROR_POINTS).max(1)).flat_map(move |group| {
            let mut score = Score::default();
            group.iter().for_each(|stretch| score.merge(stretch.score));
            [&group[0], &group[group.len() - 1]].map(|end| (end.predicted.0, figure(&score)))
        })
    };
    let lower = Chart::new("sample", "RMSE")
        .height(140.0)
        .log_y()
        .line("holding the last value", errors(Score::hold_rmse))
        .line("predicted", errors(Score::rmse));
    let caption = html! {
        "Measured and predicted output, and the error over each stretch."
        @if stride > 1 { " The upper chart shows one row in " (stride) "." }
    };
    figure(&stack([upper, lower]), caption)
}

fn weights(findings: &Findings, output: usize, stretches: &[Stretch]) -> Markup {
    let terms = &findings.equations[output];
    // The first weights are wild, and would flatten the rest.
    let settled = &stretches[stretches.len() / 20..];
    let history = |term: &NamedTerm| {
        let in_stretch = |stretch: &Stretch| {
            stretch
                .terms
                .iter()
                .find(|other| other.name == term.name)
                .map_or(0.0, |term| term.coefficient)
        };
        (term.name.clone(), settled.iter().map(in_stretch).collect::<Vec<_>>())
    };
    let mut drawn: Vec<_> = terms.iter().skip(usize::from(terms.len() > 1)).map(history).collect();
    if drawn.len() > WEIGHTS_DRAWN {
        let steadiness =
            |weights: &[f64]| (mean(weights.iter().copied()).abs() / deviation(weights)).max(0.0);
        drawn.sort_by(|(_, a), (_, b)| steadiness(b).total_cmp(&steadiness(a)));
        drawn.truncate(WEIGHTS_DRAWN);
    }
    let charts = drawn.iter().enumerate().map(|(place, (name, weights))| {
        let samples = settled.iter().map(|stretch| stretch.predicted.0);
        Chart::new(if place + 1 == drawn.len() { "sample" } else { "" }, "")
            .height(70.0)
            .line(name, samples.zip(weights.iter().copied()))
    });
    let caption = html! {
        "The weights over time, without the first twentieth of the run."
        @if terms.len() > WEIGHTS_DRAWN + 1 { " Only the " (WEIGHTS_DRAWN) " that stay most clear of zero are drawn; " code { "--weights" } " writes them all." }
    };
    figure(&stack(charts), caption)
}
