//! Why a picture could not be converted.

use framepick_ffmpeg::Picture;

use crate::error::{Error, ErrorKind};

const STORED_VALUES: &str = "format \"raw\" and planes() give its stored values";

pub(super) enum Failure {
    NoMemory,
    NotRaw,
    /// The name of a matrix that is not applied, or not with the picture's other tags.
    Matrix(&'static str),
    DolbyVision,
    Library(framepick_ffmpeg::Error),
}

impl From<framepick_ffmpeg::Error> for Failure {
    fn from(cause: framepick_ffmpeg::Error) -> Self {
        if cause.is_out_of_memory() {
            Self::NoMemory
        } else {
            Self::Library(cause)
        }
    }
}

impl Failure {
    pub(super) fn about(self, picture: &Picture) -> Error {
        let (kind, cause) = match self {
            Self::NoMemory => (ErrorKind::Limit, "there is not enough memory".to_owned()),
            Self::Library(cause) => (ErrorKind::Format, cause.to_string()),
            Self::NotRaw => (
                ErrorKind::InvalidArgument,
                "format \"raw\" needs one value of the stream's depth for each pixel of the \
                 first plane; planes() gives any"
                    .to_owned(),
            ),
            Self::Matrix(name) => (
                ErrorKind::Format,
                format!("the colour matrix {name} is not supported; {STORED_VALUES}"),
            ),
            Self::DolbyVision => return dolby_vision_refusal(5),
        };
        let (format, width, height) = (picture.pixel_format(), picture.width(), picture.height());
        Error::new(
            kind,
            format!("cannot convert a {width}x{height} {format} picture: {cause}"),
        )
    }
}

/// For a profile whose pictures would come out green and purple.
pub(crate) fn dolby_vision_refusal(profile: u8) -> Error {
    Error::format(format!(
        "it is Dolby Vision profile {profile}, which has no ordinary colours; convert it with \
         FFmpeg's libplacebo filter first; {STORED_VALUES}"
    ))
}
