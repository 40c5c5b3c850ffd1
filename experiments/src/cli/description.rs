//! A model in words or in JSON, for `fit` and `inspect`.

use anyhow::Result;
use dynid_identifiers::state_space::{Feed, Member};
use dynid_identifiers::{Model, Scale, StateSpace};
use serde_json::{Value, json};

use super::console;
use crate::model_file::{LeftOutErrors, ModelFile};
use crate::report::brief::model_in_brief;
use crate::report::number::significant;

/// A left-out NRMSE above this earns advice.
const POOR: f64 = 0.3;

/// The summary of the fit. Of a longer equation, only `most_terms` are shown.
pub fn as_text(file: &ModelFile, most_terms: usize) -> Result<String> {
    let (inputs, outputs) = (file.columns.input_names(), file.columns.output_names());
    let mut text = console::paragraph(&model_in_brief(file)) + "\n";
    if let Some(narx) = file.model.as_narx() {
        text.extend(
            narx.equations(&inputs, &outputs)?
                .iter()
                .map(|equation| laid_out(equation, most_terms) + "\n"),
        );
    }
    if let Some(model) = file.model.as_state_space() {
        text += &networks(model, &inputs);
    }
    let figure = |value: Option<f64>| significant(value.unwrap_or(f64::NAN), 3);
    let rows = outputs.iter().zip(&file.training.left_out).map(|(name, errors)| {
        vec![
            name.clone(),
            figure(errors.rmse),
            figure(errors.nrmse),
            figure(errors.linear_rmse),
            figure(errors.linear_nrmse),
        ]
    });
    let horizon = file
        .training
        .horizon
        .map_or("in a free run".to_owned(), |steps| format!("at a horizon of {steps}"));
    text += &format!("Error on left-out data, {horizon}:\n");
    text += &console::table(&["", "RMSE", "NRMSE", "linear RMSE", "linear NRMSE"], rows.collect());
    text.extend(remarks(file).iter().map(|remark| format!("\n{}", console::paragraph(remark))));
    Ok(text)
}

/// The form of a state-space model, and a row for each of its networks.
fn networks(model: &StateSpace, inputs: &[String]) -> String {
    let feed = |&Feed { input, delay }: &Feed| match delay {
        0 => format!("{}[k]", inputs[input]),
        _ => format!("{}[k-{delay}]", inputs[input]),
    };
    let row = |(index, Member { network, feeds, .. }): (usize, &Member)| {
        let shape = network.shape();
        vec![
            format!("network {}", index + 1),
            shape.states.to_string(),
            if shape.units == 0 {
                "none".to_owned()
            } else {
                format!("{} {}", shape.units, network.unit())
            },
            feeds.iter().map(feed).collect::<Vec<_>>().join(", "),
        ]
    };
    let rows = model.parts().members.iter().enumerate().map(row).collect();
    format!(
        "  [x[k+1]; y[k]] = M v + W σ(Z v),  v = [1; u; x[k]]\n\n{}\n",
        console::table(&["", "states", "units σ", "u"], rows)
    )
}

/// Breaks an equation into lines, before a sign that stands outside brackets.
fn laid_out(equation: &str, most_terms: usize) -> String {
    let (mut terms, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in equation.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth <= 0 && [" + ", " - "].iter().any(|sign| equation[at..].starts_with(sign)) {
            terms.push(&equation[start..at]);
            start = at + 1;
        }
    }
    terms.push(&equation[start..]);
    let rest = format!("+ … (`dynid inspect` shows all {} terms)", terms.len());
    if terms.len() > most_terms {
        terms.truncate(most_terms - 1);
        terms.push(&rest);
    }
    console::wrapped(terms, "  ", "      ")
}

