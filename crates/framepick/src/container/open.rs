//! Opens a source as a container, and makes demuxers for it.

use std::sync::{Arc, Weak};

use framepick_bitstream::Codec;
use framepick_ffmpeg::Decoder;

use super::choice::choose;
use super::mp4::{Extent, Movie};
use super::{Aperture, Container, Demux, Reader, avi, refusal, vc1};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::request::Limits;
use crate::source::Bytes;

/// What opening read on its way, kept so that indexing need not read it again.
pub(crate) struct Opening {
    /// For a fragmented MP4 it gives zeros in place of the media.
    pub demux: Demux,
    pub mp4: Option<Arc<Movie>>,
}

impl Container {
    /// Opens the numbered stream, or the best one, to index it.
    pub(crate) fn open(
        bytes: Arc<dyn Bytes>,
        stream: Option<usize>,
        limits: Limits,
        control: &Control,
    ) -> Result<(Self, Opening)> {
        Self::open_up_to(Extent::Whole, bytes, stream, limits, control)
    }

    /// Opens a stream whose packets are known from a saved index.
    pub(crate) fn open_indexed(
        bytes: Arc<dyn Bytes>,
        stream: usize,
        limits: Limits,
        control: &Control,
    ) -> Result<Self> {
        Ok(Self::open_up_to(Extent::Header, bytes, Some(stream), limits, control)?.0)
    }

    fn open_up_to(
        extent: Extent,
        bytes: Arc<dyn Bytes>,
        number: Option<usize>,
        limits: Limits,
        control: &Control,
    ) -> Result<(Self, Opening)> {
        if bytes.len() == 0 {
            return Err(Error::format("empty, so not a video"));
        }
        let mut reader = Reader::new(bytes.clone(), control);
        let input_format = refusal::recognise(&mut reader)?;
        let is_mp4 = input_format.name() == "mov";
        let mp4 = is_mp4.then(|| Movie::read(&*bytes, extent, limits, control).map(Arc::new));
        let mp4 = mp4.transpose()?;
        reader.movie = mp4.as_ref().map(Movie::without_sound);
        let (demux, stream) = Demux::open(reader, input_format, |found| choose(found, number))?;
        limits.check_picture(stream.width, stream.height)?;
        if !Decoder::supports(&stream) {
            return Err(refusal::no_decoder(&stream));
        }
        let follows_index = avi::can_follow_index(&demux.demuxer, &stream, &*bytes, control)?;
        let movie = mp4.as_ref();
        let aperture = Aperture::read(
            &*bytes,
            input_format.name(),
            mp4.as_deref(),
            &stream,
            control,
        )?;
        let mut container = Self {
            aperture,
            bytes,
            input_format,
            format: input_format.name(),
            codec: Codec::from_ffmpeg_name(stream.codec),
            duration: demux.demuxer.duration(),
            last_duration: movie.and_then(|movie| movie.last_duration(stream.id)),
            is_fragmented: movie.is_some_and(|movie| movie.is_fragmented()),
            follows_index,
            movie: movie.map_or_else(Weak::new, Arc::downgrade),
            _movie_for_sound: movie.filter(|movie| movie.has_sound()).cloned(),
            stream,
            limits,
        };
        if vc1::lacks_headers(&container.stream) {
            container.adopt_headers_in_band(control)?;
        }
        Ok((container, Opening { demux, mp4 }))
    }

    fn adopt_headers_in_band(&mut self, control: &Control) -> Result<()> {
        let (mut demux, number) = (self.demux(control)?, self.stream.number);
        if let Some(headers) = vc1::find_headers(&mut demux)? {
            demux.demuxer.set_extradata(number, &headers)?;
            self.stream = choose(&demux.demuxer, Some(number))?;
        }
        Ok(())
    }

    /// The outline of an MP4, which every demuxer for one must be given.
    pub(crate) fn movie(&self, control: &Control) -> Result<Option<Arc<Movie>>> {
        let known = self.movie.upgrade();
        match known.filter(|movie| movie.extent == Extent::Whole) {
            None if self.format == "mov" => {
                let movie = Movie::read(&*self.bytes, Extent::Whole, self.limits, control)?;
                Ok(Some(Arc::new(movie)))
            }
            known => Ok(known),
        }
    }

    /// A new demuxer at the start of the stream.
    pub(crate) fn demux(&self, control: &Control) -> Result<Demux> {
        self.demux_movie(self.movie(control)?, control)
    }

    /// For an MP4, it gives the samples that `movie` outlines.
    pub(super) fn demux_movie(
        &self,
        movie: Option<Arc<Movie>>,
        control: &Control,
    ) -> Result<Demux> {
        let format = match self.follows_index {
            true => self.input_format.following_index(),
            false => self.input_format,
        };
        let mut reader = Reader::new(self.bytes.clone(), control);
        reader.movie = movie.as_ref().map(Movie::without_sound);
        let (mut demux, _) = Demux::open(reader, format, |found| {
            choose(found, Some(self.stream.number))
        })?;
        demux.show_media();
        Ok(demux)
    }
}
