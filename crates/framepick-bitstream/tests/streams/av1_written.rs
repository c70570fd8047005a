//! AV1 headers that the encoders at hand never write. The frames have no data, so nothing is decoded.

use framepick_bitstream::{Codec, Entry, Facts, Inspector, Keep, Pruner};

use crate::support::positions;
use crate::support::writer::Writer;

fn obu(kind: u8, fields: &mut Writer) -> Vec<u8> {
    let payload = fields.finish();
    [&[kind << 3 | 2, payload.len() as u8], &payload[..]].concat()
}

/// A sequence header for this operating point, and a shown key frame.
fn keyframe(layers: u32) -> Vec<u8> {
    let mut sequence = Writer::default();
    sequence
        .bits(12, 0)
        .bits(12, layers)
        .bits(5, 0)
        .bits(8, 0x77)
        .bits(16, 0x3f3f)
        .bits(8, 0);
    sequence.bits(5, 0b10000).bits(3, 7).bits(16, 0); // Eight bits of order hint.
    [
        obu(1, &mut sequence),
        obu(6, Writer::default().bits(4, 1).bits(10, 0)),
    ]
    .concat()
}

fn hidden_keyframe(writes: u32) -> Vec<u8> {
    obu(6, Writer::default().bits(5, 1).bits(11, 0).bits(8, writes))
}

fn start(shown: bool, writes: u32) -> Writer {
    let mut frame = Writer::default();
    frame
        .bits(3, 1)
        .bits(if shown { 1 } else { 2 }, 1)
        .bits(14, 0)
        .bits(8, writes);
    frame
}

/// A frame all of whose references are `slot`.
fn inter(shown: bool, slot: u32, writes: u32) -> Vec<u8> {
    obu(
        6,
        start(shown, writes).bits(1, 0).bits(21, slot * 0o1111111),
    )
}

fn show(slot: u32) -> Vec<u8> {
    obu(3, Writer::default().bits(4, 8 | slot))
}

fn scan(packets: &[Vec<u8>]) -> Vec<Facts> {
    let mut inspector = Inspector::new(Codec::Av1, &[]);
    packets
        .iter()
        .map(|packet| inspector.inspect(packet))
        .collect()
}

fn keep_for_last(packets: &[Vec<u8>]) -> Vec<Keep> {
    let mut pruner = Pruner::new(Inspector::new(Codec::Av1, &[]));
    packets
        .iter()
        .for_each(|packet| assert_eq!(pruner.push(packet).irregular, None));
    let wanted: Vec<bool> = (1..=packets.len())
        .map(|number| number == packets.len())
        .collect();
    pruner
        .finish(&wanted)
        .into_iter()
        .map(|verdict| verdict.keep)
        .collect()
}

#[test]
fn a_hidden_frame_is_kept_without_the_shown_frame_of_its_unit() {
    let hidden = inter(false, 0, 1 << 1);
    let unit = [
        &[0x12, 0],
        &inter(false, 0, 1 << 2)[..],
        &hidden,
        &inter(true, 2, 0),
    ]
    .concat();
    let parts = vec![0..2, 2 + hidden.len()..2 + 2 * hidden.len()];
    let kept = keep_for_last(&[keyframe(0), unit, show(2), show(1)]);
    assert_eq!(
        kept,
        [Keep::All, Keep::Parts(parts), Keep::Nothing, Keep::All]
    );
}

#[test]
fn short_signalling_needs_every_slot() {
    let mut packets = vec![keyframe(0), inter(true, 0, 1 << 5), inter(true, 0, 0)];
    assert_eq!(keep_for_last(&packets)[1], Keep::Nothing);
    packets[2] = obu(6, start(true, 0).bits(1, 1).bits(6, 0));
    assert_eq!(keep_for_last(&packets)[1], Keep::All);
}

#[test]
fn showing_a_hidden_key_frame_fills_every_slot_but_is_no_entry() {
    let unit = [hidden_keyframe(1 << 3), inter(true, 0, 0)].concat();
    let packets = [
        keyframe(0),
        inter(true, 0, 1 << 6),
        unit,
        show(3),
        inter(true, 6, 0),
    ];
    let kept = keep_for_last(&packets);
    assert_eq!(
        positions(&kept, |keep| *keep != Keep::Nothing),
        [0, 2, 3, 4]
    );
    assert_eq!(
        positions(&scan(&packets), |facts| facts.entry != Entry::No),
        [0]
    );
}

#[test]
fn spatial_layers_and_units_without_a_shown_frame_are_irregular() {
    let irregular =
        |packets: &[Vec<u8>]| positions(&scan(packets), |facts| facts.irregular.is_some());
    assert_eq!(irregular(&[keyframe(0x103)]), []);
    assert_eq!(irregular(&[keyframe(0x301)]), [0]);
    assert_eq!(irregular(&[keyframe(0), inter(false, 0, 1), show(0)]), [1]);
}
