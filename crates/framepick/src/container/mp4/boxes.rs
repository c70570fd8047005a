//! The box structure of MP4 and QuickTime files.

pub(crate) type Kind = [u8; 4];

pub(crate) struct Header {
    pub kind: Kind,
    pub header_len: u64,
    /// With the header, and cut to the room that there is.
    pub len: u64,
    pub is_cut: bool,
}

/// Reads the header at the start of `bytes`, for a box that can be at most `room` long.
pub(crate) fn header(bytes: &[u8], room: u64) -> Option<Header> {
    let kind = *bytes.get(4..)?.first_chunk()?;
    let (header_len, len) = match word(bytes, 0)? {
        0 => (8, room),
        1 => match u64::from_be_bytes(*bytes.get(8..)?.first_chunk()?) {
            // As FFmpeg reads it.
            8 => (16, room),
            len => (16, len),
        },
        len => (8, len.into()),
    };
    (len.min(room) >= header_len).then_some(Header {
        kind,
        header_len,
        len: len.min(room),
        is_cut: len > room,
    })
}

pub(crate) fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The id in a track's header, or the time scale in a movie's or a medium's.
pub(crate) fn after_dates(header: &[u8]) -> Option<u32> {
    word(header, if *header.first()? == 1 { 20 } else { 12 })
}

/// The kind and the body of each box laid end to end in `bytes`.
pub(crate) fn children(mut bytes: &[u8]) -> impl Iterator<Item = (Kind, &[u8])> {
    std::iter::from_fn(move || {
        let header = header(bytes, bytes.len() as u64)?;
        let (whole, rest) = bytes.split_at(header.len as usize);
        bytes = rest;
        Some((header.kind, &whole[header.header_len as usize..]))
    })
}

/// The body of the first box along `route`.
pub(crate) fn find<'a>(bytes: &'a [u8], route: &[&Kind]) -> Option<&'a [u8]> {
    route.iter().try_fold(bytes, |bytes, kind| {
        Some(children(bytes).find(|(own, _)| own == *kind)?.1)
    })
}

/// The rows of a table box: a version, a count, then rows of `N` bytes.
pub(crate) fn rows<const N: usize>(body: &[u8]) -> Option<&[[u8; N]]> {
    body.get(8..)?.as_chunks().0.get(..word(body, 4)? as usize)
}
