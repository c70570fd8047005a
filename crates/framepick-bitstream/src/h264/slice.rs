//! The slice header (H.264, 7.3.3).

use super::config::Config;
use super::kinds::IDR_SLICE;
use super::pps::Pps;
use super::sps::{Counting, Sps};
use crate::bits::{Bits, require};
use crate::reader::{NO_CONFIG, Reason, UNREADABLE};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Structure {
    Frame,
    TopField,
    BottomField,
}

/// What all slices of one frame or field agree on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Picture {
    pub sps_id: u32,
    pub is_idr: bool,
    pub is_reference: bool,
    pub frame_num: u32,
    pub structure: Structure,
    pub count_low_bits: u32,
    pub count_deltas: [i32; 2],
}

pub(super) struct Slice {
    pub picture: Picture,
    pub pps_id: u32,
    /// It starts at the first macroblock.
    pub is_first: bool,
    pub is_intra: bool,
    /// It has memory management operation 5. Read from first slices only.
    pub resets: bool,
}

impl Slice {
    pub fn parse(header: u8, payload: &[u8], config: &Config) -> Result<Self, Reason> {
        let bits = &mut Bits::escaped(payload);
        let mut start = || Some((bits.ue()?, bits.ue_up_to(9)?, bits.ue_up_to(255)?));
        let (first_macroblock, kind, pps_id) = start().ok_or(UNREADABLE)?;
        let pps = config.pps.get(pps_id).ok_or(NO_CONFIG)?;
        let sps = config.sps.get(pps.sps_id).ok_or(NO_CONFIG)?;
        let lists = [1, 2, 0, 1, 0][kind as usize % 5]; // P, B, I, SP, SI
        let picture = Picture::parse(header, bits, sps, pps).ok_or(UNREADABLE)?;
        if picture.is_idr && (lists > 0 || !picture.is_reference) {
            return Err(UNREADABLE);
        }
        let is_first = first_macroblock == 0;
        let resets = is_first
            && picture.is_reference
            && !picture.is_idr
            && skip_prediction(bits, lists, sps, pps)
                .and_then(|()| resets(bits))
                .ok_or(UNREADABLE)?;
        Ok(Self {
            picture,
            pps_id,
            is_first,
            is_intra: lists == 0,
            resets,
        })
    }
}

impl Picture {
    fn parse(header: u8, bits: &mut Bits, sps: &Sps, pps: &Pps) -> Option<Self> {
        let is_idr = header & 0x1f == IDR_SLICE;
        let frame_num = bits.read(sps.frame_num_bits)?;
        let structure = if sps.frames_only || !bits.flag()? {
            Structure::Frame
        } else if bits.flag()? {
            Structure::BottomField
        } else {
            Structure::TopField
        };
        bits.skip_codes(is_idr.into())?; // idr_pic_id
        let has_bottom_count = pps.has_bottom_count && structure == Structure::Frame;
        let bottom = |bits: &mut Bits| if has_bottom_count { bits.se() } else { Some(0) };
        let (count_low_bits, count_deltas) = match &sps.counting {
            Counting::Explicit { bits: width } => (bits.read(*width)?, [0, bottom(bits)?]),
            Counting::Cyclic(cycle) if cycle.has_deltas => (0, [bits.se()?, bottom(bits)?]),
            _ => (0, [0, 0]),
        };
        require(!pps.has_redundancy || bits.ue()? == 0)?;
        let (sps_id, is_reference) = (pps.sps_id, header & 0x60 != 0);
        Some(Self {
            sps_id,
            is_idr,
            is_reference,
            frame_num,
            structure,
            count_low_bits,
            count_deltas,
        })
    }

    /// Whether this is the other field of the frame that `first` began.
    pub fn completes(&self, first: &Self) -> bool {
        self.structure != Structure::Frame
            && self.structure != first.structure
            && !self.is_idr
            && (self.sps_id, self.frame_num, self.is_reference)
                == (first.sps_id, first.frame_num, first.is_reference)
    }
}

/// Skips the reference lists and their weights.
fn skip_prediction(bits: &mut Bits, lists: usize, sps: &Sps, pps: &Pps) -> Option<()> {
    bits.skip((lists == 2).into())?; // direct_spatial_mv_pred_flag
    let mut references = pps.default_references;
    if lists > 0 && bits.flag()? {
        for count in &mut references[..lists] {
            *count = bits.ue_up_to(31)? + 1;
        }
    }
    for _ in 0..lists {
        if bits.flag()? {
            while bits.ue_up_to(3)? != 3 {
                bits.ue()?;
            }
        }
    }
    if (lists == 1 && pps.weighted_p) || (lists == 2 && pps.weighted_b) {
        bits.skip_codes(1 + u32::from(sps.has_chroma))?;
        for _ in 0..references[..lists].iter().sum() {
            if bits.flag()? {
                bits.skip_codes(2)?;
            }
            if sps.has_chroma && bits.flag()? {
                bits.skip_codes(4)?;
            }
        }
    }
    Some(())
}

/// Reads the reference marking of a picture that is not IDR.
fn resets(bits: &mut Bits) -> Option<bool> {
    if !bits.flag()? {
        return Some(false);
    }
    loop {
        match bits.ue_up_to(6)? {
            0 => return Some(false),
            5 => return Some(true),
            3 => bits.skip_codes(2)?,
            _ => bits.skip_codes(1)?,
        }
    }
}
