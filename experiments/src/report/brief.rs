//! A model in one sentence, for pages, the terminal and exported code.

use dynid_identifiers::{AnyModel, Family};

use crate::model_file::ModelFile;

/// The kind and size of a model and of its training data, in a sentence.
pub fn model_in_brief(file: &ModelFile) -> String {
    let kind = match &file.model {
        AnyModel::Narx(narx) if file.model.family() == Family::Linear => {
            format!("A linear model with {}", counted(narx.term_count(), "term"))
        }
        AnyModel::Narx(narx) => format!(
            "A NARX model of degree {} with {}",
            narx.degree(),
            counted(narx.term_count(), "term")
        ),
        AnyModel::StateSpace(model) => match model.parts().members.len() {
            1 => "A state-space model of one network".to_owned(),
            count => format!("A state-space model, the median of {count} networks"),
        },
    };
    let runs = if file.training.records > 1 {
        format!(" in {} runs", file.training.records)
    } else {
        String::new()
    };
    let period =
        file.period.map_or("of unknown period".to_owned(), |period| format!("{period} s apart"));
    format!("{kind}, from {} rows{runs}, {period}.", file.training.rows)
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
