//! The one way from a packet to a picture. Another back end would plug in here.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use framepick_bitstream::{Colors, Entry, Facts, Inspector, Keep, Lineage, Shows, Verdict};
use framepick_ffmpeg::{Allocator, ColorTags, Decoder, Picture, SideData};

use super::setup::Setup;
use super::start::{Start, leads, reconfigure};
use crate::container::{Container, DecoderInput, PacketNo};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

/// More changes than a decoder holds pictures.
const REMEMBERED_COLORS: usize = 128;

pub(crate) enum DecoderMode {
    /// One thread, which goes on through damage as a player does.
    Tolerant,
    /// Reports damage as early as it can, and is of no use after that.
    Strict {
        threads: usize,
        allocator: Option<Arc<Allocator>>,
    },
    /// A strict decoder that has been reset.
    Reused(Decoder),
}

/// What came of a packet.
pub(crate) struct Fed {
    pub facts: Facts,
    /// It is shown before the entry point that decoding began at, and lacks its references.
    pub leads: bool,
    /// Its headers are broken, or the decoder complained: with threads, maybe of an earlier one.
    pub is_faulty: bool,
    /// Its frame is concealed, or is predicted from one that is.
    pub is_spoiled: bool,
}

pub(crate) struct Feeder {
    container: Arc<Container>,
    pub decoder: Decoder,
    /// For the second stream in which WebM keeps transparency.
    alpha_decoder: Option<Decoder>,
    setup: Setup,
    /// The next packet is the first, and the decoder has not seen what came before it.
    lacks_past: bool,
    lineage: Lineage,
    /// What the decoder gets along with the next picture.
    headers: Vec<u8>,
    side_data: Vec<SideData>,
    latest: Option<PacketNo>,
    entry_order: Option<i64>,
    has_met_entry: bool,
    is_leading: bool,
    /// The headers' tags from each of these packets on.
    colors: VecDeque<(PacketNo, Option<Colors>)>,
    pictures: VecDeque<Picture>,
}

impl Feeder {
    pub(crate) fn new(container: &Arc<Container>, start: Start, mode: DecoderMode) -> Result<Self> {
        let (inspector, has_alpha) = (start.inspector(container), container.stream.has_alpha);
        let is_tolerant = matches!(mode, DecoderMode::Tolerant);
        let mut setup = Setup {
            threads: 1,
            allocator: None,
            is_tolerant,
            is_mid_stream: start.packet.0 > 0 || !is_tolerant,
            workarounds: inspector.workarounds(container.stream.codec_tag()),
        };
        Ok(Self {
            container: container.clone(),
            decoder: match mode {
                DecoderMode::Reused(decoder) => decoder,
                // Both halves of a transparent picture must come out at once.
                DecoderMode::Strict { threads, allocator } if !has_alpha => {
                    (setup.threads, setup.allocator) = (threads, allocator);
                    setup.open(container)?
                }
                _ => setup.open(container)?,
            },
            alpha_decoder: has_alpha.then(|| setup.open(container)).transpose()?,
            lacks_past: setup.is_mid_stream,
            setup,
            lineage: Lineage::new(inspector),
            headers: if start.packet.0 > 0 {
                start.preamble.to_vec()
            } else {
                Vec::new()
            },
            side_data: start.side_data,
            latest: None,
            entry_order: None,
            has_met_entry: false,
            is_leading: false,
            colors: VecDeque::new(),
            pictures: VecDeque::new(),
        })
    }

    /// As it is after the packets sent so far.
    pub(crate) fn inspector(&mut self) -> &Inspector {
        self.lineage.inspector()
    }

    /// Decodes the next packet, or as much of it as a verdict keeps.
    pub(crate) fn send(
        &mut self,
        input: &DecoderInput,
        verdict: Option<&Verdict>,
        control: &Control,
    ) -> Result<Fed> {
        control.check()?;
        let facts = self.read_headers(input);
        let was_faulty = facts.carries_config && self.follow_encoder()?;
        let pictures = verdict.map_or(facts.pictures, |verdict| verdict.pictures);
        if usize::from(pictures) > Decoder::MOST_PICTURES {
            return Err(too_many_pictures());
        }
        control.count_pictures(pictures.into());
        self.side_data.extend_from_slice(&input.side_data);
        let data = &*input.data;
        let pieces: Vec<Cow<[u8]>> = match verdict.map(|verdict| &verdict.keep) {
            Some(Keep::Nothing) => Vec::new(),
            // Decoders take a packet without a picture for damage.
            _ if facts.is_only_config()
                && facts.irregular.is_none()
                && input.side_data.is_empty() =>
            {
                self.headers.extend_from_slice(data);
                Vec::new()
            }
            Some(Keep::Parts(parts)) => {
                let parts = parts.iter().filter_map(|part| data.get(part.clone()));
                vec![parts.collect::<Vec<_>>().concat().into()]
            }
            _ if self.setup.is_tolerant => {
                let pieces = self.lineage.pieces(data.len()).into_iter();
                pieces.map(|piece| data[piece].into()).collect()
            }
            _ => vec![data.into()],
        };
        let is_excused = !self.decoder.has_threads()
            && (self.is_leading || (facts.shows, facts.pictures) == (Shows::Nothing, 0));
        let fails =
            |piece: &Cow<[u8]>| Ok(self.decode(input, piece)? && !is_excused || facts.is_broken());
        let failed = pieces.iter().map(fails).collect::<Result<Vec<_>>>()?;
        Ok(Fed {
            facts,
            leads: self.is_leading,
            is_faulty: was_faulty || failed.contains(&true),
            is_spoiled: self.lineage.settle(&failed),
        })
    }

