//! Demuxers for a source's sound, whether or not it has a video.

use std::sync::Arc;

use framepick_ffmpeg::{Demuxer, InputFormat, Stream};

use super::mp4::{Extent, Movie};
use super::refusal::recognise;
use super::{Container, Demux, Reader};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::request::Limits;
use crate::source::Bytes;

#[derive(Clone)]
pub(crate) struct Media {
    pub bytes: Arc<dyn Bytes>,
    format: InputFormat,
    pub mp4: Option<Arc<Movie>>,
    pub limits: Limits,
}

impl Media {
    pub(crate) fn open(bytes: Arc<dyn Bytes>, limits: Limits, control: &Control) -> Result<Self> {
        if bytes.len() == 0 {
            return Err(Error::format("empty, so it has no sound"));
        }
        let format = recognise(&mut Reader::new(bytes.clone(), control))?;
        let read = || Movie::read(&*bytes, Extent::Whole, limits, control).map(Arc::new);
        Ok(Self {
            mp4: (format.name() == "mov").then(read).transpose()?,
            bytes,
            format,
            limits,
        })
    }

    pub(crate) fn of(container: &Container, control: &Control) -> Result<Self> {
        Ok(Self {
            bytes: container.bytes.clone(),
            format: container.input_format,
            mp4: container.movie(control)?,
            limits: container.limits,
        })
    }

    /// A demuxer at the start of the stream that `choose` finds. Of an MP4 it lists only the samples
    /// of the track with the id `listed`, and applies no edits.
    pub(crate) fn demux(
        &self,
        listed: Option<i32>,
        choose: impl Fn(&Demuxer<Reader>) -> Result<Stream>,
        control: &Control,
    ) -> Result<(Demux, Stream)> {
        let mut reader = Reader::new(self.bytes.clone(), control);
        reader.movie = (self.mp4.as_ref()).map(|movie| Arc::new(movie.listing_only(listed)));
        let (mut demux, stream) = Demux::open(reader, self.format, choose)?;
        demux.show_media();
        Ok((demux, stream))
    }
}
