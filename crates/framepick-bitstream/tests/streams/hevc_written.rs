//! HEVC headers that x265 never writes. The slices have no data, so nothing is decoded.

use framepick_bitstream::{Codec, Facts, Inspector, Keep, Pruner, Shows};

use crate::support::positions;
use crate::support::writer::Writer;

const TRAIL_N: u8 = 0;
const TRAIL_R: u8 = 1;
const IDR: u8 = 20;

fn inspector() -> Inspector {
    let vps = Writer::default().bits(16, 0x0c01).nal(&[32 << 1, 1]);
    let mut sps = Writer::default();
    sps.bits(8, 1)
        .bits(96, 0)
        .ue(0)
        .ue(1)
        .ue(64)
        .ue(64)
        .bits(1, 0)
        .ue(0)
        .ue(0);
    sps.ue(0).bits(1, 1).ue(4).ue(2).ue(0); // Four bits of order count, reorder depth 2.
    sps.ue(0).ue(1).ue(0).ue(1).ue(0).ue(0).bits(4, 0).ue(3);
    sps.ue(1).ue(0).ue(1).bits(1, 1); // Set 0 is {-2}.
    sps.bits(2, 0b10).ue(0).bits(2, 0b11); // Set 1 is set 0 moved by +1: {-1, +1}.
    sps.bits(2, 0b11).ue(1).bits(4, 0b1001); // Set 2 is set 1 moved by -2, less one: {-2, -3}.
    sps.bits(1, 1).ue(0).bits(3, 0); // Long-term references, spelled out in slices.
    let pps = Writer::default()
        .ue(0)
        .ue(0)
        .bits(5, 0b01000)
        .nal(&[34 << 1, 1]);
    Inspector::new(Codec::Hevc, &[vps, sps.nal(&[33 << 1, 1]), pps].concat())
}

fn idr(drops_waiting_frames: bool) -> Vec<u8> {
    let mut slice = Writer::default();
    slice
        .bits(2, 2 | u32::from(drops_waiting_frames))
        .ue(0)
        .ue(2)
        .bits(1, 1)
        .nal(&[IDR << 1, 1])
}

/// A slice header up to its reference picture set.
fn start(count: u32, is_output: bool) -> Writer {
    let mut slice = Writer::default();
    slice
        .bits(1, 1)
        .ue(0)
        .ue(1)
        .bits(1, is_output.into())
        .bits(4, count % 16);
    slice
}

fn with_set(kind: u8, count: u32, set: u32) -> Vec<u8> {
    start(count, true)
        .bits(1, 1)
        .bits(2, set)
        .ue(0)
        .nal(&[kind << 1, 1])
}

/// A picture whose only reference is a long-term one.
fn long_term(kind: u8, count: u32, target: u32, with_high_bits: bool) -> Vec<u8> {
    let mut slice = start(count, true);
    slice
        .bits(2, 0)
        .ue(0)
        .ue(0)
        .ue(1)
        .bits(4, target % 16)
        .bits(2, 2 | u32::from(with_high_bits));
    slice.ue(count / 16 - target / 16).nal(&[kind << 1, 1])
}

fn irregular(packets: &[Vec<u8>]) -> Vec<usize> {
    positions(&scan(packets), |facts| facts.irregular.is_some())
}

fn scan(packets: &[Vec<u8>]) -> Vec<Facts> {
    let mut inspector = inspector();
    packets
        .iter()
        .map(|packet| inspector.inspect(packet))
        .collect()
}

fn kept_for_last(packets: &[Vec<u8>]) -> Vec<usize> {
    let mut pruner = Pruner::new(inspector());
    packets
        .iter()
        .for_each(|packet| assert_eq!(pruner.push(packet).irregular, None));
    let wanted: Vec<bool> = (1..=packets.len())
        .map(|number| number == packets.len())
        .collect();
    positions(&pruner.finish(&wanted), |verdict| verdict.keep == Keep::All)
}

#[test]
fn predicted_sets_name_the_right_pictures() {
    let mut packets = vec![idr(false), with_set(TRAIL_R, 2, 0), with_set(TRAIL_N, 1, 1)];
    packets.push(with_set(TRAIL_R, 4, 0));
    assert_eq!(kept_for_last(&packets), [0, 1, 3]);
    packets[3] = with_set(TRAIL_R, 4, 2);
    assert_eq!(kept_for_last(&packets), [0, 1, 2, 3]);
    packets.remove(2);
    assert_eq!(irregular(&packets), [2]);
}

#[test]
fn long_term_references_and_the_anchors_of_the_count_are_kept() {
    for with_high_bits in [false, true] {
        let pictures = [
            (TRAIL_N, 3),
            (TRAIL_R, 6),
            (TRAIL_R, 12),
            (TRAIL_N, 15),
            (TRAIL_R, 18),
        ];
        let mut packets = vec![idr(false)];
        packets.extend(pictures.map(|(kind, count)| long_term(kind, count, 0, with_high_bits)));
        assert_eq!(kept_for_last(&packets), [0, 2, 3, 5]);
        assert!(scan(&packets).is_sorted_by_key(|facts| facts.order));
        packets.push(long_term(TRAIL_R, 19, 6, with_high_bits));
        assert_eq!(irregular(&packets), [6]);
    }
}

#[test]
fn frames_that_are_not_output_are_irregular() {
    let hidden = start(2, false).bits(3, 0b100).ue(0).nal(&[TRAIL_R << 1, 1]);
    assert_eq!(scan(&[idr(false), hidden.clone()])[1].shows, Shows::Nothing);
    assert_eq!(
        irregular(&[idr(false), hidden, idr(false), idr(true)]),
        [1, 3]
    );
}
