//! The sequence header (AV1, 5.5).

use crate::PictureFormat;
use crate::bits::{Bits, require};
use crate::pixel_format::{Planes, fraction};

/// Bounds the preamble. A header with every option is below 400 bytes.
const LARGEST: usize = 1024;

#[derive(Default)]
pub(super) struct Sequence {
    pub payload: Vec<u8>,
    /// The reduced header of still pictures: every frame is a shown key frame.
    pub is_reduced: bool,
    /// The width of the presentation time in shown frames.
    pub presentation_time_bits: u32,
    /// The width of a buffer removal time, if there is a decoder model.
    pub removal_time_bits: Option<u32>,
    pub operating_points: Vec<OperatingPoint>,
    pub frame_id_bits: u32,
    pub frame_id_delta_bits: u32,
    /// `None` if each frame chooses.
    pub screen_content_tools: Option<bool>,
    pub frames_choose_integer_vectors: bool,
    pub order_hint_bits: u32,
    pub format: Option<PictureFormat>,
}

pub(super) struct OperatingPoint {
    /// Eight bits for temporal layers, then four for spatial ones. Zero means all.
    pub layers: u32,
    pub has_decoder_model: bool,
}

impl OperatingPoint {
    /// Whether it includes this temporal layer of the first spatial layer.
    pub fn includes(&self, temporal_id: u8) -> bool {
        self.layers == 0 || (self.layers >> temporal_id & 1 == 1 && self.layers >> 8 & 1 == 1)
    }
}

impl Sequence {
    pub fn parse(payload: &[u8]) -> Option<Self> {
        require(payload.len() <= LARGEST)?;
        let bits = &mut Bits::new(payload);
        let profile = bits.read(3).filter(|&profile| profile <= 2)?;
        let (is_still, is_reduced) = (bits.flag()?, bits.flag()?);
        require(is_still || !is_reduced)?;
        let mut sequence = Self {
            payload: payload.to_vec(),
            is_reduced,
            ..Self::default()
        };
        let mut frame_rate = None;
        if is_reduced {
            bits.skip(5)?; // level
        } else {
            frame_rate = sequence.read_timing_and_operating_points(bits)?;
        }
        let (width_bits, height_bits) = (bits.read(4)? + 1, bits.read(4)? + 1);
        let size = (bits.read(width_bits)? + 1, bits.read(height_bits)? + 1);
        sequence.read_tools(bits)?;
        sequence.format = Some(PictureFormat {
            frame_rate,
            ..parse_colour(bits, profile, size)?
        });
        Some(sequence)
    }

    /// Whether the first operating point, which is the one decoded, has more than the base
    /// spatial layer.
    pub fn has_spatial_layers(&self) -> bool {
        self.operating_points
            .first()
            .is_some_and(|point| point.layers >> 9 != 0)
    }

    /// Returns the frame rate, if it is constant.
    fn read_timing_and_operating_points(&mut self, bits: &mut Bits) -> Option<Option<(u32, u32)>> {
        let (mut frame_rate, mut delay_bits) = (None, 0);
        if bits.flag()? {
            let (tick, scale) = (bits.read(32)?, bits.read(32)?);
            let is_constant = bits.flag()?;
            if is_constant {
                frame_rate = fraction(scale.into(), u64::from(tick) * (u64::from(bits.ue()?) + 1));
            }
            if bits.flag()? {
                delay_bits = bits.read(5)? + 1;
                bits.skip(32)?; // num_units_in_decoding_tick
                self.removal_time_bits = Some(bits.read(5)? + 1);
                let width = bits.read(5)? + 1;
                self.presentation_time_bits = if is_constant { 0 } else { width };
            }
        }
        let has_display_delays = bits.flag()?;
        for _ in 0..=bits.read(5)? {
            let layers = bits.read(12)?;
            let level = bits.read(5)?;
            bits.skip((level > 7).into())?; // tier
            let has_decoder_model = self.removal_time_bits.is_some() && bits.flag()?;
            if has_decoder_model {
                bits.skip(2 * delay_bits + 1)?;
            }
            if has_display_delays {
                bits.skip_optional(4)?;
            }
            self.operating_points.push(OperatingPoint {
                layers,
                has_decoder_model,
            });
        }
        Some(frame_rate)
    }

    fn read_tools(&mut self, bits: &mut Bits) -> Option<()> {
        if !self.is_reduced && bits.flag()? {
            self.frame_id_delta_bits = bits.read(4)? + 2;
            self.frame_id_bits = self.frame_id_delta_bits + bits.read(3)? + 1;
        }
        bits.skip(3)?; // superblock size, intra filters
        if !self.is_reduced {
            bits.skip(4)?; // compound modes, warped motion, dual filter
            let has_order_hints = bits.flag()?;
            bits.skip(if has_order_hints { 2 } else { 0 })?;
            self.screen_content_tools = if bits.flag()? {
                None
            } else {
                Some(bits.flag()?)
            };
            if self.screen_content_tools != Some(false) {
                self.frames_choose_integer_vectors = bits.flag()?;
                bits.skip((!self.frames_choose_integer_vectors).into())?;
            }
            if has_order_hints {
                self.order_hint_bits = bits.read(3)? + 1;
            }
        }
        bits.skip(3) // super-resolution, CDEF, restoration
    }
}

fn parse_colour(bits: &mut Bits, profile: u32, size: (u32, u32)) -> Option<PictureFormat> {
    let bit_depth = match bits.flag()? {
        true if profile == 2 && bits.flag()? => 12,
        true => 10,
        false => 8,
    };
    let is_gray = profile != 1 && bits.flag()?;
    let tags = if bits.flag()? {
        Some([bits.byte()?, bits.byte()?, bits.byte()?])
    } else {
        None
    };
    let is_srgb = !is_gray && tags == Some([1, 13, 0]);
    let full_range = is_srgb || bits.flag()?;
    let planes = match profile {
        _ if is_gray => Planes::Gray,
        _ if is_srgb => Planes::Gbr,
        0 => Planes::Yuv420,
        1 => Planes::Yuv444,
        _ if bit_depth < 12 => Planes::Yuv422,
        _ if !bits.flag()? => Planes::Yuv444,
        _ if bits.flag()? => Planes::Yuv420,
        _ => Planes::Yuv422,
    };
    Some(PictureFormat {
        width: size.0,
        height: size.1,
        pixel_format: planes.name(bit_depth)?,
        full_range: Some(full_range),
        primaries: tags.map(|tags| tags[0]),
        transfer: tags.map(|tags| tags[1]),
        matrix: tags.map(|tags| tags[2]),
        pixel_aspect: None,
        frame_rate: None,
    })
}
