//! One interface to the header readers of all codecs.

use std::fmt;

use crate::graph::Graph;
use crate::reader::Reader;
use crate::{Codec, Colors, Facts, PictureFormat, Shows, Workarounds};
use crate::{av1, ffv1, h263, h264, hevc, intra, mjpeg, mpeg, theora, unproved, vp8, vp9};

/// Reads the headers of consecutive packets of one stream.
pub struct Inspector {
    codec: Codec,
    reader: Box<dyn AnyReader>,
    /// Packets seen, which orders the frames of codecs that show them as stored.
    packets: i64,
    last_order: i64,
}

trait AnyReader: Reader + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn AnyReader>;
}

impl<R: Reader + Clone + Send + Sync + 'static> AnyReader for R {
    fn boxed_clone(&self) -> Box<dyn AnyReader> {
        Box::new(self.clone())
    }
}

impl Inspector {
    /// An inspector for a stream whose decoder is opened with `extradata`, which may be empty.
    pub fn new(codec: Codec, extradata: &[u8]) -> Self {
        let reader: Box<dyn AnyReader> = match codec {
            Codec::H264 => Box::new(h264::H264::new(extradata)),
            Codec::Hevc => Box::new(hevc::Hevc::new(extradata)),
            Codec::Av1 => Box::new(av1::Av1::new(extradata)),
            Codec::Vp8 => Box::<vp8::Vp8>::default(),
            Codec::Vp9 => Box::<vp9::Vp9>::default(),
            Codec::Mpeg2 => Box::new(mpeg::Mpeg2::new(extradata)),
            Codec::Mpeg4 => Box::new(mpeg::Mpeg4::new(extradata)),
            Codec::H263 => Box::<h263::H263>::default(),
            Codec::Flv1 => Box::<h263::Flv1>::default(),
            Codec::MsMpeg4 => Box::<h263::MsMpeg4>::default(),
            Codec::Wmv2 => Box::<h263::Wmv2>::default(),
            Codec::Wmv3 => Box::new(mpeg::Vc1::main(extradata)),
            Codec::Vc1 => Box::new(mpeg::Vc1::advanced(extradata)),
            Codec::Mjpeg => Box::<mjpeg::Mjpeg>::default(),
            Codec::Ffv1 => Box::<ffv1::Ffv1>::default(),
            Codec::Theora => Box::<theora::Theora>::default(),
            Codec::Png | Codec::IntraOnly => Box::new(intra::IntraOnly),
            Codec::Unproved => Box::new(unproved::Unproved),
        };
        Self {
            codec,
            reader,
            packets: 0,
            last_order: 0,
        }
    }

    /// Takes in the container's picture size, which some codecs' headers leave out.
    pub fn with_size(mut self, width: u32, height: u32) -> Self {
        self.reader.set_size(width, height);
        self
    }

    /// Takes in extradata that arrived in mid-stream. What it changes becomes part of the
    /// preamble, which is from then on framed as the new extradata says.
    pub fn reconfigure(&mut self, extradata: &[u8]) {
        if !extradata.is_empty() {
            self.reader.reconfigure(extradata);
        }
    }

    /// The facts about the next packet in storage order. The first packet must be the stream's
    /// first or an entry.
    pub fn inspect(&mut self, packet: &[u8]) -> Facts {
        self.inspect_into(packet, &mut Graph::ignoring())
    }

    pub(crate) fn inspect_into(&mut self, packet: &[u8], graph: &mut Graph) -> Facts {
        let mut facts = match packet {
            [] => Facts::NOTHING,
            _ => self.reader.inspect(packet, graph),
        };
        if facts.is_broken() && facts.shows == Shows::Nothing {
            facts.shows = Shows::Unknown;
        }
        if !self.codec.traits().reorders {
            facts.order = self.packets;
        } else if facts.shows != Shows::Frame {
            facts.order = self.last_order;
        }
        facts.awaits_field = self.reader.awaits_field();
        facts.awaits_earlier_frames = self.reader.awaits_earlier_frames() && self.may_reorder();
        self.packets += 1;
        self.last_order = facts.order;
        facts
    }

    /// The lasting headers seen so far that a decoder opened with the extradata lacks, in the
    /// stream's own framing. Equal states give equal bytes.
    pub fn preamble(&self) -> Vec<u8> {
        self.reader.preamble()
    }

    /// Gives a fresh inspector the state that another's [`preamble`](Self::preamble) describes.
    pub fn prime(&mut self, preamble: &[u8]) {
        self.reader.prime(preamble);
    }

    /// The first packet of a run: `packet`, with `preamble` where a decoder takes it in. Headers in
    /// the packet win over those in the preamble.
    pub fn join(&self, preamble: &[u8], packet: &[u8]) -> Vec<u8> {
        match preamble {
            [] => packet.to_vec(),
            _ => self.reader.join(preamble, packet),
        }
    }

    /// The format that the active or only headers announce, if it is certain.
    pub fn format(&self) -> Option<PictureFormat> {
        // Only the decoder reads how far a message turns the picture.
        self.reader.format().filter(|_| !self.reader.is_turned())
    }

    /// The active headers' colour tags, for codecs whose decoders mix them up with earlier ones or
    /// with the container's.
    pub fn colors(&self) -> Option<Colors> {
        self.reader.colors()
    }

    /// For MPEG-4 part 2, going by the headers so far and the container's codec tag.
    pub fn workarounds(&self, tag: [u8; 4]) -> Option<Workarounds> {
        self.reader.workarounds(tag)
    }

    /// The most frames that the decoder holds back.
    pub fn delay(&self) -> u32 {
        self.reader.delay()
    }

    /// False only if the headers seen rule out that frames are shown in another order than stored.
    pub fn may_reorder(&self) -> bool {
        self.reader.may_reorder()
    }

    pub(crate) fn codec(&self) -> Codec {
        self.codec
    }

    pub(crate) fn restart(&mut self) {
        self.reader.restart();
    }
}

impl Clone for Inspector {
    fn clone(&self) -> Self {
        Self {
            reader: self.reader.boxed_clone(),
            ..*self
        }
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field("codec", &self.codec)
            .field("packets", &self.packets)
            .finish_non_exhaustive()
    }
}
