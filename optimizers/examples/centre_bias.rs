//! Prints, as Markdown, each method's median result on the shifted test functions and its gain from a centred optimum.

use dynid_optimizers::test_functions::{Problem, TestFunction};
use dynid_optimizers::{Budget, Error, Method, Settings, minimize};

const SEEDS: u64 = 201;

fn median(method: Method, problem: &Problem) -> Result<f64, Error> {
    let run = |seed| {
        let settings = Settings {
            budget: Budget::Evaluations(5000),
            seed,
            parallel: false,
            ..Default::default()
        };
        Ok(minimize(&method, problem.bounds(), &settings, |x| problem.value(x))?.best_value())
    };
    let mut results = (0..SEEDS).map(run).collect::<Result<Vec<_>, Error>>()?;
    results.sort_by(f64::total_cmp);
    Ok(results[results.len() / 2])
}

fn main() -> Result<(), Error> {
    let names: Vec<_> =
        TestFunction::ALL.iter().map(|function| format!("{function:?} | Gain")).collect();
    println!("| Method | {} |\n|---|{}", names.join(" | "), "--:|--:|".repeat(names.len()));
    for &method in Method::ALL {
        print!("| `{method}` |");
        for function in TestFunction::ALL {
            let shifted = median(method, &function.shifted(10)?)?;
            print!(" {shifted:.1e} | {:.1} |", shifted / median(method, &function.centred(10)?)?);
        }
        println!();
    }
    Ok(())
}
