//! The axes of a grid, and the settings that they span.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;

/// One thing that a study can vary.
pub struct Axis {
    pub name: &'static str,
    pub kind: Kind,
    /// The value in a grid that leaves the axis out.
    pub default: Value,
}

/// The values that an axis takes.
pub enum Kind {
    OneOf(&'static [&'static str]),
    /// A basis of the registry.
    Basis,
    /// An optimizer of the registry.
    Optimizer,
    /// An output of the plant or data. A grid that leaves this axis out has them all.
    Output,
    Count(RangeInclusive<usize>),
    Number {
        rule: &'static str,
        accepts: fn(f64) -> bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Name(Cow<'static, str>),
    Count(usize),
    Number(f64),
}

impl Value {
    /// A number that is not given, or does not apply.
    pub const UNSET: Self = Self::Number(f64::NAN);

    pub const fn name(name: &'static str) -> Self {
        Self::Name(Cow::Borrowed(name))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(out),
            Self::Count(count) => count.fmt(out),
            Self::Number(number) if number.is_nan() => out.write_str("–"),
            Self::Number(number) if *number == 0.0 || (1e-3..1e6).contains(number) => {
                number.fmt(out)
            }
            Self::Number(number) => write!(out, "{number:e}"),
        }
    }
}

/// One point of a grid: a value on each axis of its task.
///
/// Asking for an axis that the task lacks, or for the wrong type, is a fault in the task and panics.
#[derive(Clone)]
pub struct Setting {
    axes: &'static [Axis],
    values: Vec<Value>,
}

impl Setting {
    /// Every combination of the `choices` on each axis. The last axis changes fastest.
    pub fn product(axes: &'static [Axis], choices: &[Vec<Value>]) -> impl Iterator<Item = Self> {
        let count: usize = choices.iter().map(Vec::len).product();
        (0..count).map(move |index| {
            let mut stride = count;
            let pick = |choices: &Vec<Value>| {
                stride /= choices.len();
                choices[index / stride % choices.len()].clone()
            };
            Self { axes, values: choices.iter().map(pick).collect() }
        })
    }

    pub fn get(&self, axis: &str) -> &Value {
        &self.values[self.place(axis)]
    }

    pub fn set(&mut self, axis: &str, value: Value) {
        let place = self.place(axis);
        self.values[place] = value;
    }

    pub fn name(&self, axis: &str) -> &str {
        let Value::Name(name) = self.get(axis) else { panic!("`{axis}` is no name") };
        name
    }

    pub fn count(&self, axis: &str) -> usize {
        let Value::Count(count) = self.get(axis) else { panic!("`{axis}` is no count") };
        *count
    }

    pub fn number(&self, axis: &str) -> f64 {
        let Value::Number(number) = self.get(axis) else { panic!("`{axis}` is no number") };
        *number
    }

    /// The values on some axes, as `lags = 2, order = 3`.
    pub fn describe(&self, axes: &[&str]) -> String {
        axes.iter()
            .map(|axis| format!("{axis} = {}", self.get(axis)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Text that is equal for equal settings, and only for them.
    pub fn key(&self) -> String {
        format!("{:?}", self.values)
    }

    fn place(&self, axis: &str) -> usize {
        let place = self.axes.iter().position(|known| known.name == axis);
        place.unwrap_or_else(|| panic!("the task has no axis `{axis}`"))
    }
}