/// What the user should know about the fit, and what to do about it.
pub fn remarks(file: &ModelFile) -> Vec<String> {
    let training = &file.training;
    let listed = |inputs: &[usize]| {
        inputs
            .iter()
            .map(|&input| format!("`{}`", file.columns.inputs[input]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut remarks = Vec::new();
    if !training.feedback_inputs.is_empty() {
        remarks.push(format!(
            "The data are closed-loop: past outputs drive {}. So the model gives that no effect within the same sample, was \
             fitted to predict a short way ahead, and may be unstable, as the plant may be. Judge it with `dynid validate --horizon {}`.",
            listed(&training.feedback_inputs),
            training.horizon.unwrap_or(1)
        ));
    }
    let (constant, idle): (Vec<usize>, Vec<usize>) = training
        .unused_inputs
        .iter()
        .partition(|&&input| file.model.scaling().inputs()[input].is_constant());
    for (inputs, reason) in [
        (constant, "constant in the data"),
        (idle, "the data show no effect apart from the other inputs'"),
    ] {
        remarks.extend(
            (!inputs.is_empty()).then(|| format!("Not used ({reason}): {}.", listed(&inputs))),
        );
    }
    for (name, errors) in file.columns.outputs.iter().zip(&training.left_out) {
        if !errors.supported {
            remarks.push(format!("The data do not support a model of `{name}`: on left-out rows it does little better than the mean. Do not rely on it."));
        } else if is_poor(errors) {
            remarks.push(format!("The fit of `{name}` is poor: its left-out error is {:.0}% of its standard deviation.", 100.0 * errors.nrmse.unwrap_or(1.0)));
        }
    }
    if training.left_out.iter().any(is_poor) {
        remarks.push(advice(file));
    }
    remarks
}

fn is_poor(errors: &LeftOutErrors) -> bool {
    !errors.supported || errors.nrmse.is_none_or(|nrmse| nrmse > POOR)
}

fn advice(file: &ModelFile) -> String {
    let first = if file.columns.inputs.is_empty() {
        "With no input, a free run can only follow what repeats: name the inputs with -u, or judge short forecasts with `dynid validate --horizon K`."
    } else {
        "Check that -u names everything that drives the output, and that the inputs move enough; a longer record helps too."
    };
    format!(
        "{first} If the output is noisy or heavily oversampled, try --resample; otherwise --effort thorough. With --report, \
         plots show whether what is left is noise."
    )
}

pub fn as_json(file: &ModelFile) -> Result<Value> {
    let (inputs, outputs) = (file.columns.input_names(), file.columns.output_names());
    let scaling = file.model.scaling();
    let range = |scale: &Scale| json!({ "min": scale.min, "mean": scale.mean, "max": scale.max });
    let named =
        |indices: &[usize]| indices.iter().map(|&input| inputs[input].as_str()).collect::<Value>();
    let by_output = |values: Vec<Value>| outputs.iter().cloned().zip(values).collect::<Value>();
    let mut description = json!({
        "family": file.model.family(),
        "period": file.period,
        "inputs": inputs,
        "outputs": outputs,
        "warmup": file.model.warmup(),
        "rows": file.training.rows,
        "records": file.training.records,
        "ranges": inputs.iter().chain(&outputs).cloned().zip(scaling.inputs().iter().chain(scaling.outputs()).map(range)).collect::<Value>(),
        "horizon": file.training.horizon.map_or(json!("free"), Value::from),
        "left_out": by_output(file.training.left_out.iter().map(|errors| json!(errors)).collect()),
        "unused_inputs": named(&file.training.unused_inputs),
        "feedback_inputs": named(&file.training.feedback_inputs),
        "remarks": remarks(file),
    });
    if let Some(narx) = file.model.as_narx() {
        let terms = narx.named_terms(&inputs, &outputs)?.into_iter().map(|terms| {
            terms
                .into_iter()
                .map(|term| json!({ "term": term.name, "coefficient": term.coefficient }))
                .collect()
        });
        description["terms"] = by_output(terms.collect());
        description["equations"] = json!(narx.equations(&inputs, &outputs)?);
    }
    if let Some(model) = file.model.as_state_space() {
        let network = |Member { network, feeds, .. }: &Member| {
            let delays = feeds
                .iter()
                .map(|feed| (inputs[feed.input].as_str(), feed.delay))
                .collect::<Value>();
            json!({ "states": network.shape().states, "units": network.shape().units, "unit": network.unit(), "delays": delays })
        };
        description["networks"] = model.parts().members.iter().map(network).collect();
    }
    Ok(description)
}
