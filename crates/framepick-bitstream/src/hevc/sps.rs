//! The sequence parameter set (H.265, 7.3.2.2).

use super::rps::ReferenceSet;
use crate::PictureFormat;
use crate::bits::{Bits, require};
use crate::nal::Signal;
use crate::pixel_format::{Planes, fraction};

#[derive(Clone)]
pub(super) struct Sps {
    pub vps_id: u32,
    pub count_bits: u32,
    /// How many frames may be stored before a frame and shown after it.
    pub reorder_depth: u32,
    pub short_term_sets: Vec<ReferenceSet>,
    /// The low bits of each candidate's order count, and whether it is used. `None` if the
    /// sequence has no long-term references.
    pub long_term_candidates: Option<Vec<(u32, bool)>>,
    /// Each picture is a field.
    pub codes_fields: bool,
    pub format: Option<PictureFormat>,
}

impl Sps {
    pub fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let bits = &mut Bits::escaped(payload);
        let (vps_id, upper_layers) = (bits.read(4)?, bits.read(3)?);
        require(upper_layers < 7)?;
        bits.skip(1)?; // sps_temporal_id_nesting_flag
        skip_profiles(bits, upper_layers)?;
        let (id, chroma_format) = (bits.ue_up_to(15)?, bits.ue_up_to(3)?);
        require(chroma_format != 3 || !bits.flag()?)?; // separate_colour_plane_flag
        let coded_size = (bits.ue_up_to(1 << 16)?, bits.ue_up_to(1 << 16)?);
        require(coded_size.0 > 0 && coded_size.1 > 0)?;
        let units = [(1, 1), (2, 2), (2, 1), (1, 1)][chroma_format as usize];
        let size = Signal::crop(bits, coded_size, units)?;
        let (extra_bits, extra_chroma_bits) = (bits.ue_up_to(8)?, bits.ue_up_to(8)?);
        require(chroma_format == 0 || extra_bits == extra_chroma_bits)?;
        let count_bits = bits.ue_up_to(12)? + 4;
        let mut reorder_depth = 0;
        for _ in 0..=if bits.flag()? { upper_layers } else { 0 } {
            bits.ue_up_to(15)?; // sps_max_dec_pic_buffering_minus1
            reorder_depth = bits.ue_up_to(15)?;
            bits.ue()?; // sps_max_latency_increase_plus1
        }
        skip_coding_tools(bits)?;
        let mut short_term_sets = Vec::new();
        for _ in 0..bits.ue_up_to(64)? {
            short_term_sets.push(ReferenceSet::parse_short_term(
                bits,
                &short_term_sets,
                false,
            )?);
        }
        let mut long_term_candidates = None;
        if bits.flag()? {
            let each =
                (0..bits.ue_up_to(32)?).map(|_| Some((bits.read(count_bits)?, bits.flag()?)));
            long_term_candidates = Some(each.collect::<Option<_>>()?);
        }
        bits.skip(2)?; // temporal motion vectors, strong intra smoothing
        let (signal, codes_fields) = parse_vui(bits).unzip();
        let format = signal.and_then(|signal| {
            Some(signal.format(size, pixel_format(chroma_format, 8 + extra_bits, &signal)?))
        });
        let sps = Self {
            vps_id,
            count_bits,
            reorder_depth,
            short_term_sets,
            long_term_candidates,
            codes_fields: codes_fields == Some(true),
            format,
        };
        Some((id, sps))
    }
}

fn skip_profiles(bits: &mut Bits, upper_layers: u32) -> Option<()> {
    bits.skip(96)?;
    if upper_layers == 0 {
        return Some(());
    }
    let mut length = 2 * (8 - upper_layers);
    for _ in 0..upper_layers {
        length += 88 * bits.read(1)? + 8 * bits.read(1)?;
    }
    bits.skip(length)
}

/// Skips from the block sizes to the PCM settings.
fn skip_coding_tools(bits: &mut Bits) -> Option<()> {
    bits.skip_codes(6)?;
    if bits.flag()? && bits.flag()? {
        for (lists, codes) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
            for _ in 0..lists {
                let spelled_out = bits.flag()?;
                bits.skip_codes(if spelled_out { codes } else { 1 })?;
            }
        }
    }
    bits.skip(2)?; // asymmetric partitions, sample adaptive offset
    if bits.flag()? {
        bits.skip(8)?;
        bits.skip_codes(2)?;
        bits.skip(1)?;
    }
    Some(())
}

/// The signal's description and `field_seq_flag`.
fn parse_vui(bits: &mut Bits) -> Option<(Signal, bool)> {
    if !bits.flag()? {
        return Some((Signal::default(), false));
    }
    let mut signal = Signal::parse(bits)?;
    let codes_fields = bits.read(3)? & 0b010 != 0;
    if bits.flag()? {
        bits.skip_codes(4)?; // FFmpeg does not apply the default display window.
    }
    if bits.flag()? {
        let (tick, scale) = (bits.read(32)?, bits.read(32)?);
        signal.frame_rate = fraction(scale.into(), tick.into());
    }
    Some((signal, codes_fields))
}

fn pixel_format(chroma_format: u32, bit_depth: u32, signal: &Signal) -> Option<&'static str> {
    let planes = match chroma_format {
        0 => Planes::Gray,
        1 if bit_depth == 8 && signal.full_range == Some(true) => return Some("yuvj420p"),
        1 => Planes::Yuv420,
        2 => Planes::Yuv422,
        _ if signal.is_rgb() => Planes::Gbr,
        _ => Planes::Yuv444,
    };
    planes.name(bit_depth)
}
