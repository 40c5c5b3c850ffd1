//! The tutorial's commands work, and give what it says.

use crate::sandbox::{Sandbox, column};

#[test]
fn the_tutorial_runs_as_written() {
    let tutorial =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tutorial.md"))
            .unwrap();
    let folder = Sandbox::new();
    let commands = tutorial.lines().filter_map(|line| line.strip_prefix("dynid "));
    let printed: String = commands.map(|command| folder.run(command).succeeds().stdout).collect();
    assert!(
        printed.contains("q1[k] = ") && printed.contains("closed-loop: past outputs drive `u`"),
        "{printed}"
    );
    assert!(folder.read("arm.html").contains("simulated"));
    assert!(column(&folder.read("predicted.csv"), "q1_hat").last().unwrap().is_finite());

    let figures = folder
        .run("validate arm.json arm.csv --rows 10s.. --resample 20ms --json")
        .succeeds()
        .stdout;
    let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
    assert!(figures["outputs"]["q1"]["nrmse"].as_f64().unwrap() < 0.1);
}