    /// Brings out the pictures still held back. Returns whether the decoder complained.
    pub(crate) fn drain(&mut self) -> Result<bool> {
        Ok(is_damage(self.decoder.drain(&mut self.pictures))? | self.decoder.take_concealed())
    }

    /// The next picture that is ready, and its packet.
    pub(crate) fn receive(&mut self) -> Result<Option<(PacketNo, Picture)>> {
        let (Some(picture), Some(latest)) = (self.pictures.pop_front(), self.latest) else {
            return Ok(None);
        };
        self.container
            .limits
            .check_picture(picture.width(), picture.height())?;
        let tag = picture.tag().filter(|&tag| tag <= latest.0.into());
        let packet = tag.map_or(latest, |tag| PacketNo(tag as u32));
        // Where headers have no tags, a decoder keeps earlier ones or drops the container's.
        let (own, mut changes) = (picture.color(), self.colors.iter().rev());
        let stated = changes
            .find(|&&(from, _)| from <= packet)
            .and_then(|&(_, colors)| colors);
        let mut tags = stated.map_or(
            own,
            |Colors {
                 full_range,
                 codes: [primaries, transfer, matrix],
             }| {
                ColorTags {
                    full_range,
                    matrix,
                    primaries,
                    transfer,
                }
            },
        );
        tags = tags.or(self.container.stream.color);
        tags.full_range = tags
            .full_range
            .or(own.full_range.filter(|&is_full| !is_full));
        Ok(Some((packet, picture.with_color(tags)?)))
    }

    fn read_headers(&mut self, input: &DecoderInput) -> Facts {
        reconfigure(self.lineage.inspector(), &input.side_data);
        let facts = self.lineage.push(&input.data);
        let is_entry = facts.entry != Entry::No;
        if self.latest.replace(input.number).is_none() && is_entry {
            self.entry_order = Some(facts.order);
        }
        self.has_met_entry |= is_entry;
        if input.claims_key && !self.has_met_entry {
            // The container's flag is then the only sign that damage has passed.
            self.lineage.forgive();
        }
        if facts.shows != Shows::SecondField {
            self.is_leading = self
                .entry_order
                .is_some_and(|entry| leads(facts.shows, facts.order, entry));
        }
        let colors = self.lineage.inspector().colors();
        if self.colors.back().is_none_or(|&(_, last)| last != colors) {
            self.colors.push_back((input.number, colors));
            self.colors
                .drain(..self.colors.len().saturating_sub(REMEMBERED_COLORS));
        }
        facts
    }

    /// Workarounds are fixed when a decoder opens, so a part from another encoder needs a new one.
    /// Returns whether the old one complained.
    fn follow_encoder(&mut self) -> Result<bool> {
        let inspector = self.lineage.inspector();
        let workarounds = inspector.workarounds(self.container.stream.codec_tag());
        if workarounds == self.setup.workarounds {
            return Ok(false);
        }
        (self.setup.workarounds, self.headers) = (workarounds, inspector.preamble());
        let complained = self.drain()?;
        self.decoder = self.setup.open(&self.container)?;
        Ok(complained)
    }

    /// Returns whether the decoder complained.
    fn decode(&mut self, input: &DecoderInput, data: &[u8]) -> Result<bool> {
        let (headers, side_data) = (
            std::mem::take(&mut self.headers),
            std::mem::take(&mut self.side_data),
        );
        let joined = (!headers.is_empty()).then(|| self.lineage.inspector().join(&headers, data));
        let (tag, before) = (input.number.0.into(), self.pictures.len());
        let decode = |decoder: &mut Decoder, data: &[u8], into: &mut VecDeque<Picture>| {
            let outcome = decoder.decode(data, tag, input.claims_key, &side_data, into);
            Ok::<_, Error>(is_damage(outcome)? | decoder.take_concealed())
        };
        let mut complained = decode(
            &mut self.decoder,
            joined.as_deref().unwrap_or(data),
            &mut self.pictures,
        )?;
        complained |= self.decoder.take_inherited() & std::mem::take(&mut self.lacks_past);
        if self.pictures.len() - before > Decoder::MOST_PICTURES {
            return Err(too_many_pictures());
        }
        if let Some(decoder) = &mut self.alpha_decoder {
            let mut masks = VecDeque::new();
            complained |= decode(decoder, &input.alpha, &mut masks)?;
            for (picture, mask) in self.pictures.range_mut(before..).zip(masks) {
                *picture = picture.with_alpha(&mask)?;
            }
        }
        Ok(complained)
    }
}

/// Tells damage, which a tolerant decoder goes on from, from a failure of this machine.
fn is_damage(outcome: Result<(), framepick_ffmpeg::Error>) -> Result<bool> {
    match outcome {
        Err(error) if error.is_out_of_memory() => Err(error.into()),
        _ => Ok(outcome.is_err()),
    }
}

fn too_many_pictures() -> Error {
    let most = Decoder::MOST_PICTURES;
    Error::new(
        ErrorKind::Limit,
        format!("a packet holds more than {most} pictures"),
    )
}
