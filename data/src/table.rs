//! A plain table of named columns, and structs as its rows.

use anyhow::{Context, Result};

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Numbers. NaN is a missing value.
    Float(Vec<f64>),
    /// Whole numbers that count or name something.
    Count(Vec<u64>),
    /// Text.
    Text(Vec<String>),
}

impl Values {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Float(cells) => cells.len(),
            Self::Count(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }
}

/// Named columns of one length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// Each column's name and cells.
    pub columns: Vec<(String, Values)>,
}

impl Table {
    /// A table of numbers.
    pub fn of_numbers<Name: Into<String>>(
        columns: impl IntoIterator<Item = (Name, Vec<f64>)>,
    ) -> Self {
        let column = |(name, cells): (Name, _)| (name.into(), Values::Float(cells));
        Self { columns: columns.into_iter().map(column).collect() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }

    /// The cells of the column `name`.
    pub fn cells<T: Cell>(&self, name: &str) -> Result<Vec<T>> {
        let column = self.columns.iter().find(|column| column.0 == name);
        let (_, values) = column.with_context(|| format!("the table has no column `{name}`"))?;
        T::from_values(values).with_context(|| format!("the column `{name}` has the wrong type"))
    }
}

/// A type that a column can hold.
pub trait Cell: Sized {
    /// Gathers cells into a column.
    fn to_values(cells: impl Iterator<Item = Self>) -> Values;

    /// The cells of a column, if it holds this type.
    fn from_values(values: &Values) -> Option<Vec<Self>>;
}

macro_rules! cell {
    ($type:ty, $variant:ident) => {
        impl Cell for $type {
            fn to_values(cells: impl Iterator<Item = Self>) -> Values {
                Values::$variant(cells.map(|cell| cell as _).collect())
            }

            fn from_values(values: &Values) -> Option<Vec<Self>> {
                let Values::$variant(cells) = values else { return None };
                Some(cells.iter().map(|cell| cell.to_owned() as _).collect())
            }
        }
    };
}

cell!(f64, Float);
cell!(u64, Count);
cell!(usize, Count);
cell!(String, Text);

/// A struct whose fields are the columns of a table of results. `table_row!` implements it.
pub trait Row: Sized {
    /// The table's file name.
    const FILE: &str;

    /// Turns rows into columns.
    fn to_table(rows: &[Self]) -> Table;

    /// Turns columns into rows.
    fn from_table(table: &Table) -> Result<Vec<Self>>;
}

/// Declares a struct that is a [`Row`] of the named file.
#[macro_export]
macro_rules! table_row {
    ($(#[$doc:meta])* $name:ident in $file:literal { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::table::Row for $name {
            const FILE: &str = $file;

            fn to_table(rows: &[Self]) -> $crate::table::Table {
                let columns = vec![$((
                    stringify!($field).to_owned(),
                    <$type as $crate::table::Cell>::to_values(rows.iter().map(|row| row.$field.to_owned())),
                )),*];
                $crate::table::Table { columns }
            }

            fn from_table(table: &$crate::table::Table) -> anyhow::Result<Vec<Self>> {
                $(let mut $field = table.cells::<$type>(stringify!($field))?.into_iter();)*
                Ok(std::iter::from_fn(|| Some(Self { $($field: $field.next()?,)* })).collect())
            }
        }
    };
}

pub use table_row;
