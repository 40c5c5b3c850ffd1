//! Users' Parquet files, whose columns may be of any type and are read only once chosen.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use polars_arrow::array::BooleanArray;
use polars_arrow::datatypes::{ArrowDataType as Type, Field, PhysicalType, TimeUnit};
use polars_arrow::types::{PrimitiveType, i256};
use polars_parquet::read::{ColumnChunkMetadata, ParquetTimeUnit, PrimitiveLogicalType};
use polars_utils::float16::pf16;

use super::arrays::{self, Array};
use super::contents::JUDGED_ROWS;
use super::header::Header;
use super::rows::Opened;
use super::{compressed, guard};
use crate::limits;
use crate::parquet::{Column, Reader};
use crate::time::calendar::DAY;

pub(super) fn open(path: &Path) -> Result<Opened> {
    let reader = Reader::new(File::open(path)?).context("it is damaged, or not a Parquet file")?;
    let fields = &reader.fields;
    limits::check_columns(fields.len())?;
    let names = fields.iter().map(|field| field.name.trim().to_owned()).collect();
    let mut header = Header::new(vec![names], fields.len());
    header.lengths = vec![reader.rows(); fields.len()];
    // Only a column's type is needed of numbers. One that cannot be read is an error only once it is chosen.
    let start_of = |field: &Field| {
        let start = || match is_plain_number(&field.dtype) {
            true => Ok(Array::Numbers(vec![0.0])),
            false => load(&reader, field, JUDGED_ROWS),
        };
        guard::decode(start).unwrap_or(Array::Numbers(Vec::new()))
    };
    header.first_rows = arrays::first_rows(&fields.iter().map(start_of).collect::<Vec<_>>());
    arrays::open(header, Box::new(move |index, rows| load(&reader, &reader.fields[index], rows)))
}

/// Whether the type is an integer or a float that stands for nothing else.
fn is_plain_number(dtype: &Type) -> bool {
    matches!(dtype.to_physical_type(), PhysicalType::Primitive(stored) if Type::from(stored) == *dtype)
        && !matches!(dtype, Type::Decimal(..) | Type::Decimal256(..) | Type::Interval(_))
}

fn load(reader: &Reader, field: &Field, rows: usize) -> Result<Array> {
    let (name, chunks) = (&field.name, reader.chunks(field, rows)?);
    let column = || {
        // The pages of the row groups that are read may be expanded all at once.
        let sizes = chunks.iter().map(|(chunk, _)| chunk.uncompressed_size() as u64);
        compressed::check_expansion(sizes.fold(0, u64::saturating_add), limits::EXPANDED_BYTES / 4)
            .with_context(|| format!("the column `{name}`"))?;
        reader.column(field, rows)
    };
    let numbers = |divisor: f64| numbers(&column()?, &field.dtype, divisor);
    Ok(match &field.dtype {
        Type::Utf8View => {
            // A dictionary repeats a long text at no cost to the file.
            let column = column()?;
            let length = column.texts()?.map(|text| text.len() as u64).sum();
            compressed::check_expansion(length, limits::EXPANDED_BYTES / 4)?;
            Array::Texts(column.texts()?.map(str::to_owned).collect())
        }
        Type::Timestamp(unit, zone) => Array::Moments {
            seconds: numbers(per_second(*unit))?,
            utc: zone.as_ref().is_some_and(|zone| !zone.is_empty()),
        },
        Type::Date32 => Array::Moments {
            seconds: numbers(1.0)?.iter().map(|days| days * DAY).collect(),
            utc: true,
        },
        Type::Date64 => Array::Moments { seconds: numbers(1e3)?, utc: false },
        Type::Duration(unit) => Array::Durations(numbers(per_second(*unit))?),
        Type::Time32(unit) | Type::Time64(unit) => {
            let stored = chunks.first().and_then(|(chunk, _)| stored_unit(chunk));
            Array::Durations(numbers(per_second(stored.unwrap_or(*unit)))?)
        }
        Type::Decimal(_, scale) | Type::Decimal256(_, scale) => {
            Array::Numbers(numbers(10f64.powi(*scale as i32))?)
        }
        Type::Null => Array::Numbers(vec![f64::NAN; column()?.len()]),
        Type::Boolean => {
            let column = column()?;
            let flags = column.parts::<BooleanArray>()?.into_iter().flatten();
            Array::Numbers(flags.map(|flag| flag.map_or(f64::NAN, f64::from)).collect())
        }
        other if is_plain_number(other) => Array::Numbers(numbers(1.0)?),
        other => {
            bail!(
                "the column `{name}` holds values of the type {}, which are not read",
                kind(other)
            )
        }
    })
}

fn per_second(unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

/// The unit that times of day are stored in. Parquet lacks some of Arrow's, and the decoder does not convert.
fn stored_unit(chunk: &ColumnChunkMetadata) -> Option<TimeUnit> {
    let logical = chunk.descriptor().descriptor.primitive_type.logical_type?;
    let PrimitiveLogicalType::Time { unit, .. } = logical else { return None };
    Some(match unit {
        ParquetTimeUnit::Milliseconds => TimeUnit::Millisecond,
        ParquetTimeUnit::Microseconds => TimeUnit::Microsecond,
        ParquetTimeUnit::Nanoseconds => TimeUnit::Nanosecond,
    })
}

/// A word for a type that is not read.
fn kind(dtype: &Type) -> &'static str {
    match dtype {
        Type::LargeList(_) | Type::FixedSizeList(..) => "list",
        Type::Struct(_) => "struct",
        Type::Interval(_) => "interval",
        _ if dtype.is_nested() => "nested",
        _ => "binary",
    }
}

fn numbers(column: &Column, dtype: &Type, divisor: f64) -> Result<Vec<f64>> {
    macro_rules! read {
        ($($name:ident: $stored:ty),*) => {
            match dtype.to_physical_type() {
                $(PhysicalType::Primitive(PrimitiveType::$name) => {
                    column.cells(f64::NAN, |value: $stored| value as f64 / divisor)
                })*
                PhysicalType::Primitive(PrimitiveType::Float16) => {
                    column.cells(f64::NAN, |value: pf16| f64::from(value) / divisor)
                }
                PhysicalType::Primitive(PrimitiveType::Int256) => {
                    column.cells(f64::NAN, |value: i256| value.0.as_f64() / divisor)
                }
                _ => bail!("values of the type {dtype:?} are not numbers"),
            }
        };
    }
    read!(
        Int8: i8, Int16: i16, Int32: i32, Int64: i64, Int128: i128, Float32: f32, Float64: f64,
        UInt8: u8, UInt16: u16, UInt32: u32, UInt64: u64, UInt128: u128
    )
}
