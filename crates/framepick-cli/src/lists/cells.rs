//! From the text of a file to rows of cells.

/// In order of preference, since a file with tabs or semicolons may have commas in its numbers.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];

/// A line that holds something. Its cells keep their spaces, and the last is not blank.
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) cells: Vec<String>,
}

pub(super) struct Sheet {
    pub(super) separator: u8,
    pub(super) rows: Vec<Row>,
}

impl Sheet {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        if text.contains('\0') {
            return Err("is not text; save it as CSV in UTF-8".into());
        }
        // The reader counts lines by this character alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // A list printed by Python, NumPy or MATLAB.
        let bracketed = text.trim_end().strip_suffix(']');
        let text = bracketed
            .and_then(|text| text.strip_prefix('['))
            .unwrap_or(&text);
        let lines_with = |separator: &u8| {
            let holds_it = |line: &&str| line.as_bytes().contains(separator);
            text.lines().filter(holds_it).count()
        };
        // The last of equals wins.
        let best = SEPARATORS.into_iter().rev().max_by_key(lines_with);
        let separator = best.filter(|best| lines_with(best) > 0).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.map_err(|error| error.to_string())?;
            // A record's position lies before the empty lines that lead up to it.
            let line = record.position().map_or(0, |at| {
                let rest = text.as_bytes().iter().skip(at.byte() as usize);
                at.line() as usize + rest.take_while(|&&byte| byte == b'\n').count()
            });
            let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
            while cells.pop_if(|cell| cell.trim().is_empty()).is_some() {}
            // A list copied from a page may keep its code fence.
            if cells.first().is_some_and(|cell| !cell.starts_with("```")) {
                rows.push(Row { line, cells });
            }
        }
        if let Some(Row { line, cells }) = rows.last()
            && cells.last().is_some_and(|cell| cell.trim().contains('\n'))
            && text.matches('"').count() % 2 == 1
        {
            return Err(format!("line {line}: a quotation mark is never closed"));
        }
        Ok(Self { separator, rows })
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a cell is meant as numbers, times or slices, be they valid or not.
pub(super) fn is_value(cell: &str) -> bool {
    let cell = cell.trim();
    let fits = |character: char| character.is_numeric() || "+-.,:eE ".contains(character);
    cell.chars().all(fits) && cell.contains(|character: char| character.is_numeric())
}

/// Mends `00:00:01,500`, as subtitles spell a time, after a split at every comma.
pub(super) fn join_subtitle_times(parts: Vec<String>) -> Vec<String> {
    let is_clock = |text: &str| text.split(':').count() == 3 && text.split(':').all(is_digits);
    let mut joined: Vec<String> = Vec::with_capacity(parts.len());
    for part in parts {
        let thousandths = part.trim_end();
        match joined.last_mut() {
            Some(time)
                if is_clock(time.trim_start())
                    && thousandths.len() == 3
                    && is_digits(thousandths) =>
            {
                *time = format!("{time},{thousandths}");
            }
            _ => joined.push(part),
        }
    }
    joined
}
