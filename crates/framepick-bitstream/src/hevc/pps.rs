//! The picture parameter set (H.265, 7.3.2.3).

use crate::bits::Bits;

#[derive(Clone)]
pub(super) struct Pps {
    pub sps_id: u32,
    pub has_output_flag: bool,
    pub extra_header_bits: u32,
}

impl Pps {
    pub fn parse(payload: &[u8]) -> Option<(u32, Self)> {
        let bits = &mut Bits::escaped(payload);
        let (id, sps_id) = (bits.ue_up_to(63)?, bits.ue_up_to(15)?);
        bits.skip(1)?; // dependent_slice_segments_enabled_flag
        Some((
            id,
            Self {
                sps_id,
                has_output_flag: bits.flag()?,
                extra_header_bits: bits.read(3)?,
            },
        ))
    }
}
