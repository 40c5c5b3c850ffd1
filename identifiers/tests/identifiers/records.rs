//! Records and their scaling.

use dynid_identifiers::{Column, Error, Excursion, Record, Scaling};

const NAN: f64 = f64::NAN;

#[test]
fn a_record_refuses_ragged_and_infinite_columns_by_index() {
    let ragged = Record::new(vec![vec![0.0; 3], vec![0.0; 2]], vec![vec![0.0; 3]]).unwrap_err();
    assert_eq!(ragged.column(), Some(Column::Input(1)));
    let infinite = Record::new(vec![], vec![vec![0.0, f64::INFINITY]]).unwrap_err();
    assert!(matches!(infinite, Error::Infinite { column: Column::Output(0), row: 1 }));
    assert!(matches!(Record::new(vec![vec![0.0]], vec![]), Err(Error::NoOutputs)));
}

#[test]
fn only_a_missing_input_splits_a_record() {
    let record =
        Record::new(vec![vec![0.0, 1.0, NAN, 3.0, 4.0]], vec![vec![NAN, 1.0, 2.0, NAN, 4.0]])
            .unwrap();
    assert_eq!(record.stretches(), [0..2, 3..5]);
}

#[test]
fn scaling_skips_missing_values_and_refuses_a_flat_output() {
    let record = Record::new(vec![vec![24.1; 3]], vec![vec![1.0, NAN, 3.0]]).unwrap();
    let scaling = Scaling::of(&[record]).unwrap();
    assert!(scaling.inputs()[0].is_constant());
    assert_eq!((scaling.outputs()[0].mean, scaling.outputs()[0].deviation), (2.0, 1.0));
    let flat = Record::new(vec![], vec![vec![1.0, 2.0], vec![3.7; 2]]).unwrap();
    assert!(matches!(Scaling::of(&[flat]), Err(Error::Constant { column: Column::Output(1), .. })));
}

#[test]
fn inputs_outside_the_training_range_are_reported() {
    let record = |u: Vec<f64>| Record::new(vec![u.clone()], vec![u]).unwrap();
    let scaling = Scaling::of(&[record(vec![-1.0, 1.0])]).unwrap();
    assert_eq!(scaling.excursions(&record(vec![0.0, 1.01, NAN])), []);
    let found = scaling.excursions(&record(vec![0.0, 1.5, -3.0]));
    assert_eq!(found, [Excursion { input: 0, rows: 2, first_row: 1, furthest: -3.0 }]);
}
