//! The picture parameter set (H.264, 7.3.2.2).

use crate::bits::{Bits, require};

#[derive(Clone)]
pub(super) struct Pps {
    pub sps_id: u32,
    pub has_bottom_count: bool,
    pub default_references: [u32; 2],
    pub weighted_p: bool,
    pub weighted_b: bool,
    pub has_redundancy: bool,
}

impl Pps {
    pub fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let bits = &mut Bits::escaped(payload);
        let (id, sps_id) = (bits.ue_up_to(255)?, bits.ue_up_to(31)?);
        bits.skip(1)?; // entropy_coding_mode_flag
        let has_bottom_count = bits.flag()?;
        require(bits.ue()? == 0)?; // FFmpeg does not decode slice groups.
        let default_references = [bits.ue_up_to(31)? + 1, bits.ue_up_to(31)? + 1];
        let (weighted_p, weighted_b) = (bits.flag()?, bits.read(2)? == 1);
        bits.skip_codes(3)?; // quantisers
        bits.skip(2)?; // deblocking, constrained intra prediction
        let has_redundancy = bits.flag()?;
        let pps = Self {
            sps_id,
            has_bottom_count,
            default_references,
            weighted_p,
            weighted_b,
            has_redundancy,
        };
        Some((id, pps))
    }
}
