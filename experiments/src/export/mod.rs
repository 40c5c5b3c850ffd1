//! A model as source code: one C99 header, or one Python module.
//!
//! `model.h.in` and `model.py.in` hold all that is the same for every model. Each family describes the rest once, and
//! [`code`] spells it in either language.

mod code;
mod names;
mod narx;
mod precision;
mod signals;
mod state_space;
mod template;

use anyhow::Result;
use dynid_identifiers::{AnyModel, Model, Scale};

pub use names::Name;

use self::code::Code;
use self::signals::Signals;
use crate::model_file::ModelFile;
use crate::report::brief::model_in_brief;
use crate::report::number::significant;

/// The language of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// One C99 header that needs only math.h
    C,
    /// One module that needs only numpy
    Python,
}

/// The width of the code's numbers. Python's are always double.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// `float`.
    Single,
    /// `double`.
    Double,
}

impl Precision {
    fn c_type(self) -> String {
        if self == Self::Single { "float" } else { "double" }.to_owned()
    }
}

/// A model in source code.
pub struct Export {
    /// The file's text.
    pub source: String,
    /// The precision of its arithmetic. It is double behind a single-precision interface if the model needs that.
    pub arithmetic: Precision,
}

/// Writes the model in `language`, with inputs and outputs of the precision `interface`.
pub fn export(
    file: &ModelFile,
    language: Language,
    interface: Precision,
    name: &Name,
) -> Result<Export> {
    let mut arithmetic = Precision::Double;
    if (language, interface) == (Language::C, Precision::Single) {
        precision::check_signals(file)?;
        if precision::survives_rounding(file)? {
            arithmetic = Precision::Single;
        }
    }
    let (mut code, signals) = (Code::new(language, name, arithmetic), Signals::new(file));
    match &file.model {
        AnyModel::Narx(model) => narx::describe(model, &signals, &mut code)?,
        AnyModel::StateSpace(model) => state_space::describe(model, &signals, &mut code),
    }

    let (inputs, outputs) = (file.columns.input_columns(), file.columns.output_names());
    code.holes.extend(file.period.map(|period| ("period", code.number(period))));
    code.holes.extend([
        ("header", code.comment(&header(file))),
        ("name", name.prefix().to_owned()),
        ("NAME", name.prefix().to_uppercase()),
        ("Name", name.class()),
        ("io", interface.c_type()),
        ("real", arithmetic.c_type()),
        ("sqrt", code.math("sqrt")),
        ("input_count", inputs.len().to_string()),
        ("output_count", outputs.len().to_string()),
        ("input_names", names::python_tuple(&inputs)),
        ("output_names", names::python_tuple(&outputs)),
        ("settling_steps", file.model.settling_steps().to_string()),
    ]);
    if file.model.settling_steps() > 0 {
        code.include("settles");
    }
    let template = match language {
        Language::C => include_str!("model.h.in"),
        Language::Python => include_str!("model.py.in"),
    };
    Ok(Export { source: template::fill(template, &code.holes), arithmetic })
}

/// What the model is, and what stands in each place of u and y.
fn header(file: &ModelFile) -> String {
    let (columns, scaling) = (&file.columns, file.model.scaling());
    let range = |scale: &Scale| {
        format!(", from {} to {} in training", significant(scale.min, 4), significant(scale.max, 4))
    };
    let mut text = format!("{}\nWritten by `dynid export`.\n\n", model_in_brief(file));
    for (index, column) in columns.input_columns().into_iter().enumerate() {
        let plain = columns
            .inputs
            .iter()
            .position(|signal| signal.column == column && signal.function.is_none());
        let range = plain.map_or(String::new(), |input| range(&scaling.inputs()[input]));
        text += &format!("u[{index}]  {}{range}\n", names::in_comment(column));
    }
    for (index, (name, scale)) in columns.output_names().iter().zip(scaling.outputs()).enumerate() {
        text += &format!("y[{index}]  {}{}\n", names::in_comment(name), range(scale));
    }
    text
}
