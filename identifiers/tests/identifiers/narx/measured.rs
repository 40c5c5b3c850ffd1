//! Two public benchmarks of measured data.

use super::*;

fn read(name: &str) -> Record {
    let path = format!("{}/../../shared/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text.lines().skip(1).map(|line| line.split_once(',').unwrap());
    let (u, y): (Vec<f64>, Vec<f64>) =
        rows.map(|(u, y)| (u.parse::<f64>().unwrap(), y.parse::<f64>().unwrap())).unzip();
    record(&u, &y)
}

#[test]
#[ignore = "reads ../shared"]
fn silverbox_and_the_tanks_meet_their_limits() {
    let silverbox =
        [("multisine", 0.25e-3), ("arrow_full", 0.45e-3), ("arrow_no_extrapolation", 0.25e-3)];
    let silverbox = silverbox.map(|(name, limit)| (format!("test_{name}"), limit));
    for (system, tests) in
        [("silverbox", &silverbox[..]), ("cascaded_tanks", &[("test".to_owned(), 0.5)])]
    {
        let fit = fitted(read(&format!("{system}/train")));
        for (name, limit) in tests {
            let validation =
                validate(&fit.model, &[read(&format!("{system}/{name}"))], Horizon::Free, 50)
                    .unwrap();
            let rmse = validation.outputs[0].errors.rmse;
            assert!(rmse <= *limit, "{system}/{name}: {rmse} V");
        }
    }
}
