//! State-space models and prediction intervals, through the commands.

use serde_json::Value;

use crate::plant::fitted;
use crate::sandbox::{Sandbox, column};

fn json(folder: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&folder.run(line).succeeds().stdout).unwrap()
}

#[test]
fn a_state_space_model_is_fitted_stored_shown_and_run() {
    let folder = fitted();
    let fit = "fit train.csv -u volts -y speed --effort quick --states 2 --single -o net.json";
    let summary = folder.run(fit).succeeds().stdout;
    assert!(summary.contains("state-space model of one network"), "{summary}");
    let description = json(&folder, "inspect net.json --json");
    assert_eq!(description["family"], "state-space");
    assert_eq!(description["networks"].as_array().unwrap().len(), 1);
    assert_eq!(description["networks"][0]["states"], 2);
    let figures = json(&folder, "validate net.json test.csv --json --report page.html");
    assert!(figures["outputs"]["speed"]["nrmse"].as_f64().unwrap() < 0.05, "{figures}");
    assert!(folder.read("page.html").contains("95% of the measurements"));
    folder.run(&format!("{fit} --family narx")).fails(2, &["states"]);
}

#[test]
fn validate_reports_the_coverage_of_the_intervals_that_predict_writes() {
    let folder = fitted();
    let table =
        folder.run("predict model.json train.csv --warmup 10 --interval 95").succeeds().stdout;
    let [low, high] = ["speed_low", "speed_high"].map(|name| column(&table, name));
    assert!(low[9].is_nan() && low[10] < high[10]);
    let measured = column(&folder.read("train.csv"), "speed");
    let inside =
        (10..measured.len()).filter(|&row| (low[row]..=high[row]).contains(&measured[row]));
    let share = inside.count() as f64 / (measured.len() - 10) as f64;
    let figures = json(&folder, "validate model.json train.csv --warmup 10 --json");
    assert!((figures["outputs"]["speed"]["coverage"].as_f64().unwrap() - share).abs() < 0.01);
    assert!((0.92..1.0).contains(&share), "{share}");
    folder.run("predict model.json train.csv --interval 0.95").fails(2, &["50, 80, 90, 95 or 99"]);
}
