//! Finds the table among the first rows of a text file or a sheet, below titles and settings.

use std::collections::{BTreeMap, HashSet};

use super::header::Header;
use super::number::{Readings, means_missing};
use crate::data::time::{calendar, units};

/// The trimmed cells of one row.
pub(super) type Row = Vec<String>;

/// Where the table is.
pub(super) struct Layout {
    pub header: Header,
    /// Whether a row names the columns.
    pub named: bool,
    /// The index of the first data row.
    pub start: usize,
    /// The number of cells that most data rows have.
    pub usual_cells: usize,
}

/// Whether a cell is a number, a date or a time.
pub(super) fn is_value(cell: &str) -> bool {
    Readings::of(cell).any().is_some() || calendar::is_date_or_time(cell)
}

fn is_word(cell: &str) -> bool {
    !means_missing(cell) && !is_value(cell)
}

/// Whether a row that starts with this cell is a remark. `#N/A` and its like are cells.
pub(super) fn is_comment(first_cell: &[u8]) -> bool {
    match first_cell {
        b"#N/A" | [b'#', b'A'..=b'Z', .., b'!' | b'?'] => false,
        [b'#' | b'%', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => true,
        _ => false,
    }
}

/// The number of cells up to the last that is not empty.
fn width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn is_content(row: &[String]) -> bool {
    width(row) > 0 && !is_comment(row[0].as_bytes())
}

/// Whether the row holds a value, and is neither a remark nor a `label:` with its setting.
pub(super) fn may_be_data(row: &[String]) -> bool {
    is_content(row) && !row[0].ends_with([':', '=']) && row.iter().any(|cell| is_value(cell))
}

/// The commonest of the numbers, and the largest of those that tie.
fn commonest(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::<usize, usize>::new();
    numbers.for_each(|number| *counts.entry(number).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(number, _)| number)
}

/// Finds the table, if the rows hold one. `spaced` cells were split at spaces, as a title's words are.
pub(super) fn find(rows: &[Row], spaced: bool) -> Option<Layout> {
    let data: Vec<usize> = (0..rows.len()).filter(|&i| may_be_data(&rows[i])).collect();
    // Settings come first, so the later rows show what the table looks like.
    let later = || data[data.len() / 2..].iter().map(|&i| &rows[i]);
    let usual_cells = commonest(later().map(Vec::len))?;
    let usual_width = commonest(later().map(|row| width(row)))?;
    let labelled = 2 * later().filter(|row| is_word(&row[0])).count() > later().count();
    let first_typical = *data.iter().find(|&&i| {
        let row = &rows[i];
        row.len() >= usual_width
            && 2 * width(row) >= usual_width.min(3)
            && (labelled || !is_word(&row[0]))
    })?;

    // Odd rows between the names and the first typical row are data too, and are judged as such.
    let spans_table = |row: &Row| {
        let names = row.iter().filter(|cell| !cell.is_empty()).count();
        if spaced {
            join_units(row).len() == usual_cells
        } else {
            names >= usual_width.min(2) || (names == 1 && row[0].is_empty())
        }
    };
    let is_heading = |row: &Row| {
        spans_table(row)
            && row.iter().any(|cell| is_word(cell))
            && !row.iter().any(|cell| is_value(cell))
    };
    let above: Vec<usize> = (0..first_typical).rev().filter(|&i| is_content(&rows[i])).collect();
    let odd_rows = above.iter().take_while(|&&i| !is_heading(&rows[i])).count();
    let mut heading: Vec<usize> =
        above[odd_rows..].iter().copied().take_while(|&i| is_heading(&rows[i])).take(3).collect();
    let nearest_has_numbers_for_names = above.first().is_some_and(|&i| {
        spans_table(&rows[i])
            && width(&rows[i]) >= usual_width
            && (heading.is_empty()
                || 2 * rows[i].iter().filter(|cell| is_word(cell)).count() > usual_width)
    });
    if odd_rows > 0 && nearest_has_numbers_for_names {
        heading = vec![above[0]];
    }
    let start = match heading.first() {
        Some(&last) => {
            (last + 1..first_typical).find(|&i| is_content(&rows[i])).unwrap_or(first_typical)
        }
        None => first_typical,
    };

    let mut heading_rows: Vec<Row> = heading.iter().map(|&i| rows[i].clone()).collect();
    if heading_rows.is_empty() {
        heading_rows.extend(commented_names(&rows[..start]));
    }
    if spaced {
        heading_rows = heading_rows.iter().map(|row| join_units(row)).collect();
    }
    if heading.is_empty() {
        heading_rows.retain(|row| width(row) == usual_width);
    }
    // The sort is stable, so that the row nearest to the data wins a tie.
    heading_rows.sort_by_key(|row| (is_units(row), std::cmp::Reverse(distinct_names(row))));
    let named = !heading_rows.is_empty();
    let columns = heading_rows.iter().map(|row| width(row)).max();
    let columns = columns.unwrap_or_else(|| {
        rows[start..].iter().filter(|row| is_content(row)).map(|row| width(row)).max().unwrap_or(0)
    });
    // A header that ends in a separator may stand above a last column with no name.
    let columns = columns.max(usual_width.min(heading_rows.first().map_or(0, Vec::len)));
    let mut header = Header::new(heading_rows, columns);
    header.period = rows[..start]
        .iter()
        .find_map(|row| period_in_setting(row))
        .or_else(|| period_in_column(&header, &rows[start..]));
    header.dated = calendar::is_date_or_time(&rows[first_typical][0]);
    Some(Layout { header, named, start, usual_cells })
}

/// The names in a last remark such as `# t u y`, as NumPy writes them.
fn commented_names(rows: &[Row]) -> Option<Row> {
    let mut names = rows.iter().rfind(|row| width(row) > 0).filter(|row| !is_content(row))?.clone();
    names[0] = names[0].trim_start_matches(['#', '%', '/', ' ']).to_owned();
    if names[0].is_empty() {
        names.remove(0);
    }
    Some(names)
}

/// Joins `Time`, `(s)` into `Time (s)`, after a split at spaces. A row of units alone stays apart.
fn join_units(row: &[String]) -> Row {
    let mut joined = Row::new();
    for cell in row {
        match joined.last_mut() {
            Some(name) if cell.starts_with(['(', '[']) && !name.ends_with([')', ']']) => {
                *name += &format!(" {cell}")
            }
            _ => joined.push(cell.clone()),
        }
    }
    joined
}

fn distinct_names(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len()
}

/// Whether at least half of the row's cells look like units.
fn is_units(row: &[String]) -> bool {
    const SYMBOLS: [&str; 26] = [
        "-", "V", "mV", "A", "mA", "W", "kW", "m", "mm", "cm", "g", "kg", "N", "Nm", "Pa", "kPa",
        "bar", "K", "C", "degC", "rad", "deg", "rpm", "Hz", "inc", "counts",
    ];
    let is_unit = |cell: &&String| {
        cell.starts_with(['(', '[', '°', '%'])
            || SYMBOLS.contains(&cell.as_str())
            || units::seconds_in(cell).is_some()
            || (cell.contains('/') && cell.len() <= 8)
    };
    let filled = || row.iter().filter(|cell| !cell.is_empty());
    2 * filled().filter(is_unit).count() >= filled().count()
}

fn period_in_setting(row: &[String]) -> Option<f64> {
    let in_one_text = || {
        let text = row.join(" ");
        let (key, value) = text.split_once([':', '='])?;
        units::stated_period(key, value)
    };
    let in_two_cells = || {
        let unit = row.get(2).filter(|cell| is_word(cell)).map_or("", String::as_str);
        units::stated_period(row.first()?, &format!("{} {unit}", row.get(1)?))
    };
    in_two_cells().or_else(in_one_text)
}

/// The period in a column such as `Ts`, which has a value in its first row alone.
fn period_in_column(header: &Header, data: &[Row]) -> Option<f64> {
    let [first, second, ..] = data else { return None };
    (header.names().iter().zip(first).enumerate())
        .filter(|&(column, _)| second.get(column).is_none_or(String::is_empty))
        .find_map(|(_, (name, value))| units::stated_period(name, value))
}
