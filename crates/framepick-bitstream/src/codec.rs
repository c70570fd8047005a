//! The codecs whose entry points can be told from their packets.

/// A family of codecs whose headers this crate reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    /// H.264, also called AVC.
    H264,
    /// H.265.
    Hevc,
    /// AV1, as dav1d decodes it.
    Av1,
    /// VP8.
    Vp8,
    /// VP9.
    Vp9,
    /// MPEG-2 and MPEG-1 video.
    Mpeg2,
    /// MPEG-4 part 2.
    Mpeg4,
    /// Motion JPEG.
    Mjpeg,
    /// FFV1.
    Ffv1,
    /// Theora.
    Theora,
    /// Any codec in which each packet decodes alone.
    IntraOnly,
}

impl Codec {
    /// The family of the codec that FFmpeg calls `name`, or `None` if it must be decoded serially.
    ///
    /// Two dependencies travel outside the packets and are the caller's to honour: a palette in
    /// side data, and PNG packets without the keyframe flag, which FFmpeg adds to the last picture.
    pub fn from_ffmpeg_name(name: &str) -> Option<Self> {
        Some(match name {
            "h264" => Self::H264,
            "hevc" => Self::Hevc,
            "av1" => Self::Av1,
            "vp8" => Self::Vp8,
            "vp9" => Self::Vp9,
            "mpeg1video" | "mpeg2video" => Self::Mpeg2,
            "mpeg4" => Self::Mpeg4,
            "mjpeg" => Self::Mjpeg,
            "ffv1" => Self::Ffv1,
            "theora" => Self::Theora,
            "bmp" | "dnxhd" | "dpx" | "dvvideo" | "ffvhuff" | "hap" | "huffyuv" | "jpeg2000"
            | "magicyuv" | "pam" | "pgm" | "png" | "ppm" | "prores" | "qoi" | "r10k" | "r210"
            | "rawvideo" | "speedhq" | "targa" | "tiff" | "utvideo" | "v210" | "v308" | "v408"
            | "v410" | "y41p" | "yuv4" => Self::IntraOnly,
            _ => return None,
        })
    }

    /// Whether a [`Pruner`](crate::Pruner) can ever leave something out.
    pub fn can_prune(self) -> bool {
        matches!(
            self,
            Self::H264 | Self::Hevc | Self::Av1 | Self::Mpeg2 | Self::Mpeg4
        )
    }
}
