//! Finds the list among a file's rows: one column or one row, with or without a heading.

use super::cells::{Row, Sheet, is_digits, is_value, join_subtitle_times};
use super::header::Header;
use super::heading::Heading;
use super::kind::Kind;

type Result<T> = std::result::Result<T, String>;

pub(super) struct Cell {
    pub(super) line: usize,
    pub(super) text: String,
}

pub(crate) struct List {
    pub(super) cells: Vec<Cell>,
    /// The seconds in one unit of a plain number, or why that is in doubt.
    pub(super) unit: Result<f64>,
    /// Whether the heading says that `1:30` may be an hour and a half.
    pub(super) counts_hours: bool,
    /// Spreadsheets separate with semicolons where a point groups thousands.
    pub(super) has_semicolons: bool,
    /// What was taken on trust, for the user to check.
    pub(super) guess: Option<String>,
}

pub(super) fn find_list(sheet: Sheet, kind: Kind, column: Option<&str>) -> Result<List> {
    let is_wanted = |name: &String| match column {
        Some(column) => name.trim().to_lowercase() == column.trim().to_lowercase(),
        None => Heading::new(name).names(kind),
    };
    let mut rows = sheet.rows;
    let header = Header::take(&mut rows, is_wanted)?;
    let names = &header.names[..];
    if let Some(column) = column.filter(|_| !names.iter().any(is_wanted)) {
        return Err(format!("has no column {column:?}"));
    }
    refuse_summary(&rows)?;
    if sheet.separator == b',' {
        mend_commas(&mut rows, names.len(), kind)?;
    }
    rows.iter_mut().for_each(split_at_spaces);
    let (place, cells) = match &mut rows[..] {
        [] => return Err(format!("holds no {}", kind.noun())),
        [Row { line, cells }] if names.len() <= 1 => {
            let cell = |text| Cell { line: *line, text };
            (0, cells.drain(..).map(cell).collect())
        }
        _ => {
            let place = choose_column(&rows, names, is_wanted, column.is_some())?;
            (place, take_column(rows, place))
        }
    };
    let name = header.full_name(place);
    let heading = Heading::new(&name);
    if let Some(other) = heading.kind().filter(|&other| other != kind)
        && column.is_none()
    {
        let (noun, option) = (other.noun(), other.option());
        return Err(format!(
            "the heading {name:?} promises {noun}; use {option}, or insist with --column"
        ));
    }
    let is_guess = names.get(place).is_some_and(|name| !is_wanted(name));
    Ok(List {
        cells,
        unit: header.unit(place),
        counts_hours: heading.counts_hours(),
        has_semicolons: sheet.separator == b';',
        guess: is_guess.then(|| format!("took {name:?} in line {} as the heading", header.line)),
    })
}

/// Spreadsheets end their tables with rows whose numbers are none of the list's.
fn refuse_summary(rows: &[Row]) -> Result<()> {
    const LABELS: [&str; 7] = [
        "average",
        "grand total",
        "mean",
        "subtotal",
        "sum",
        "total",
        "totals",
    ];
    let is_label = |cell: &&String| LABELS.contains(&cell.to_lowercase().trim_matches([' ', ':']));
    for Row { line, cells } in rows.iter().skip(1) {
        if let Some(label) = cells
            .iter()
            .find(|cell| !cell.trim().is_empty())
            .filter(is_label)
        {
            return Err(format!(
                "line {line}: {label:?} seems to sum up other rows; remove the line, or rename it"
            ));
        }
    }
    Ok(())
}

/// `10 20 30`, as people type it and NumPy prints it.
fn split_at_spaces(row: &mut Row) {
    if let [cell] = &row.cells[..]
        && cell.split_ascii_whitespace().all(is_value)
    {
        row.cells = cell.split_ascii_whitespace().map(str::to_owned).collect();
    }
}

