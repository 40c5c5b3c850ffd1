use dynid_estimators::batch::{LevenbergMarquardt, NormalEquations, Problem, Settings, Stop};

use super::assert_close;

/// Rosenbrock's valley: r = (steepness·(y − x²), 1 − x). The cost is undefined above `ceiling`.
struct Valley {
    steepness: f64,
    geodesic: bool,
    ceiling: f64,
}

const PLAIN: Valley = Valley { steepness: 10.0, geodesic: false, ceiling: f64::INFINITY };

impl Problem for Valley {
    fn cost(&mut self, p: &[f64]) -> f64 {
        if p[1].abs() > self.ceiling {
            f64::NAN
        } else {
            (self.steepness * (p[1] - p[0] * p[0])).powi(2) + (1.0 - p[0]).powi(2)
        }
    }

    fn linearise(&mut self, p: &[f64], normal: &mut NormalEquations) -> f64 {
        let s = self.steepness;
        for (residual, row) in
            [(s * (p[1] - p[0] * p[0]), [-2.0 * s * p[0], s]), (1.0 - p[0], [-1.0, 0.0])]
        {
            for i in 0..2 {
                normal.gradient[i] += row[i] * residual;
                (0..=i).for_each(|j| normal.matrix[2 * i + j] += row[i] * row[j]);
            }
        }
        self.cost(p)
    }

    fn curvature(&mut self, p: &[f64], direction: &[f64], out: &mut [f64]) -> bool {
        let second = -2.0 * self.steepness * direction[0] * direction[0];
        out.copy_from_slice(&[-2.0 * self.steepness * p[0] * second, self.steepness * second]);
        self.geodesic
    }
}

fn solver() -> LevenbergMarquardt {
    LevenbergMarquardt::new(vec![-1.2, 1.0], Settings::default()).unwrap()
}

#[test]
fn finds_the_minimum_past_undefined_points() {
    let mut solver = solver();
    let summary = solver.run(&mut Valley { ceiling: 1.5, ..PLAIN }, 200);
    assert_ne!(summary.stop, Stop::Iterations);
    assert_close(&[summary.first_cost, summary.cost], &[24.2, 0.0], 1e-12);
    assert_close(solver.parameters(), &[1.0, 1.0], 1e-9);
}

#[test]
fn geodesic_acceleration_shortens_a_narrow_valley() {
    let iterations = |geodesic| {
        let mut solver = solver();
        let summary = solver.run(&mut Valley { steepness: 1000.0, geodesic, ..PLAIN }, 2000);
        assert_close(solver.parameters(), &[1.0, 1.0], 1e-6);
        summary.iterations
    };
    assert!(3 * iterations(true) < iterations(false));
}

#[test]
fn two_runs_equal_one() {
    let (mut whole, mut parts, mut valley) = (solver(), solver(), PLAIN);
    assert_eq!(whole.run(&mut valley, 9).stop, Stop::Iterations);
    parts.run(&mut valley, 4);
    parts.run(&mut valley, 5);
    assert_eq!(whole.parameters(), parts.parameters());
}

#[test]
fn a_bad_start_or_setting_is_reported() {
    assert_eq!(solver().run(&mut Valley { ceiling: 0.5, ..PLAIN }, 5).stop, Stop::NotFinite);
    assert!(LevenbergMarquardt::new(vec![f64::NAN], Settings::default()).is_err());
    assert!(
        LevenbergMarquardt::new(vec![0.0], Settings { damping: 0.0, ..Settings::default() })
            .is_err()
    );
    assert!(
        LevenbergMarquardt::new(vec![0.0], Settings { tolerance: f64::NAN, ..Settings::default() })
            .is_err()
    );
}
