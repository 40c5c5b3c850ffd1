//! Sparse and late outputs, on the plant of the soft-sensor page.

use serde_json::Value;

use crate::sandbox::{Sandbox, column};
use crate::tracking::{ratio, summary};

#[path = "../../examples/historian.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod historian;

use historian::ROWS;

const TRACK: &str = "track plant.csv -u 2,3,4,5,6,7,8,9,10,11,12,13,14,15 -y quality --missing Bad";

#[test]
fn halves_the_error_of_holding_the_last_value() {
    let folder = Sandbox::new();
    for (seed, delay) in (1..=8).zip([30, 0, 45].into_iter().cycle()) {
        folder.write("plant.csv", historian::export(delay, seed));
        let summary = summary(&folder, &format!("{TRACK} --output-delay {delay}"));
        println!("seed {seed}: {}", ratio(&summary, "quality"));
        assert!(
            ratio(&summary, "quality") < 0.5 && summary["outputs"]["quality"]["sparse"] == true
        );

        // Every row after the first result has a prediction, and a result is scored against the row of its sample.
        let (predicted, results) = (
            column(&folder.read("out.csv"), "quality_hat"),
            column(&folder.read("plant.csv"), "quality"),
        );
        assert!(
            predicted.len() == ROWS && predicted[delay + 1..].iter().all(|value| value.is_finite())
        );
        let squares =
            (60..ROWS).step_by(60).map(|row| (results[row + delay] - predicted[row]).powi(2));
        let rmse = (squares.sum::<f64>() / (ROWS / 60 - 1) as f64).sqrt();
        assert!(
            (rmse / summary["outputs"]["quality"]["rmse"].as_f64().unwrap() - 1.0).abs() < 1e-12
        );
    }
}

#[test]
fn residuals_an_hour_apart_are_not_called_white() {
    let folder = crate::plant::fitted();
    let line = |k: usize, u, y| format!("{u},{}", if k.is_multiple_of(60) { y } else { f64::NAN });
    folder.write("sparse.csv", crate::plant::file("volts,speed", 3000, 1, line));
    let printed = folder.run("validate model.json sparse.csv").succeeds().stdout;
    assert!(printed.contains("no residuals close enough"), "{printed}");
}

#[test]
fn the_page_runs_as_written() {
    let folder = Sandbox::new();
    folder.write("plant.csv", historian::export(30, 1));
    folder.write("dated.csv", historian::export(0, 1));
    let printed = folder.follow("how-to-soft-sensor.md");
    println!("{printed}");
    assert!(folder.read("soft.html").contains("Holding the last value"));

    let drivers = historian::DRIVERS.map(|(sensor, ..)| sensor);
    let equation = printed.split_once("At the end").unwrap().1.split_once("A linear").unwrap().0;
    assert!(
        (1..=14).filter(|sensor| equation.contains(&format!("x{sensor}[k]"))).eq(drivers),
        "{equation}"
    );
    let model: Value = serde_json::from_str(&folder.read("model.json")).unwrap();
    let unused = model["training"]["unused_inputs"].as_array().unwrap();
    assert!(
        unused.len() == 10 && drivers.iter().all(|sensor| !unused.contains(&(sensor - 1).into())),
        "{unused:?}"
    );
}
