//! From the arguments of an option to the items of its list.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::items::{self, Item};
use super::kind::Kind;
use super::{cells, heading, table};
use crate::console;
use crate::extensions::extension;
use crate::failure::{Failure, Result};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Parses `--unit` into the seconds in one unit.
pub(crate) fn unit(name: &str) -> std::result::Result<f64, &'static str> {
    heading::seconds_in(name).ok_or("expected ns, us, ms, s, min or h")
}

/// The items of all the uses of one option, in order. `column` and `unit` apply to files.
pub(crate) fn read<T: Item>(
    arguments: &[String],
    column: Option<&str>,
    unit: Option<f64>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    for argument in arguments {
        items.extend(match argument.strip_prefix('@') {
            Some(file) => from_file(Path::new(file), column, unit)?,
            None => typed(argument)?,
        });
    }
    Ok(items)
}

fn typed<T: Item>(list: &str) -> Result<Vec<T>> {
    let mut parts: Vec<String> = list.split(',').map(str::to_owned).collect();
    if T::KIND == Kind::Times {
        parts = cells::join_subtitle_times(parts);
        let is_doubtful = |pair: &&[String]| {
            pair[0].contains(':') && !pair[0].contains(['.', ',']) && cells::is_digits(&pair[1])
        };
        if let Some([time, seconds]) = parts.windows(2).find(is_doubtful) {
            let advice = format!("for one, write {time}.{seconds}");
            console::complain(
                "warning",
                &format!("--at: {time},{seconds} is read as two times; {advice}"),
            );
        }
    }
    let refuse = |cause| Failure::Usage(format!("{}: {cause}", T::KIND.option()));
    parts
        .iter()
        .map(|part| T::typed(part).map_err(refuse))
        .collect()
}

fn from_file<T: Item>(path: &Path, column: Option<&str>, unit: Option<f64>) -> Result<Vec<T>> {
    let refuse = |cause: String| Failure::Usage(format!("{}: {cause}", path.display()));
    if ["xlsx", "xlsm", "xls", "ods", "numbers"].contains(&extension(path).as_str()) {
        return Err(refuse("is a workbook; save its sheet as CSV".into()));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::at(path, error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(refuse(format!("a list may take at most {limit} MiB")));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut list = cells::Sheet::parse(&text)
        .and_then(|sheet| table::find_list(sheet, T::KIND, column))
        .map_err(refuse)?;
    list.unit = unit.map(Ok).unwrap_or(list.unit);
    if let Some(guess) = &list.guess {
        console::complain("note", &format!("{}: {guess}", path.display()));
    }
    items::parse_all(&list).map_err(refuse)
}

/// Reads `text` as a file of times and as one of frame numbers. Not part of the interface.
#[cfg(feature = "fuzzing")]
pub fn fuzz_list(text: &str) {
    fn items<T: Item>(text: &str) -> Option<Vec<T>> {
        let list = table::find_list(cells::Sheet::parse(text).ok()?, T::KIND, None).ok()?;
        items::parse_all(&list).ok()
    }
    assert!(items::<f64>(text).into_iter().flatten().all(f64::is_finite));
    drop(items::<items::Subscript>(text));
}
