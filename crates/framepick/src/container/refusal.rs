//! Tells a source's format, or says what it is instead of a video.

use framepick_ffmpeg::{InputFormat, Stream};

use super::Reader;
use crate::error::{Error, Result};

/// Marks at an offset, of files that FFmpeg would misread as a stream of JPEG pictures.
const FOREIGN: [(usize, &[u8], &str); 3] = [
    (
        128,
        b"DICM",
        "a DICOM file, which is not supported; read it with pydicom",
    ),
    (0, b"\xed\xfe\0\0N\0o\0r\0p\0i\0x\0", NORPIX),
    (0, b"\xed\xfe\0\0S\0t\0r\0e\0a\0m\0P\0i\0x\0", NORPIX),
];
const NORPIX: &str = "a Norpix SEQ file, which is not supported; \
                      export it from StreamPix as AVI, or read it with pims.NorpixSeq";
const ANIMATED_WEBP: &str = "an animated WebP, which needs FFmpeg 9, as in framepick's wheel; \
                             or read it with Pillow";

pub(crate) fn recognise(reader: &mut Reader) -> Result<InputFormat> {
    let head = reader.head()?;
    let has = |at: usize, mark: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    if let Some((.., what)) = FOREIGN.iter().find(|(at, mark, _)| has(*at, mark)) {
        return Err(Error::format(*what));
    }
    let is_animated_webp = has(8, b"WEBPVP8X") && head.get(20).is_some_and(|flags| flags & 2 != 0);
    let recognised = InputFormat::recognise(reader);
    reader.failure.check()?;
    match recognised {
        Ok(format) if format.is_allowed() => Ok(format),
        Err(error) if error.is_out_of_memory() => Err(error.into()),
        _ if is_animated_webp => Err(Error::format(ANIMATED_WEBP)),
        Ok(format) => Err(Error::format(match format.name().strip_suffix("_pipe") {
            Some(kind) => format!(
                "a {} picture, not a video; read it with Pillow or imageio",
                kind.to_uppercase()
            ),
            None => format!(
                "not a video in a supported format: it is {:?}",
                format.name()
            ),
        })),
        Err(_) => Err(unknown_format()),
    }
}

pub(super) fn unknown_format() -> Error {
    Error::format("not a video in a supported format, or its header is damaged")
}

pub(super) fn no_decoder(stream: &Stream) -> Error {
    let tag = stream.codec_tag();
    Error::format(match stream.codec {
        "none" if tag != [0; 4] => format!("unknown codec tag \"{}\"", tag.escape_ascii()),
        "none" => "the container names a codec that is unknown".to_owned(),
        codec => format!("no decoder for the codec {codec:?}"),
    })
}
