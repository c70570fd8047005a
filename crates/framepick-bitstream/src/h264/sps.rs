//! The sequence parameter set (H.264, 7.3.2.1).

use crate::PictureFormat;
use crate::bits::{Bits, require};
use crate::nal::Signal;
use crate::pixel_format::{Planes, fraction};

#[derive(Clone)]
pub(super) struct Sps {
    pub has_chroma: bool,
    pub frame_num_bits: u32,
    pub counting: Counting,
    pub frames_only: bool,
    /// How many frames may be stored before a frame and shown after it, if stated.
    pub reorder_depth: Option<u32>,
    pub format: Option<PictureFormat>,
}

/// The three values of `pic_order_cnt_type`.
#[derive(Clone)]
pub(super) enum Counting {
    Explicit { bits: u32 },
    Cyclic(Cycle),
    AsStored,
}

#[derive(Clone)]
pub(super) struct Cycle {
    pub has_deltas: bool,
    pub non_reference: i32,
    pub top_to_bottom: i32,
    pub steps: Vec<i32>,
}

impl Sps {
    pub fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let bits = &mut Bits::escaped(payload);
        let profile = bits.read(8)?;
        bits.skip(16)?; // constraints, level
        let id = bits.ue_up_to(31)?;
        let (chroma_format, bit_depth) = match profile {
            44 | 83 | 86 | 100 | 110 | 118 | 122 | 128 | 138 | 144 | 244 => parse_sampling(bits)?,
            _ => (1, 8),
        };
        let frame_num_bits = bits.ue_up_to(12)? + 4;
        let counting = Counting::parse(bits)?;
        bits.ue_up_to(16)?; // max_num_ref_frames
        bits.skip(1)?; // gaps_in_frame_num_value_allowed_flag
        let (columns, rows) = (bits.ue_up_to(4095)? + 1, bits.ue_up_to(4095)? + 1);
        let frames_only = bits.flag()?;
        bits.skip(if frames_only { 1 } else { 2 })?; // MBAFF, direct_8x8_inference_flag
        let fields = if frames_only { 1 } else { 2 };
        let units = match chroma_format {
            1 => (2, 2 * fields),
            2 => (2, fields),
            _ => (1, fields),
        };
        let size = Signal::crop(bits, (16 * columns, 16 * rows * fields), units)?;
        // FFmpeg accepts a set whose usability information is cut short.
        let (signal, reorder_depth) = parse_vui(bits).unzip();
        let format = signal.and_then(|signal| {
            Some(signal.format(size, pixel_format(chroma_format, bit_depth, &signal)?))
        });
        let (has_chroma, reorder_depth) = (chroma_format != 0, reorder_depth.flatten());
        Some((
            id,
            Self {
                has_chroma,
                frame_num_bits,
                counting,
                frames_only,
                reorder_depth,
                format,
            },
        ))
    }

    pub fn may_reorder(&self) -> bool {
        !matches!(self.counting, Counting::AsStored) && self.reorder_depth != Some(0)
    }
}

/// The chroma format and the bit depth, as far as FFmpeg supports them.
fn parse_sampling(bits: &mut Bits) -> Option<(u32, u32)> {
    let chroma_format = bits.ue_up_to(3)?;
    require(chroma_format != 3 || !bits.flag()?)?; // separate_colour_plane_flag
    let extra_bits = bits.ue_up_to(6)?;
    require(bits.ue()? == extra_bits)?;
    bits.skip(1)?; // qpprime_y_zero_transform_bypass_flag
    if bits.flag()? {
        for list in 0..if chroma_format == 3 { 12 } else { 8 } {
            if bits.flag()? {
                skip_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    Some((chroma_format, 8 + extra_bits))
}

fn skip_scaling_list(bits: &mut Bits, length: u32) -> Option<()> {
    let mut scale = 8_u8;
    for _ in 0..length {
        scale = scale.wrapping_add_signed(bits.se()?.try_into().ok()?);
        if scale == 0 {
            break;
        }
    }
    Some(())
}

impl Counting {
    fn parse(bits: &mut Bits) -> Option<Self> {
        Some(match bits.ue_up_to(2)? {
            0 => Self::Explicit {
                bits: bits.ue_up_to(12)? + 4,
            },
            1 => Self::Cyclic(Cycle {
                has_deltas: !bits.flag()?,
                non_reference: bits.se()?,
                top_to_bottom: bits.se()?,
                steps: (0..bits.ue_up_to(255)?)
                    .map(|_| bits.se())
                    .collect::<Option<_>>()?,
            }),
            _ => Self::AsStored,
        })
    }
}

/// The signal's description and the reorder depth.
fn parse_vui(bits: &mut Bits) -> Option<(Signal, Option<u32>)> {
    if !bits.flag()? {
        return Some((Signal::default(), None));
    }
    let mut signal = Signal::parse(bits)?;
    if bits.flag()? {
        let (tick, scale) = (bits.read(32)?, bits.read(32)?);
        signal.frame_rate = fraction(scale.into(), 2 * u64::from(tick));
        bits.skip(1)?; // fixed_frame_rate_flag
    }
    Some((signal, parse_reorder_depth(bits)))
}

fn parse_reorder_depth(bits: &mut Bits) -> Option<u32> {
    let mut has_hrd = false;
    for _ in 0..2 {
        if bits.flag()? {
            has_hrd = true;
            let buffers = bits.ue_up_to(31)? + 1;
            bits.skip(8)?;
            for _ in 0..buffers {
                bits.skip_codes(2)?;
                bits.skip(1)?;
            }
            bits.skip(20)?;
        }
    }
    bits.skip(u32::from(has_hrd) + 1)?; // low_delay_hrd_flag, pic_struct_present_flag
    require(bits.flag()?)?; // bitstream_restriction_flag
    bits.skip(1)?;
    bits.skip_codes(4)?;
    let depth = bits.ue_up_to(16)?;
    bits.ue()?; // FFmpeg trusts the depth only if max_dec_frame_buffering follows it.
    Some(depth)
}

fn pixel_format(chroma_format: u32, bit_depth: u32, signal: &Signal) -> Option<&'static str> {
    // FFmpeg decodes monochrome pictures with flat chroma planes.
    let (planes, full_range_name) = match chroma_format {
        3 if signal.is_rgb() => return Planes::Gbr.name(bit_depth),
        3 => (Planes::Yuv444, "yuvj444p"),
        2 => (Planes::Yuv422, "yuvj422p"),
        _ => (Planes::Yuv420, "yuvj420p"),
    };
    match (bit_depth, signal.full_range) {
        (8, Some(true)) => Some(full_range_name),
        _ => planes.name(bit_depth),
    }
}