/// A comma may separate values or lie within one. `width` is the number of headings.
fn mend_commas(rows: &mut [Row], width: usize, kind: Kind) -> Result<()> {
    let could_be_one = |pair: &&[String]| match kind {
        Kind::Frames => {
            is_digits(pair[0].trim_start()) && is_digits(&pair[1]) && pair[1].len() == 3
        }
        Kind::Times => !pair[0].contains(['.', ',']) && is_value(&pair[0]) && is_digits(&pair[1]),
    };
    // Then the heading shows that each line is one value.
    let is_one_column = width == 1 && rows.len() > 1;
    for Row { line, cells } in rows {
        if cells.len() <= width {
            continue;
        }
        if kind == Kind::Times {
            *cells = join_subtitle_times(std::mem::take(cells));
        }
        let Some([left, right]) = cells.windows(2).find(could_be_one) else {
            continue;
        };
        let one = format!("{},{right}", left.trim());
        if is_one_column && kind == Kind::Times && cells.len() == 2 {
            *cells = vec![one];
        } else if width > 1
            || cells.len() == 2 && kind == Kind::Times
            || cells.iter().skip(1).any(|cell| cell.starts_with(' '))
            || is_one_column
        {
            return Err(format!(
                "line {line}: {one:?} may be one value or two; write numbers without commas in them, \
                 one to a line"
            ));
        }
    }
    Ok(())
}

/// Whether a cell may be meant as a value, though it is none: `15s`, `~20`, `1m30`.
fn begins_with_number(cell: &str) -> bool {
    cell.trim_start_matches(|character: char| !character.is_alphanumeric())
        .starts_with(char::is_numeric)
}

/// `is_named` says that the user chose the heading.
fn choose_column(
    rows: &[Row],
    names: &[String],
    is_wanted: impl Fn(&String) -> bool,
    is_named: bool,
) -> Result<usize> {
    let mut holds_numbers = vec![false; names.len()];
    for Row { line, cells } in rows {
        holds_numbers.resize(holds_numbers.len().max(cells.len()), false);
        for (at, cell) in cells.iter().enumerate() {
            if !names.is_empty() && at >= names.len() && begins_with_number(cell) {
                return Err(format!("line {line}: {cell:?} is under no heading"));
            }
            holds_numbers[at] |= begins_with_number(cell);
        }
    }
    let mut places = Vec::from_iter((0..names.len()).filter(|&at| is_wanted(&names[at])));
    let is_found = !places.is_empty();
    if !is_found {
        places.extend((0..holds_numbers.len()).filter(|&at| holds_numbers[at]));
    }
    if let ([place], [_, _, ..], false) = (&places[..], names, is_named) {
        let heading = Heading::new(&names[*place]);
        if !is_found && heading.numbers_the_rows() {
            return Err(format!(
                "only the column {:?} holds numbers, and it seems to count the rows; insist with --column",
                names[*place].trim()
            ));
        }
        if heading.may_be_a_length() && !heading.names_an_event() {
            places.extend((0..names.len()).filter(|&at| Heading::new(&names[at]).names_an_event()));
        }
    }
    match places[..] {
        [] => Ok(0),
        [place] => Ok(place),
        _ if names.is_empty() => Err(format!(
            "has {} columns of numbers and no headings; keep one column or one row, without commas \
             in its numbers, or add headings",
            places.len()
        )),
        _ => {
            let names: Vec<_> = places.iter().map(|&at| names[at].trim()).collect();
            Err(format!(
                "the list may be any of the columns {names:?}; choose with --column"
            ))
        }
    }
}

fn take_column(rows: Vec<Row>, place: usize) -> Vec<Cell> {
    let cell = |Row { line, cells }| Cell {
        line,
        text: cells.into_iter().nth(place).unwrap_or_default(),
    };
    let mut cells: Vec<Cell> = rows.into_iter().map(cell).collect();
    // Its neighbours may be longer.
    while cells.len() > 1 && cells.pop_if(|cell| cell.text.trim().is_empty()).is_some() {}
    cells
}
