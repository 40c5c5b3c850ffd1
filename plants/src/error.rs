//! The crate's errors, and the rules that settings are checked against.

/// Why a setting or a step was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number breaks its rule.
    #[error("{name} must be {rule}, got {value}")]
    Setting {
        /// The field or argument.
        name: &'static str,
        /// What it has to satisfy.
        rule: &'static str,
        /// What it was.
        value: f64,
    },
    /// A count is outside its range.
    #[error("{name} must be from {min} to {max}, got {value}")]
    Count {
        /// The field or argument.
        name: &'static str,
        /// The lowest allowed value.
        min: usize,
        /// The highest allowed value.
        max: usize,
        /// What it was.
        value: usize,
    },
    /// A multisine lists a harmonic more than once.
    #[error("harmonics must differ, got {0} twice")]
    RepeatedHarmonic(usize),
    /// The integration overflowed or gave NaN.
    #[error(
        "the state is no longer finite after {time} s: the plant is unstable or needs more substeps"
    )]
    Diverged {
        /// The time of the last finite state, in seconds.
        time: f64,
    },
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    rule: &'static str,
    value: f64,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Setting { name, rule, value }) }
}

pub(crate) fn finite(name: &'static str, values: &[f64]) -> Result<(), Error> {
    values.iter().try_for_each(|&value| require(value.is_finite(), name, "finite", value))
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<(), Error> {
    require(value > 0.0 && value.is_finite(), name, "positive and finite", value)
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<(), Error> {
    require(value >= 0.0 && value.is_finite(), name, "finite and not negative", value)
}

pub(crate) fn limit(name: &'static str, value: f64) -> Result<(), Error> {
    require(value > 0.0, name, "positive (infinity for no limit)", value)
}

pub(crate) fn count(name: &'static str, value: usize, min: usize, max: usize) -> Result<(), Error> {
    if (min..=max).contains(&value) { Ok(()) } else { Err(Error::Count { name, min, max, value }) }
}
