//! The five benchmarks of nonlinearbenchmark.org, with the warm-ups and units of its official loader.

/// One measured system. Its files have the columns `u` and `y`.
pub struct System {
    pub folder: &'static str,
    pub train: &'static [&'static str],
    pub tests: &'static [&'static str],
    pub warmup: usize,
    /// The unit of the published errors, and how many of it make one unit of `y`.
    pub unit: (&'static str, f64),
    /// The best published error on each test that could be confirmed.
    pub published: &'static [f64],
    /// Whether it fits in seconds.
    pub small: bool,
}

pub const SYSTEMS: [System; 5] = [
    System {
        folder: "silverbox",
        train: &["train"],
        tests: &["test_multisine", "test_arrow_full", "test_arrow_no_extrapolation"],
        warmup: 50,
        unit: ("mV", 1000.0),
        published: &[0.301, 0.26, 0.259],
        small: false,
    },
    System {
        folder: "wiener_hammerstein",
        train: &["train"],
        tests: &["test"],
        warmup: 50,
        unit: ("mV", 1000.0),
        published: &[0.241],
        small: false,
    },
    System {
        folder: "cascaded_tanks",
        train: &["train"],
        tests: &["test"],
        warmup: 50,
        unit: ("V", 1.0),
        published: &[0.306],
        small: true,
    },
    System {
        folder: "ced",
        train: &["train_1", "train_2"],
        tests: &["test_1", "test_2"],
        warmup: 10,
        unit: ("ticks/s", 1.0),
        published: &[0.096, 0.074],
        small: true,
    },
    System {
        folder: "emps",
        train: &["train"],
        tests: &["test"],
        warmup: 20,
        unit: ("mm", 1000.0),
        published: &[4.61],
        small: false,
    },
];
