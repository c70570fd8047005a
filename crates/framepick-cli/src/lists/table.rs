//! Finds the list among a file's rows: one column or one row, with or without a heading.

use super::Kind;
use super::cells::{Row, Sheet, is_digits, is_value, join_subtitle_times};
use super::heading::Heading;

type Result<T> = std::result::Result<T, String>;

pub(super) struct Cell {
    pub(super) line: usize,
    pub(super) text: String,
}

pub(super) struct List {
    pub(super) cells: Vec<Cell>,
    /// The seconds in one unit of a plain number.
    pub(super) unit: f64,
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
    let header = take_header(&mut rows, is_wanted)?;
    // A lone row may carry its heading in front.
    let header = header.or_else(|| match &mut rows[..] {
        [Row { line, cells }] if cells.len() > 1 && is_label(&cells[0]) => Some(Row {
            line: *line,
            cells: vec![cells.remove(0)],
        }),
        _ => None,
    });
    let names = header.as_ref().map_or(&[][..], |header| &header.cells);
    if let Some(column) = column.filter(|_| !names.iter().any(is_wanted)) {
        return Err(format!("has no column {column:?}"));
    }
    rows.retain(|row| !row.cells[0].starts_with("# "));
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
            let place = choose_column(&rows, names, is_wanted)?;
            (place, take_column(rows, place))
        }
    };
    let name = names.get(place).cloned().unwrap_or_default();
    let heading = Heading::new(&name);
    if let Some(other) = heading.kind().filter(|&other| other != kind)
        && column.is_none()
    {
        let (noun, option) = (other.noun(), other.option());
        return Err(format!(
            "the heading {name:?} promises {noun}; use {option}, or insist with --column"
        ));
    }
    let guess = header.filter(|_| !is_wanted(&name));
    Ok(List {
        cells,
        unit: heading.unit(),
        has_semicolons: sheet.separator == b';',
        guess: guess.map(|Row { line, .. }| format!("took {name:?} in line {line} as the heading")),
    })
}

/// `10 20 30`, as people type it and NumPy prints it.
fn split_at_spaces(row: &mut Row) {
    if let [cell] = &row.cells[..]
        && cell.split_ascii_whitespace().all(is_value)
    {
        row.cells = cell.split_ascii_whitespace().map(str::to_owned).collect();
    }
}

/// Text that cannot be a mistyped or missing value, as `about 3`, `12s`, `NaN` and `#REF!` can.
fn is_label(cell: &str) -> bool {
    let cell = cell.trim().to_lowercase();
    let is_missing = ["na", "n/a", "none", "null"].contains(&cell.as_str())
        || cell.parse::<f64>().is_ok()
        || (cell.len() > 1 && cell.starts_with('#') && cell.ends_with(['!', '?', 'a', '#']));
    let is_number = |word: &str| {
        word.trim_start_matches(|character: char| !character.is_alphanumeric())
            .starts_with(char::is_numeric)
    };
    cell.starts_with("# ") || !is_missing && !cell.split([' ', ':', '=']).any(is_number)
}

/// Removes the row of headings, and the titles above it.
fn take_header(rows: &mut Vec<Row>, is_wanted: impl Fn(&String) -> bool) -> Result<Option<Row>> {
    let is_text = |row: &Row| !row.cells.iter().any(|cell| is_value(cell));
    let named = rows
        .iter()
        .take_while(|row| !is_value(&row.cells[0]))
        .position(|row| is_text(row) && row.cells.iter().any(&is_wanted));
    if let Some(named) = named {
        return Ok(rows.drain(..=named).next_back());
    }
    let leading = rows.iter().take_while(|row| is_text(row)).count();
    for Row { line, cells } in &rows[..leading] {
        if let Some(cell) = cells.iter().find(|cell| !is_label(cell)) {
            return Err(format!(
                "line {line}: {cell:?} may be a heading or a mistyped value; mend or remove it"
            ));
        }
    }
    Ok(rows.drain(..leading).next_back())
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

fn choose_column(
    rows: &[Row],
    names: &[String],
    is_wanted: impl Fn(&String) -> bool,
) -> Result<usize> {
    let mut places: Vec<usize> = (0..names.len())
        .filter(|&at| is_wanted(&names[at]))
        .collect();
    let mut holds_values = Vec::new();
    for Row { line, cells } in rows {
        holds_values.resize(holds_values.len().max(cells.len()), false);
        for (at, cell) in cells.iter().enumerate().filter(|(_, cell)| is_value(cell)) {
            if !names.is_empty() && at >= names.len() {
                return Err(format!("line {line}: {cell:?} is under no heading"));
            }
            holds_values[at] = true;
        }
    }
    if places.is_empty() {
        places.extend((0..holds_values.len()).filter(|&at| holds_values[at]));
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
