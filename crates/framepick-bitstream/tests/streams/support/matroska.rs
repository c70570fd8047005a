//! Just enough Matroska to hand FFmpeg a list of packets unchanged.

use super::Clip;

fn element(id: u32, body: &[u8]) -> Vec<u8> {
    let id = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id, &(body.len() as u64 | 1 << 56).to_be_bytes(), body].concat()
}

fn number(id: u32, value: u32) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

pub fn wrap(clip: &Clip, packets: &[Vec<u8>]) -> Vec<u8> {
    let codec = match clip.probe["codec_name"].as_str() {
        "h264" => "V_MPEG4/ISO/AVC".into(),
        "hevc" => "V_MPEGH/ISO/HEVC".into(),
        "mpeg1video" => "V_MPEG1".into(),
        "mpeg2video" => "V_MPEG2".into(),
        "mpeg4" => "V_MPEG4/ISO/ASP".into(),
        name => format!("V_{}", name.to_uppercase()),
    };
    let side = |id, key: &str| number(id, clip.probe[key].parse().unwrap());
    let track = [
        number(0xd7, 1),
        number(0x83, 1),
        element(0x86, codec.as_bytes()),
        element(0x63a2, &clip.extradata),
        element(0xe0, &[side(0xb0, "width"), side(0xba, "height")].concat()),
    ];
    let mut segment = element(0x1549_a966, &number(0x2a_d7b1, 1_000_000));
    segment.extend(element(0x1654_ae6b, &element(0xae, &track.concat())));
    for (time, packet) in (0..).step_by(40).zip(packets) {
        let flags = if time == 0 { 0x80 } else { 0 };
        let block = element(0xa3, &[&[0x81, 0, 0, flags], &packet[..]].concat());
        segment.extend(element(0x1f43_b675, &[number(0xe7, time), block].concat()));
    }
    [
        element(0x1a45_dfa3, &element(0x4282, b"matroska")),
        element(0x1853_8067, &segment),
    ]
    .concat()
}
