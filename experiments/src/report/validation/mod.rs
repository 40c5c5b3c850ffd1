//! The report on how well a model follows measured data.

mod charts;
mod findings;

use anyhow::Result;
use maud::{Markup, html};

pub use findings::{ERROR_HEADINGS, Findings};

use super::brief::model_in_brief;
use super::number::significant;
use super::page::{self, with_code};

/// The whole page. Its size does not grow with the number of rows.
pub fn page(findings: &Findings) -> Result<String> {
    let outputs = findings.columns.output_names();
    let sources: Vec<String> =
        findings.sources.iter().map(|path| path.display().to_string()).collect();
    let terms = term_tables(findings)?;
    let body = html! {
        p { (model_in_brief(findings.file)) }
        p.quiet { "Data: " (sources.join(", ")) }
        @for notice in findings.notices { p.notice { (with_code(notice)) } }
        (page::table(findings.scope(), &ERROR_HEADINGS, 1, findings.error_rows()))
        p.caption { "NRMSE is the RMSE over the output's standard deviation: 0 is perfect, and 1 is no better than its mean." }
        @for (output, name) in outputs.iter().enumerate() {
            h2 { (name) }
            (charts::response(findings, output))
            h3 { "What is left in the residual" }
            @for sentence in findings.diagnosis(output) { p { (with_code(&sentence)) } }
            (charts::correlations(findings, output))
            @if let Some(table) = terms.get(output) { h3 { "Terms" } (table) }
        }
        (super::dynamics::section(findings.file))
    };
    Ok(page::page(&format!("Model of {}", outputs.join(", ")), body))
}

/// For each output of a NARX model, its terms from the largest share down.
fn term_tables(findings: &Findings) -> Result<Vec<Markup>> {
    let Some(narx) = findings.file.model.as_narx() else { return Ok(Vec::new()) };
    let terms =
        narx.named_terms(&findings.columns.input_names(), &findings.columns.output_names())?;
    let tables = terms.into_iter().zip(narx.term_shares(findings.records)?).map(|(terms, shares)| {
        let mut terms: Vec<_> = terms.into_iter().zip(shares).collect();
        terms.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let rows = terms.into_iter().map(|(term, share)| {
            [
                html! { code { (term.name) } },
                html! { (significant(term.coefficient, 6)) },
                html! { (format!("{:.1}% ", 100.0 * share)) meter value=(format!("{share:.3}")) {} },
            ]
        });
        let caption = "The output is the sum of these terms. A share is a term's standard deviation on these data, over the sum for all terms.";
        page::table(caption, &["Term", "Coefficient", "Share"], 1, rows)
    });
    Ok(tables.collect())
}
