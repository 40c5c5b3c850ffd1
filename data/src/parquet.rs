//! Tables of results to and from Parquet.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field};
use polars_arrow::record_batch::RecordBatchT;
use polars_arrow::types::NativeType;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader,
    column_iter_to_arrays, infer_schema, read_metadata,
};
use polars_parquet::write::{
    CompressionOptions, FileWriter, StatisticsOptions, Version, WriteOptions, get_dtype_encoding,
    row_group_iter,
};

use super::table::{Table, Values};

/// The rows that are encoded at a time.
const GROUP_ROWS: usize = 1 << 18;

/// Writes `table` as Parquet, with NaN as null.
pub fn write(table: &Table, out: &mut dyn Write) -> Result<()> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Snappy,
        data_page_size: None,
    };
    let (mut schema, rows) = (ArrowSchema::default(), table.rows());
    for (name, values) in &table.columns {
        let length = values.len();
        ensure!(length == rows, "the column `{name}` has {length} rows, but the first has {rows}");
        let field = Field::new(name.into(), to_arrow(values, 0..0).dtype().clone(), true);
        ensure!(schema.insert(name.into(), field).is_none(), "two columns are named `{name}`");
    }
    let mut writer = FileWriter::try_new(out, schema.clone(), options)?;
    let schema = Arc::new(schema);
    for start in (0..rows).step_by(GROUP_ROWS) {
        let group = start..rows.min(start + GROUP_ROWS);
        let arrays = table.columns.iter().map(|(_, values)| to_arrow(values, group.clone()));
        let batch = RecordBatchT::try_new(group.len(), schema.clone(), arrays.collect())?;
        let encodings = schema.iter_values().map(|field| get_dtype_encoding(&field.dtype));
        let types = writer.parquet_schema().fields().to_vec();
        let columns = row_group_iter(batch, encodings.collect(), types, options);
        writer.write(group.len() as u64, columns)?;
    }
    writer.end(None)?;
    Ok(())
}

/// Reads a table that [`write()`] wrote.
pub fn read(path: &Path) -> Result<Table> {
    let read_all = || {
        let reader = Reader::new(File::open(path)?)?;
        let named = |field: &Field| Ok((field.name.to_string(), from_arrow(&reader, field)?));
        anyhow::Ok(Table { columns: reader.fields.iter().map(named).collect::<Result<_>>()? })
    };
    read_all().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn headings(path: &Path) -> Result<Vec<String>> {
    Ok(Reader::new(File::open(path)?)?.fields.iter().map(|field| field.name.to_string()).collect())
}

fn to_arrow(values: &Values, rows: Range<usize>) -> Box<dyn Array> {
    match values {
        Values::Float(cells) => {
            let cells = &cells[rows];
            let present = || cells.iter().map(|cell| !cell.is_nan());
            let validity = present().any(|present| !present).then(|| present().collect());
            PrimitiveArray::from_slice(cells).with_validity(validity).boxed()
        }
        Values::Count(cells) => PrimitiveArray::from_slice(&cells[rows]).boxed(),
        Values::Text(cells) => Utf8ViewArray::from_slice_values(&cells[rows]).boxed(),
    }
}

fn from_arrow(reader: &Reader, field: &Field) -> Result<Values> {
    let column = || reader.column(field, usize::MAX);
    Ok(match &field.dtype {
        ArrowDataType::Float64 => Values::Float(column()?.cells(f64::NAN, |cell: f64| cell)?),
        ArrowDataType::UInt64 => Values::Count(column()?.cells(0, |cell: u64| cell)?),
        ArrowDataType::Utf8View => Values::Text(column()?.texts()?.map(str::to_owned).collect()),
        other => bail!("the column `{}` has the type {other:?}, which no result has", field.name),
    })
}

/// A file whose columns are decoded on request.
pub(crate) struct Reader {
    file: File,
    metadata: FileMetadata,
    /// Each column's name, and the type that it is decoded to.
    pub fields: Vec<Field>,
}

impl Reader {
    pub fn new(mut file: File) -> Result<Self> {
        let metadata = read_metadata(&mut file)?;
        let plain = |field: &Field| {
            let dtype = match field.dtype.to_storage() {
                ArrowDataType::Dictionary(_, values, _) => values,
                other => other,
            };
            Field::new(field.name.clone(), dtype.clone(), field.is_nullable)
        };
        let fields = infer_schema(&metadata)?.iter_values().map(plain).collect();
        Ok(Self { file, metadata, fields })
    }

    pub fn rows(&self) -> usize {
        self.metadata.num_rows
    }

    /// The chunks that hold the first `rows` of a column that is not nested, and how many each has.
    pub fn chunks(&self, field: &Field, rows: usize) -> Result<Vec<(&ColumnChunkMetadata, usize)>> {
        let (mut chunks, mut left) = (Vec::new(), rows);
        for group in &self.metadata.row_groups {
            let count = group.num_rows().min(left);
            if count > 0 {
                let chunk = group.columns_under_root_iter(&field.name).into_iter().flatten().next();
                chunks.push((chunk.context("it is damaged")?, count));
                left -= count;
            }
        }
        Ok(chunks)
    }

    /// Decodes the first `rows` of a column that is not nested.
    pub fn column(&self, field: &Field, rows: usize) -> Result<Column> {
        let (mut file, mut parts) = (&self.file, Vec::new());
        let size = file.metadata()?.len();
        for (chunk, count) in self.chunks(field, rows)? {
            let Range { start, end } = chunk.byte_range();
            ensure!(start <= end && end <= size, "it is damaged: `{}` is cut short", field.name);
            let mut bytes = vec![0; usize::try_from(end - start)?];
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)?;
            let pages = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
            let (arrays, _) = column_iter_to_arrays(
                vec![BasicDecompressor::new(pages, Vec::new())],
                vec![&chunk.descriptor().descriptor.primitive_type],
                field.clone(),
                Some(Filter::new_limited(count)),
            )?;
            parts.extend(arrays);
        }
        Ok(Column(parts))
    }
}

/// A decoded column, in parts.
pub(crate) struct Column(Vec<Box<dyn Array>>);

impl Column {
    pub fn len(&self) -> usize {
        self.0.iter().map(|part| part.len()).sum()
    }

    pub fn parts<A: Array>(&self) -> Result<Vec<&A>> {
        let parts = self.0.iter().map(|part| part.as_any().downcast_ref());
        parts.collect::<Option<_>>().context("it is damaged: a column is not of its stated type")
    }

    /// The texts, with null as an empty one.
    pub fn texts(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.parts::<Utf8ViewArray>()?.into_iter().flatten().map(|text| text.unwrap_or("")))
    }

    /// The cells of a column that stores `T`.
    pub fn cells<T: NativeType, U: Copy>(
        &self,
        null: U,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>> {
        let mut cells = Vec::with_capacity(self.len());
        for part in self.parts::<PrimitiveArray<T>>()? {
            // Plain slices, since polars is built unoptimised and its iterators are slow.
            let start = cells.len();
            cells.extend(part.values().as_slice().iter().map(|&value| convert(value)));
            if let Some((bits, offset, _)) = part.validity().map(|validity| validity.as_slice()) {
                for (bit, cell) in (offset..).zip(&mut cells[start..]) {
                    *cell = if bits[bit / 8] >> (bit % 8) & 1 == 1 { *cell } else { null };
                }
            }
        }
        Ok(cells)
    }
}
