//! What frame 0 looks like: from the headers where they tell, else from decoding it.

use std::sync::Arc;

use framepick_bitstream::PictureFormat;
use framepick_ffmpeg::{ColorTags, Decoder, Picture, Stream};

use crate::codec::{DecoderMode, Feeder, Start};
use crate::container::{Container, Fetcher, PacketList, PacketNo};
use crate::control::Control;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Description {
    pub codec: String,
    pub width: u32,
    pub height: u32,
    pub pixel_format: String,
    pub color: ColorTags,
    pub pixel_aspect: Option<(u32, u32)>,
    /// The rate that the coded stream announces.
    pub frame_rate: Option<(u32, u32)>,
    /// A turn that the coded stream asks for.
    pub display_matrix: Option<[i32; 9]>,
}

impl Description {
    pub(crate) fn pixels(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// `None` where the container disagrees, since the decoder may then follow either, or adds a
    /// plane of transparency.
    pub(super) fn from_headers(format: PictureFormat, stream: &Stream) -> Option<Self> {
        let PictureFormat {
            full_range,
            matrix,
            primaries,
            transfer,
            ..
        } = format;
        let size_agrees = stream.width == 0
            || (stream.width, stream.height) == (format.width as usize, format.height as usize);
        let range_agrees = full_range.is_some() || stream.color.full_range != Some(true);
        (size_agrees && range_agrees && !stream.has_alpha).then(|| Self {
            codec: stream.codec.to_owned(),
            width: format.width,
            height: format.height,
            pixel_format: format.pixel_format.to_owned(),
            color: ColorTags {
                full_range,
                matrix,
                primaries,
                transfer,
            },
            pixel_aspect: format.pixel_aspect,
            frame_rate: format.frame_rate,
            display_matrix: None,
        })
    }

    pub(super) fn from_picture(picture: &Picture, decoder: &Decoder) -> Self {
        Self {
            codec: decoder.codec().to_owned(),
            width: picture.width() as u32,
            height: picture.height() as u32,
            pixel_format: picture.pixel_format().to_owned(),
            color: picture.color(),
            pixel_aspect: picture.pixel_aspect(),
            frame_rate: decoder.frame_rate(),
            display_matrix: picture.display_matrix(),
        }
    }

    /// Decodes the first packet alone. `None` if that gives no picture.
    pub(super) fn probe(
        container: &Arc<Container>,
        list: &Arc<PacketList>,
        control: &Control,
    ) -> Result<Option<Self>> {
        let mut fetcher = Fetcher::new(container, list);
        let mut feeder = Feeder::new(container, Start::default(), DecoderMode::Tolerant)?;
        let end = list.end_of(PacketNo(0));
        for packet in PacketNo(0).until(end) {
            feeder.send(&fetcher.input(packet, end, control)?, None, control)?;
        }
        feeder.drain()?;
        Ok(feeder
            .receive()?
            .map(|(_, picture)| Self::from_picture(&picture, &feeder.decoder)))
    }
}
