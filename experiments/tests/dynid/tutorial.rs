//! The tutorial's commands work, and give what it says.

use crate::sandbox::{Sandbox, column};

#[test]
fn the_tutorial_runs_as_written() {
    let folder = Sandbox::new();
    let printed = folder.follow("tutorial.md");
    assert!(
        printed.contains("q1[k] = ") && printed.contains("closed-loop: past outputs drive `u`"),
        "{printed}"
    );
    assert!(folder.read("arm.html").contains("simulated"));
    assert!(column(&folder.read("predicted.csv"), "q1_hat").last().unwrap().is_finite());

    let figures = folder
        .run("validate arm.json arm.csv --rows 15s.. --resample 20ms --json")
        .succeeds()
        .stdout;
    let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
    assert!(figures["outputs"]["q1"]["nrmse"].as_f64().unwrap() < 0.1);
}
