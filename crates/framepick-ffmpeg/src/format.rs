//! Tells a container's format from its content.

use std::ffi::{CStr, c_int};
use std::ptr;

use crate::input::IoContext;
use crate::{Error, Input, fork, log, static_name, sys};

/// One of FFmpeg's demuxers.
#[derive(Clone, Copy)]
pub struct InputFormat {
    pub(crate) raw: *const sys::AVInputFormat,
    pub(crate) flags: c_int,
}

// SAFETY: it points to a static description that is never written.
unsafe impl Send for InputFormat {}
// SAFETY: as above.
unsafe impl Sync for InputFormat {}

impl InputFormat {
    /// Formats that hold their own media. Playlists and scripts, which name other files, are absent.
    pub(crate) const ALLOWED: &CStr = c"mov,matroska,avi,mpegts,mpeg,flv,live_flv,ogg,nut,asf,rm,\
        mxf,gxf,wtv,dv,swf,ivf,obu,av1,h261,h263,h264,hevc,vvc,m4v,mpegvideo,vc1,vc1test,cavsvideo,\
        dirac,dnxhd,mjpeg,mjpeg_2000,mpjpeg,jpeg_pipe,gif,apng,webp_anim,yuv4mpegpipe,cine,ser,\
        dhav,ifv,flic,nsv,nuv,smjpeg,wav,mp3,flac,aac,ac3,eac3,aiff,caf,au,w64,amr,wv,\
        gsm,truehd,mlp,dts,loas";

    /// Looks at the start of `input`. The format may be one that a demuxer refuses to open.
    pub fn recognise(input: &mut impl Input) -> Result<Self, Error> {
        let _guard = fork::delay();
        log::install();
        let (mut io, mut format) = (IoContext::new(input)?, ptr::null());
        // SAFETY: the I/O context is open, and 0 asks for the usual length of probe.
        let code = unsafe {
            sys::av_probe_input_buffer(
                io.as_ptr(),
                &mut format,
                c"".as_ptr(),
                ptr::null_mut(),
                0,
                0,
            )
        };
        io.resume_panic();
        Error::check(code)?;
        (!format.is_null())
            .then_some(Self {
                raw: format,
                flags: 0,
            })
            .ok_or(Error::INVALID_DATA)
    }

    /// Makes an AVI give the chunks that its index lists, and not those that it finds by reading.
    #[must_use]
    pub fn following_index(self) -> Self {
        Self {
            flags: sys::AVFMT_FLAG_SORT_DTS,
            ..self
        }
    }

    /// FFmpeg's first name for it; `mov` stands for MP4 too.
    pub fn name(self) -> &'static str {
        // SAFETY: the description and its name are static.
        let names = unsafe { static_name((*self.raw).name) };
        names
            .and_then(|names| names.split(',').next())
            .unwrap_or("unknown")
    }

    /// Whether a demuxer opens it.
    pub fn is_allowed(self) -> bool {
        let mut allowed = Self::ALLOWED.to_bytes().split(|&byte| byte == b',');
        allowed.any(|name| name == self.name().as_bytes())
    }
}
