//! Small problems with known answers, each with a trait of measured data that trips other tools.

use std::path::Path;

use serde::Deserialize;

use crate::sandbox::{Sandbox, column};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/cases");

#[derive(Deserialize, Default)]
#[serde(default)]
struct Case {
    train: Vec<String>,
    args: Vec<String>,
    outputs: Vec<String>,
    warmup: usize,
    max_nrmse: f64,
    refuse: Vec<String>,
}

#[test]
#[ignore = "reads ../shared"]
fn every_case_is_met_by_the_narx_family() {
    meet_all(&["--family", "narx"]);
}

#[test]
#[ignore = "reads ../shared"]
fn every_case_is_met_by_default() {
    meet_all(&[]);
}

fn meet_all(flags: &[&str]) {
    let folders: Vec<_> = std::fs::read_dir(CASES)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(folders.len() >= 23);
    let failure = |folder: &Path| {
        Some(format!("{}: {}", folder.file_name()?.display(), meet(folder, flags).err()?))
    };
    let failures: Vec<String> = folders.iter().filter_map(|folder| failure(folder)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn meet(folder: &Path, flags: &[&str]) -> Result<(), String> {
    let case: Case =
        serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new();
    for file in &case.train {
        std::fs::copy(folder.join(file), sandbox.path(file)).unwrap();
    }
    let own = case.train.iter().chain(&case.args).map(String::as_str);
    let fit = sandbox.run_args(
        &["fit", "-o", "model.json"]
            .into_iter()
            .chain(own)
            .chain(flags.iter().copied())
            .collect::<Vec<_>>(),
    );
    if !case.refuse.is_empty() {
        let says_why =
            case.refuse.iter().any(|word| fit.stderr.to_lowercase().contains(&word.to_lowercase()));
        let refused = fit.status == Some(1) && says_why && !sandbox.path("model.json").exists();
        return if refused { Ok(()) } else { Err(format!("{fit:?}")) };
    }
    if fit.status != Some(0) {
        return Err(fit.stderr);
    }
    let test = std::fs::read_to_string(folder.join("test.csv")).unwrap();
    sandbox.write("test.csv", &test);
    let predictions = sandbox
        .run(&format!("predict model.json test.csv --warmup {}", case.warmup))
        .succeeds()
        .stdout;
    let score = |name: &String| {
        nrmse(
            &column(&test, name)[case.warmup..],
            &column(&predictions, &format!("{name}_hat"))[case.warmup..],
        )
    };
    let mean = case.outputs.iter().map(score).sum::<f64>() / case.outputs.len() as f64;
    if mean <= case.max_nrmse {
        Ok(())
    } else {
        Err(format!("NRMSE {mean} is above {}", case.max_nrmse))
    }
}

pub fn nrmse(measured: &[f64], predicted: &[f64]) -> f64 {
    assert_eq!(measured.len(), predicted.len());
    let mean = measured.iter().sum::<f64>() / measured.len() as f64;
    let errors: f64 = measured.iter().zip(predicted).map(|(y, p)| (y - p).powi(2)).sum();
    (errors / measured.iter().map(|y| (y - mean).powi(2)).sum::<f64>()).sqrt()
}
