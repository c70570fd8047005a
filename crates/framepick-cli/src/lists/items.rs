//! One frame number, slice or time of a list.

use framepick::Slice;

use super::cells::is_digits;
use super::heading::seconds_in;
use super::kind::Kind;
use super::table::{Cell, List};

type Result<T> = std::result::Result<T, String>;

const GROUP_MARKS: [char; 6] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\''];

pub(crate) trait Item: Sized {
    const KIND: Kind;

    /// As it is spelled on the command line.
    fn typed(text: &str) -> Result<Self>;

    /// As a file may also spell it: `12.0`, `1.2E+01`.
    fn saved(text: &str, number: Option<f64>, list: &List) -> Result<Self>;
}

impl Item for f64 {
    const KIND: Kind = Kind::Times;

    fn typed(text: &str) -> Result<Self> {
        framepick::parse_time(text).map_err(|error| error.to_string())
    }

    fn saved(text: &str, number: Option<f64>, list: &List) -> Result<Self> {
        let suffix = text.trim_start_matches(|c: char| c.is_numeric() || "., ".contains(c));
        match number {
            Some(number) if number >= 0.0 => Some(number * list.unit.clone()?)
                .filter(|seconds| seconds.is_finite())
                .ok_or_else(|| format!("{text:?} is too large")),
            None if suffix != text && seconds_in(suffix).is_some() => Err(format!(
                "{text:?} has a unit; move it to the heading, as in \"time ({suffix})\""
            )),
            None if list.counts_hours && text.matches(':').count() == 1 => Err(format!(
                "{text:?} may be hours and minutes, or minutes and seconds; write all three"
            )),
            _ => Self::typed(text),
        }
    }
}

/// An item of `--frames`.
#[derive(Clone, Copy)]
pub(crate) enum Subscript {
    One(i64),
    Slice(Slice),
}

impl Item for Subscript {
    const KIND: Kind = Kind::Frames;

    fn typed(text: &str) -> Result<Self> {
        let subscript = match text.contains(':') {
            true => text
                .parse()
                .map(Self::Slice)
                .map_err(|error| error.to_string()),
            false => (text.trim().parse().map(Self::One))
                .map_err(|_| format!("{text:?} is not a frame number")),
        };
        subscript.map_err(|cause| match framepick::parse_time(text) {
            Ok(_) => format!("{cause}; for times, use --at"),
            Err(_) => cause,
        })
    }

    fn saved(text: &str, number: Option<f64>, _: &List) -> Result<Self> {
        let is_padded = |field: &str| field.len() == 2 && field.starts_with('0');
        match number {
            Some(number) if number.fract() == 0.0 => Ok(Self::One(number as i64)),
            None if text.split(':').any(is_padded) => {
                Err(format!("{text:?} looks like a time; for times, use --at"))
            }
            _ => Self::typed(text),
        }
    }
}

/// Whether `mark` may as well group thousands here, as in `1,200` and `1.200`.
fn may_group(text: &str, mark: char) -> bool {
    text.split_once(mark).is_some_and(|(thousands, rest)| {
        let leads = is_digits(thousands) && thousands.len() <= 3 && !thousands.starts_with('0');
        leads && is_digits(rest) && rest.len() == 3
    })
}

pub(super) fn parse_all<T: Item>(list: &List) -> Result<Vec<T>> {
    let texts = || list.cells.iter().map(|cell| cell.text.trim());
    let is_shown_decimal = |mark| texts().any(|text| text.contains(mark) && !may_group(text, mark));
    let comma_is_decimal = is_shown_decimal(',');
    // Seconds often have three decimals. Frame numbers and milliseconds rather run into thousands.
    let is_coarse = T::KIND == Kind::Times && !list.unit.as_ref().is_ok_and(|&unit| unit < 1.0);
    let point_is_decimal =
        is_shown_decimal('.') || (is_coarse && !list.has_semicolons && !comma_is_decimal);
    let parse = |text: &str| {
        if text.is_empty() {
            return Err("a value is missing".to_owned());
        }
        if (!comma_is_decimal && may_group(text, ','))
            || (!point_is_decimal && may_group(text, '.'))
        {
            let (whole, decimal) = (text.replace([',', '.'], ""), text.replace(',', "."));
            return Err(format!(
                "{text:?} may mean {whole} or {decimal}0; write one of those"
            ));
        }
        let number: Option<f64> = text.replace(',', ".").parse().ok();
        if number.is_none() && text.split(GROUP_MARKS).all(is_digits) {
            return Err(format!(
                "{text:?} groups its digits; write it without such marks"
            ));
        }
        T::saved(text, number.filter(|number| number.is_finite()), list)
    };
    let item = |Cell { line, text }: &Cell| {
        parse(text.trim()).map_err(|cause| format!("line {line}: {cause}"))
    };
    list.cells.iter().map(item).collect()
}
