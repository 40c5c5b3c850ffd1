//! Workspaces, archives, Parquet and workbooks that other programs wrote. `samples/write.py` says what they hold.

use std::path::Path;

use dynid_data::Measurements;
use serde_json::{Value, json};

use crate::{assert_refused, read_file, shown};

const U: &str = "1 -2 3 70000";
const Y: &str = "0.5 1.25 -3.5 8";

fn bytes_of(file: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(file)).unwrap()
}

fn sample(file: &str, columns: &str, options: Value) -> anyhow::Result<Measurements> {
    read_file(file, bytes_of(file), columns, options)
}

#[track_caller]
fn assert_reads(file: &str, columns: &str, period: Option<f64>) {
    let data = sample(file, columns, Value::Null).unwrap();
    assert_eq!([shown(&data.columns[0]), shown(&data.columns[1])], [U, Y], "{file} {columns}");
    assert_eq!(data.period, period, "{file} {columns}");
}

#[test]
fn a_workspace_gives_its_vectors_wherever_they_are() {
    for file in ["workspace.mat", "packed.mat"] {
        assert_reads(file, "log.u>y", Some(0.25));
        assert_reads(file, "counts>inner.y", Some(0.25));
        assert_reads(file, "scope.signals(1).values_1>signals(1).values_2", None);
        assert_reads(file, "counts>other.cells{1}", Some(0.25));
        assert_eq!(sample(file, "other.u", Value::Null).unwrap().period, Some(2.0));
        assert_refused(sample(file, "u", Value::Null), &["`log.u`, `other.u`"]);
        assert_refused(sample(file, "spectrum", Value::Null), &["complex"]);
    }
    assert_reads("version4.mat", "u>y", Some(0.25));
}

#[test]
fn numpy_gives_names_half_floats_and_date_times() {
    assert_reads("structured.npy", "u>y", Some(0.25));
    assert_reads("arrays.npz", "u>y", Some(0.25));
    assert_reads("arrays.npz", "both_1>both_2", Some(0.25));
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_gives_indexes_decimals_durations_and_times_of_day() {
    assert_reads("date_index.parquet", "u>y", Some(0.25));
    assert_reads("duration_index.parquet", "u>y", Some(0.25));
    assert_reads("types.parquet", "u>y", Some(0.25));
    assert_reads("types.parquet", "u>half", Some(0.25));
    let dated = sample("types.parquet", "y", json!({"time": "clock"})).unwrap();
    assert_eq!((dated.period, dated.records), (Some(0.25), vec![0..2, 2..4]));
    let packed = sample("types.parquet", "y", json!({"time": "packed", "time_format": "%H%M%S"}));
    assert_eq!(shown(&packed.unwrap().times.unwrap()), "34258 34259 34260 34261");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_gives_every_flat_type_across_row_groups_and_codecs() {
    let read = |column, time| sample("kinds.parquet", column, json!({"time": time}));
    let cells = |column| shown(&read(column, "clock").unwrap().columns[0]);
    let kinds = "i1 i2 i4 u1 u2 u4 u8 f4 decimal32 decimal64 decimal256 text category levels";
    for column in kinds.split(' ') {
        assert_eq!(cells(column), shown(&[1.0, f64::NAN, 3.0, 100.0]), "{column}");
    }
    assert_eq!(cells("flag"), shown(&[1.0, f64::NAN, 0.0, 1.0]));
    for time in ["clock", "zoned", "elapsed"] {
        assert_eq!(read("i1", time).unwrap().period, Some(2.0), "{time}");
    }
    assert_eq!(cells("nothing"), shown(&[f64::NAN; 4]));
    assert_refused(read("list", "clock"), &["the type list"]);
    assert_refused(read("struct", "clock"), &["the type struct"]);
}

#[test]
fn a_workbooks_date_completes_the_time_beside_it() {
    let data = sample("no_results.xlsx", "u>y", Value::Null).unwrap();
    assert_eq!((data.period, data.records), (Some(0.25), vec![0..2, 2..4]));
}

#[test]
fn formulas_that_were_never_calculated_are_refused() {
    for file in ["no_results.xlsx", "zero_results.xlsx"] {
        assert_refused(
            sample(file, "twice", Value::Null),
            &["row 2", "`twice`", "never calculated"],
        );
    }
    let given = sample("zero_results.xlsx", "less_one", Value::Null).unwrap();
    assert_eq!(shown(&given.columns[0]), "0 -3 2 69999");
}

#[test]
fn damage_is_refused_or_harmless_where_there_is_a_checksum() {
    for (file, column) in [("packed.mat", "y"), ("arrays.npz", "y")] {
        let bytes = bytes_of(file);
        for at in (128..bytes.len()).step_by(3) {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x33;
            if let Ok(data) = read_file(file, damaged, column, Value::Null) {
                assert_eq!(shown(&data.columns[0]), Y, "{file} {at}");
            }
        }
    }
    for file in ["workspace.mat", "packed.mat", "version4.mat", "arrays.npz", "structured.npy"] {
        let bytes = bytes_of(file);
        assert_refused(read_file(file, &bytes[..bytes.len() - 3], "y", Value::Null), &[file]);
    }
}
