//! The codecs whose entry points can be told from their packets, and the traits of each.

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
    /// H.263, with or without its extended picture header.
    H263,
    /// Sorenson Spark.
    Flv1,
    /// Microsoft's MPEG-4 versions 2 and 3, and Windows Media Video 7.
    MsMpeg4,
    /// Windows Media Video 8.
    Wmv2,
    /// Windows Media Video 9, which is VC-1's simple and main profiles.
    Wmv3,
    /// VC-1's advanced profile.
    Vc1,
    /// Motion JPEG.
    Mjpeg,
    /// FFV1.
    Ffv1,
    /// Theora.
    Theora,
    /// PNG.
    Png,
    /// Any other codec in which each packet decodes alone.
    IntraOnly,
    /// Any other codec. It has no entry point but its start.
    Unproved,
}

/// How FFmpeg's decoder lets on that damage left part of a picture unwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    /// It conceals the part, or refuses the picture.
    Reported,
    /// It stops without a word, and goes row by row.
    Unfinished,
    /// Nothing is known, so its buffers must start out the same.
    Unnoticed,
}

/// What differs between codecs, beyond their headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// Frames may be shown in another order than stored.
    pub reorders: bool,
    /// A [`Pruner`](crate::Pruner) can leave something out.
    pub prunes: bool,
    /// An intact packet up to this size may show no frame, which a container's tables cannot tell.
    pub silent_up_to: u32,
    /// A packet that the container does not flag is added to the picture before it.
    pub follows_key_flag: bool,
    /// What damage does to a picture.
    pub gaps: Gaps,
    /// The decoder may read past the end of a packet without a word.
    pub overreads: bool,
    /// The decoder swallows a broken slice unless it is told to be strict.
    pub swallows_errors: bool,
    /// The decoder guesses the reorder depth, and withholds frames after a recovery point.
    pub guesses_order: bool,
    /// Its pictures are plain planes, which any allocator may provide.
    pub has_plain_planes: bool,
    /// A reset decoder remembers nothing but the preamble, so it can serve another file.
    pub forgets: bool,
    /// Pictures hand one coder's state on in place. When a picture fails, frame threads let the
    /// next one change that state while an earlier one still uses it.
    pub shares_state: bool,
}

impl Codec {
    /// The family of the codec that FFmpeg calls `name`.
    ///
    /// A palette in side data travels outside the packets, and is the caller's to honour.
    pub fn from_ffmpeg_name(name: &str) -> Self {
        match name {
            "h264" => Self::H264,
            "hevc" => Self::Hevc,
            "av1" => Self::Av1,
            "vp8" => Self::Vp8,
            "vp9" => Self::Vp9,
            "mpeg1video" | "mpeg2video" => Self::Mpeg2,
            "mpeg4" => Self::Mpeg4,
            "h263" | "h263p" => Self::H263,
            "flv1" => Self::Flv1,
            "msmpeg4v2" | "msmpeg4v3" | "wmv1" => Self::MsMpeg4,
            "wmv2" => Self::Wmv2,
            "wmv3" => Self::Wmv3,
            "vc1" => Self::Vc1,
            "mjpeg" => Self::Mjpeg,
            "ffv1" => Self::Ffv1,
            "theora" => Self::Theora,
            "png" => Self::Png,
            "bmp" | "dnxhd" | "dpx" | "dvvideo" | "ffvhuff" | "hap" | "huffyuv" | "jpeg2000"
            | "magicyuv" | "pam" | "pgm" | "ppm" | "prores" | "qoi" | "r10k" | "r210"
            | "rawvideo" | "speedhq" | "targa" | "tiff" | "utvideo" | "v210" | "v308" | "v408"
            | "v410" | "y41p" | "yuv4" => Self::IntraOnly,
            _ => Self::Unproved,
        }
    }

    /// The codec's row in the one table of traits.
    #[rustfmt::skip]
    pub fn traits(self) -> Traits {
        let plain = Traits {
            reorders: false,
            prunes: false,
            silent_up_to: 0,
            follows_key_flag: false,
            gaps: Gaps::Unnoticed,
            overreads: true,
            swallows_errors: false,
            guesses_order: false,
            has_plain_planes: false,
            forgets: false,
            shares_state: false,
        };
        let reporting = Traits { gaps: Gaps::Reported, overreads: false, ..plain };
        let mpeg = Traits { reorders: true, prunes: true, ..reporting };
        let nal = Traits { has_plain_planes: true, forgets: true, overreads: true, silent_up_to: 7, ..mpeg };
        let vpx = Traits { has_plain_planes: true, ..reporting };
        match self {
            Self::H264 => Traits { guesses_order: true, ..nal },
            Self::Hevc => Traits { gaps: Gaps::Unfinished, swallows_errors: true, ..nal },
            Self::Av1 => Traits { prunes: true, forgets: true, ..reporting },
            Self::Vp8 => Traits { gaps: Gaps::Unfinished, overreads: true, silent_up_to: u32::MAX, ..vpx },
            Self::Vp9 => Traits { forgets: true, ..vpx },
            Self::Mpeg2 => Traits { swallows_errors: true, ..mpeg },
            Self::Mpeg4 => Traits { silent_up_to: 12, ..mpeg },
            Self::H263 | Self::Flv1 | Self::MsMpeg4 => reporting,
            Self::Wmv2 => Traits { silent_up_to: u32::MAX, ..reporting },
            Self::Wmv3 | Self::Vc1 => Traits { reorders: true, silent_up_to: 4, ..plain },
            Self::Png => Traits { follows_key_flag: true, ..plain },
            Self::Ffv1 => Traits { shares_state: true, ..plain },
            Self::Mjpeg | Self::Theora | Self::IntraOnly | Self::Unproved => plain,
        }
    }
}
