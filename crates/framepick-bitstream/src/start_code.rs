//! Splits data at the start code `00 00 01`.

use memchr::memmem::Finder;

pub(crate) const START_CODE: [u8; 3] = [0, 0, 1];

thread_local! {
    /// A shared lazy static would hang a child that is forked while it is being made.
    static FINDER: Finder<'static> = Finder::new(&START_CODE);
}

/// What follows each start code, up to the next one.
pub(crate) struct Units<'a> {
    /// The data after the last start code found.
    rest: Option<&'a [u8]>,
}

impl<'a> Units<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        let mut units = Self { rest: Some(data) };
        units.next();
        units
    }

    /// The bytes from the next start code on.
    pub fn bytes_left(&self) -> usize {
        self.rest.map_or(0, |rest| rest.len() + START_CODE.len())
    }
}

impl<'a> Iterator for Units<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest.take()?;
        let Some(end) = FINDER.with(|finder| finder.find(rest)) else {
            return Some(rest);
        };
        self.rest = Some(&rest[end + START_CODE.len()..]);
        Some(&rest[..end])
    }
}

/// `unit` without the zero bytes that may pad it.
pub(crate) fn trim_zeros(unit: &[u8]) -> &[u8] {
    &unit[..unit
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1)]
}
