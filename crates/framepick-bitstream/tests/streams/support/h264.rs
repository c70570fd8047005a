//! Writes the H.264 streams that x264 cannot: field pictures and every way of counting.

use std::collections::BTreeMap;

use framepick_bitstream::Codec;

use super::Clip;
use super::writer::Writer;

/// One frame or field of 32x32 flat samples, in a single slice.
#[derive(Clone, Copy, Default)]
pub struct Picture {
    pub idr: bool,
    pub disposable: bool,
    pub frame_num: u32,
    /// `Some(true)` for a bottom field.
    pub field: Option<bool>,
    /// `pic_order_cnt_lsb` for counting type 0.
    pub count: u32,
    /// It has memory management operation 5.
    pub resets: bool,
    pub luma: u32,
}

/// A stream with this `pic_order_cnt_type` and these pictures in each packet. Type 1 shows a
/// disposable frame before the reference frame that precedes it.
pub fn clip(counting: u32, packets: &[Vec<Picture>]) -> Clip {
    let mut sps = Writer::default();
    sps.bits(24, 77 << 16 | 30).ue(0).ue(0).ue(counting);
    match counting {
        0 => sps.ue(0),
        1 => sps.bits(1, 1).se(-2).se(1).ue(2).se(4).se(6),
        _ => &mut sps,
    };
    sps.ue(2).bits(1, 0).ue(1).ue(0).bits(5, 0b00100);
    let mut pps = Writer::default();
    pps.ue(0)
        .ue(0)
        .bits(2, 0)
        .ue(0)
        .ue(0)
        .ue(0)
        .bits(3, 0)
        .se(0)
        .se(0)
        .se(0)
        .bits(3, 0b100);
    let slices =
        |pictures: &Vec<Picture>| pictures.iter().flat_map(|p| slice(counting, p)).collect();
    let probe = [("codec_name", "h264"), ("width", "32"), ("height", "32")];
    Clip {
        codec: Codec::H264,
        extradata: [sps.nal(&[0x67]), pps.nal(&[0x68])].concat(),
        packets: packets.iter().map(slices).collect(),
        times: Vec::new(),
        keyframes: Vec::new(),
        probe: BTreeMap::from(probe.map(|(key, value)| (key.into(), value.into()))),
    }
}

fn slice(counting: u32, picture: &Picture) -> Vec<u8> {
    let mut slice = Writer::default();
    slice.ue(0).ue(2).ue(0).bits(4, picture.frame_num % 16);
    match picture.field {
        Some(bottom) => slice.bits(2, 2 | u32::from(bottom)),
        None => slice.bits(1, 0),
    };
    if picture.idr {
        slice.ue(picture.luma);
    }
    if counting == 0 {
        slice.bits(4, picture.count % 16);
    }
    match picture {
        Picture {
            disposable: true, ..
        } => &mut slice,
        Picture { idr: true, .. } => slice.bits(2, 0),
        Picture { resets: true, .. } => slice.bits(1, 1).ue(5).ue(0),
        _ => slice.bits(1, 0),
    };
    slice.se(0).ue(1);
    for _ in 0..if picture.field.is_some() { 2 } else { 4 } {
        slice.ue(25).align(); // An uncompressed macroblock.
        for sample in 0..384 {
            slice.bits(8, if sample < 256 { 16 + picture.luma } else { 128 });
        }
    }
    slice.nal(&[if picture.disposable { 0 } else { 0x60 } | if picture.idr { 5 } else { 1 }])
}
