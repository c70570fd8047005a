//! The rows above a list: titles, headings and units.

use super::cells::{Row, is_value};
use super::heading::{Heading, Unit};

#[derive(Default)]
pub(super) struct Header {
    pub(super) line: usize,
    /// Empty if the file has no headings.
    pub(super) names: Vec<String>,
    /// The row below the headings, in which trackers and data loggers give each column's unit.
    units: Vec<String>,
    /// Other text that may speak of a unit: titles, comments, and a column of units.
    remarks: Vec<String>,
}

impl Header {
    /// Removes from `rows` all that is no data.
    pub(super) fn take(
        rows: &mut Vec<Row>,
        is_wanted: impl Fn(&String) -> bool,
    ) -> Result<Self, String> {
        let mut header = Self::default();
        let count = count_above(rows, is_wanted)?;
        let mut above = Vec::from_iter(rows.drain(..count));
        // A lone row may carry its heading in front.
        let names = above.pop().or_else(|| match &mut rows[..] {
            [Row { line, cells }] if cells.len() > 1 && is_label(&cells[0]) => Some(Row {
                line: *line,
                cells: vec![cells.remove(0)],
            }),
            _ => None,
        });
        if let Some(Row { line, cells }) = names {
            (header.line, header.names) = (line, cells);
        }
        above.extend(rows.extract_if(.., |row| row.cells[0].starts_with("# ")));
        header.remarks = above.iter().map(|row| row.cells.join(" ")).collect();
        let is_unit = |cell: &String| Heading::new(cell).is_only_a_unit();
        if rows
            .first()
            .is_some_and(|row| is_text(row) && row.cells.iter().any(is_unit))
        {
            header.units = rows.remove(0).cells;
        }
        let is_of_units = |name: &String| ["unit", "units"].contains(&&*name.trim().to_lowercase());
        if let Some(place) = header.names.iter().position(is_of_units) {
            let units = rows.iter().filter_map(|row| row.cells.get(place));
            header.remarks.extend(
                units
                    .filter(|cell| is_unit(cell))
                    .map(|cell| format!("in {cell}")),
            );
        }
        Ok(header)
    }

    /// A column's name, with its cell in the row of units.
    pub(super) fn full_name(&self, place: usize) -> String {
        let name = self.names.get(place).map_or("", |name| name.trim());
        match self.units.get(place).map(|unit| unit.trim()) {
            None | Some("") => name.to_owned(),
            Some(unit) => format!("{name} ({unit})"),
        }
    }

    /// The seconds in one unit of a column's plain numbers, or why that is in doubt.
    pub(super) fn unit(&self, place: usize) -> Result<f64, String> {
        let name = self.full_name(place);
        let others = Vec::from_iter(self.names.iter().map(|name| Heading::new(name)));
        let states_unit = |remark: &&String| matches!(Heading::new(remark).unit(&[]), Unit::Seconds(seconds) if seconds != 1.0);
        let cause = match Heading::new(&name).unit(&others) {
            Unit::Seconds(seconds) => return Ok(seconds),
            Unit::Doubtful(cause) => cause,
            Unit::Unstated => match self.remarks.iter().find(states_unit) {
                Some(remark) => format!("it has none, but the file also says {remark:?}"),
                None => return Ok(1.0),
            },
        };
        Err(format!(
            "the unit of the column {name:?} is unclear, since {cause}; give it, as in --unit s"
        ))
    }
}

fn is_text(row: &Row) -> bool {
    !row.cells.iter().any(|cell| is_value(cell))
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

/// The number of rows up to and including the headings.
fn count_above(rows: &[Row], is_wanted: impl Fn(&String) -> bool) -> Result<usize, String> {
    let named = rows
        .iter()
        .take_while(|row| !is_value(&row.cells[0]))
        .position(|row| is_text(row) && row.cells.iter().any(&is_wanted));
    if let Some(named) = named {
        return Ok(named + 1);
    }
    let leading = rows.iter().take_while(|row| is_text(row)).count();
    for Row { line, cells } in &rows[..leading] {
        if let Some(cell) = cells.iter().find(|cell| !is_label(cell)) {
            return Err(format!(
                "line {line}: {cell:?} may be a heading or a mistyped value; mend or remove it"
            ));
        }
    }
    Ok(leading)
}
