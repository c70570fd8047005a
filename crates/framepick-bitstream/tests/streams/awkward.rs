//! Streams that have been cut, joined or damaged.

use framepick_bitstream::{Entry, Keep, Pruner, Shows};

use crate::support::{Clip, MPEG2, MPEG4, SVT, X264, X265};

fn edited(clip: &Clip, edit: impl FnOnce(&mut Vec<Vec<u8>>)) -> Clip {
    let mut clip = clip.clone();
    edit(&mut clip.packets);
    clip
}

/// Where the first unit after a start code begins with a byte that passes `test`.
fn find_unit(packet: &[u8], test: impl Fn(u8) -> bool) -> usize {
    packet
        .windows(4)
        .position(|bytes| bytes[..3] == [0, 0, 1] && test(bytes[3]))
        .unwrap()
}

#[test]
fn damage_is_irregular_and_ends_all_pruning() {
    let vp9 = "-c:v libvpx-vp9 -deadline realtime";
    for args in [
        X264,
        X265,
        SVT,
        MPEG2,
        MPEG4,
        vp9,
        "-c:v libvpx",
        "-c:v ffv1",
        "-c:v mjpeg",
    ] {
        let whole = Clip::encode(10, args, "mkv");
        let blank = edited(&whole, |packets| packets[4].fill(0));
        assert_eq!(blank.irregular().first(), Some(&4), "{args}");
        let mut pruner = Pruner::new(blank.inspector());
        blank
            .packets
            .iter()
            .for_each(|packet| _ = pruner.push(packet));
        assert!(
            pruner
                .finish(&[])
                .iter()
                .all(|verdict| verdict.keep == Keep::All),
            "{args}"
        );

        let empty = edited(&whole, |packets| packets.insert(4, Vec::new()));
        assert_eq!(
            (empty.irregular(), empty.scan()[4].shows),
            (vec![], Shows::Nothing),
            "{args}"
        );
        if whole.entries() == [0] {
            let headless = edited(&whole, |packets| _ = packets.remove(0));
            assert_eq!(headless.irregular().first(), Some(&0), "{args}");
        }
        if whole.codec.traits().prunes {
            let doubled = edited(&whole, |packets| packets[3] = packets[3..5].concat());
            assert_eq!(doubled.irregular().first(), Some(&3), "{args}");
        }
        if [X264, X265, SVT].contains(&args) {
            let cut = edited(&whole, |packets| _ = packets[1].pop());
            assert_eq!(cut.irregular().first(), Some(&1), "{args}");
        }
        if [X264, X265].contains(&args) {
            let lost = edited(&whole, |packets| _ = packets.remove(1));
            assert_eq!(lost.irregular().first(), Some(&1), "{args}");
        }
    }
}

#[test]
fn a_missing_first_slice_is_irregular() {
    let h264 = Clip::encode(4, &format!("{X264} -bf 0 -slices 2"), "h264");
    let hevc = Clip::encode(
        4,
        &format!("{X265}:bframes=0:ctu=16:slices=2:pools=1"),
        "hevc",
    );
    for clip in [h264, hevc] {
        let packet = &clip.packets[2];
        let last = packet
            .windows(3)
            .rposition(|bytes| bytes == [0, 0, 1])
            .unwrap();
        assert_eq!(
            edited(&clip, |packets| _ = packets[2].drain(..last))
                .irregular()
                .first(),
            Some(&2)
        );
    }
}

#[test]
fn intra_refresh_has_no_later_entries() {
    let clip = Clip::encode(40, &format!("{X264} -bf 0 -intra-refresh 1"), "mp4");
    assert!(clip.keyframes[1..].contains(&true));
    assert_eq!((clip.entries(), clip.irregular()), (vec![0], vec![]));
}

/// Two encodings end to end, each with its headers only in its first packet.
fn joined(first: &str, second: &str, extension: &str, is_picture: fn(u8) -> bool) -> Clip {
    let [mut clip, second] = [first, second].map(|args| {
        edited(&Clip::encode(30, args, extension), |packets| {
            packets[1..]
                .iter_mut()
                .for_each(|packet| _ = packet.drain(..find_unit(packet, is_picture)));
        })
    });
    clip.packets.extend(second.packets);
    clip
}

#[test]
fn headers_that_change_in_band_reach_later_entries() {
    let hevc = format!("{X265}:keyint=16:open-gop=0");
    let matrix = format!("{MPEG2} -intra_matrix {}", ["8"; 64].join(","));
    let mpeg4 = format!("{MPEG4} -f m4v");
    let clips = [
        joined(X264, &format!("{X264} -coder cavlc"), "h264", |byte| {
            matches!(byte & 0x1f, 1 | 5)
        }),
        joined(&hevc, &format!("{hevc}:sao=1:signhide=1"), "hevc", |byte| {
            byte < 64
        }),
        joined(MPEG2, &matrix, "m2v", |byte| matches!(byte, 0 | 0xb8)),
        joined(&mpeg4, &format!("{mpeg4} -flags +qpel"), "m4v", |byte| {
            matches!(byte, 0xb3 | 0xb6)
        }),
    ];
    for clip in clips {
        let (facts, entry) = (clip.scan(), *clip.entries().last().unwrap());
        assert_eq!(clip.irregular(), []);
        assert!(facts[30].carries_config && facts[30].self_contained);
        assert!(entry > 30 && !facts[entry].carries_config && !facts[entry].self_contained);
        assert_ne!(clip.preamble(entry), clip.preamble(30));
        let last = *clip.display_order().last().unwrap();
        clip.assert_exact(&[clip.plan(entry, &[last]), clip.plan(30, &[31])]);

        let bare = clip.decode(&[&clip.packets, &clip.packets[entry..]]);
        assert_ne!(
            bare[0].last(),
            bare[1].last(),
            "{:?} needs its preamble",
            clip.codec
        );
    }
}

#[test]
fn an_av1_entry_gets_the_sequence_header_that_only_the_first_packet_has() {
    let whole = Clip::encode(40, &format!("{SVT} -preset 12"), "ivf");
    let (entry, header) = (whole.entries()[1], whole.preamble(1));
    let clip = edited(&whole, |packets| {
        _ = packets[entry].drain(2..2 + header.len())
    });
    assert!(!clip.scan()[entry].self_contained);
    for packet in [&clip.packets[entry], &whole.packets[entry]] {
        assert_eq!(clip.inspector().join(&header, packet), whole.packets[entry]);
    }
}

#[test]
fn the_preamble_holds_only_what_the_extradata_lacks() {
    let hevc = Clip::encode(20, &format!("{X265}:keyint=8:repeat-headers=1"), "ts");
    assert_eq!(hevc.preamble(20), []);
    let h264 = Clip::encode(20, X264, "ts");
    let preamble = h264.preamble(20);
    assert!(preamble.len() < 50 && preamble.windows(11).any(|text| text == b"x264 - core"));
    assert_eq!(preamble, h264.preamble(1));
    let (delimiter, rest) = h264.packets[16].split_at(6);
    assert_eq!(
        h264.inspector().join(&preamble, &h264.packets[16]),
        [delimiter, &preamble, rest].concat()
    );
}

#[test]
fn new_extradata_joins_the_preamble() {
    let first = Clip::encode(4, X264, "mp4");
    let second = Clip::encode(4, &format!("{X264} -coder cavlc"), "mp4");
    let mut inspector = first.inspector();
    inspector.reconfigure(&first.extradata);
    assert_eq!(inspector.preamble(), []);
    inspector.reconfigure(&second.extradata);
    let (preamble, mut packets) = (inspector.preamble(), second.packets.clone());
    packets[0] = inspector.join(&preamble, &packets[0]);
    assert_eq!(first.decode(&[&packets]), second.decode(&[&second.packets]));
    for mut fresh in [first.inspector(), second.inspector()] {
        fresh.prime(&preamble);
        assert_eq!(fresh.preamble(), preamble);
    }
}

#[test]
fn an_hevc_splice_is_no_entry() {
    let clip = Clip::encode(30, &format!("{X265}:keyint=10:bframes=3"), "hevc");
    let [_, second, third] = clip.entries()[..] else {
        panic!("three groups")
    };
    let ended = edited(&clip, |packets| {
        packets[second - 1].extend([0, 0, 1, 36 << 1, 1])
    });
    assert_eq!(ended.irregular()[..2], [second - 1, second]);
    assert_eq!(ended.entries(), [0, third]);
    let at = find_unit(&clip.packets[second], |byte| byte == 21 << 1) + 3;
    assert_eq!(
        edited(&clip, |packets| packets[second][at] = 16 << 1)
            .irregular()
            .first(),
        Some(&second)
    );
}

#[test]
fn packed_b_pictures_take_the_turns_of_their_placeholders() {
    let mut clip = Clip::encode(12, "-c:v libxvid -bf 2", "avi");
    clip.extradata.clear(); // ffprobe copies it from the first packet.
    assert_eq!(clip.irregular(), []);
    assert_eq!(clip.display_order()[..7], [0, 2, 3, 1, 5, 6, 4]);
    assert!(clip.preamble(1).windows(4).any(|text| text == b"XviD"));
}

#[test]
fn mpeg2_matrices_in_a_b_picture_are_kept_and_spoil_bare_entries() {
    let mut clip = Clip::encode(30, MPEG2, "m2v");
    let entries = clip.entries();
    let at = find_unit(&clip.packets[2], |byte| byte == 1);
    clip.packets[2].splice(at..at, [0, 0, 1, 0xb5, 0x30]);
    let kept = |packet: usize| clip.plan(0, &[4]).verdicts[packet].keep == Keep::All;
    assert_eq!([kept(2), kept(3)], [true, false]);
    let at = find_unit(&clip.packets[entries[1]], |byte| byte == 0xb8);
    clip.packets[entries[1]].drain(..at);
    assert_eq!(clip.entries(), [0, entries[2]]);
    clip.packets[entries[1]][7] |= 0x20; // broken_link
    assert_eq!(clip.irregular(), [entries[1]]);
}

#[test]
fn a_jpeg_that_inherits_tables_is_no_entry() {
    let mut clip = Clip::encode(3, "-c:v mjpeg", "avi");
    let packet = &mut clip.packets[1];
    let at = packet
        .windows(2)
        .position(|marker| marker == [0xff, 0xc4])
        .unwrap();
    packet[at + 1] = 0xfe; // The Huffman tables become a comment.
    assert_eq!((clip.entries(), clip.irregular()), (vec![0, 2], vec![]));
    clip.packets[2].splice(2..2, *b"\xff\xe0\0\x07AVI1\x01");
    assert_eq!(clip.irregular(), [2]);
    clip.packets[2].extend_from_within(..);
    assert_eq!(clip.irregular(), []);
}

#[test]
fn a_vp8_key_frame_that_keeps_the_segment_map_is_no_entry() {
    let mut clip = Clip::encode(1, "-c:v libvpx", "ivf");
    for (first_decisions, entry) in [
        (0x08, Entry::Closed),
        (0x28, Entry::No),
        (0x38, Entry::Closed),
    ] {
        clip.packets[0][10] = first_decisions;
        assert_eq!(clip.scan()[0].entry, entry);
    }
}

#[test]
fn a_vp9_superframe_that_shows_two_frames_is_irregular() {
    let mut clip = Clip::encode(1, "-c:v libvpx-vp9", "ivf");
    clip.packets
        .extend([vec![0x88], vec![0x88, 0x89, 0xc1, 1, 1, 0xc1]]);
    assert_eq!(
        (clip.scan()[1].shows, clip.scan()[1].pictures),
        (Shows::Frame, 0)
    );
    assert_eq!(clip.irregular(), [2]);
}

#[test]
fn new_sequence_parameters_at_an_open_keyframe_make_it_no_entry() {
    let h264 = format!("{X264} -bf 3 -g 10 -x264-params open-gop=1");
    let hevc = format!("{X265}:keyint=10:bframes=3");
    for (args, extension) in [(h264, "h264"), (hevc, "hevc")] {
        let mut clip = Clip::encode(30, &args, extension);
        let wide = Clip::encode(30, &format!("{args} -vf setsar=2"), extension);
        let [_, second, third] = clip.entries()[..] else {
            panic!("three groups")
        };
        clip.packets[second..].clone_from_slice(&wide.packets[second..]);
        assert_eq!(
            (clip.irregular(), clip.entries()),
            (vec![second], vec![0, third])
        );
    }
}

#[test]
fn an_mpeg2_keyframe_that_changes_the_size_is_no_entry() {
    let mut clip = Clip::encode(6, MPEG2, "m2v");
    clip.packets
        .extend(Clip::encode(6, &format!("{MPEG2} -s 64x64"), "m2v").packets);
    assert_eq!((clip.irregular(), clip.entries()), (vec![6], vec![0]));
}

#[test]
fn state_that_no_preamble_holds_ends_all_entries() {
    let mut mpeg2 = Clip::encode(30, MPEG2, "m2v");
    let second = mpeg2.entries()[1];
    mpeg2.packets[second].extend(b"\0\0\x01\xb2\0TMPGEXS\0");
    assert_eq!(mpeg2.entries(), [0, second]);

    let mut h264 = Clip::encode(40, X264, "h264");
    h264.packets[20].splice(..0, [0, 0, 1, 6, 19, 2, 0x40, 0x40, 0x80]); // Film grain.
    assert_eq!((h264.entries(), h264.irregular()[0]), (vec![0, 16], 20));

    let mpeg4 = Clip::encode(30, &format!("{MPEG4} -flags +ildct+ilme"), "mp4");
    assert_eq!((mpeg4.entries(), mpeg4.irregular()[0]), (vec![], 2));
}

#[test]
fn mpeg2_fields_pair_up_within_and_across_packets() {
    let clip = Clip::encode(4, MPEG2, "m2v");
    let field = |structure: u8| {
        let mut packet = clip.packets[1].clone();
        let at = find_unit(&packet, |byte| byte == 0xb5) + 6;
        packet[at] = packet[at] & !3 | structure;
        packet
    };
    let with = |fields: Vec<Vec<u8>>| edited(&clip, |packets| _ = packets.splice(1..2, fields));
    let together = with(vec![[field(1), field(2)].concat()]);
    assert_eq!(together.scan(), clip.scan());
    let apart = with(vec![field(2), field(1)]);
    assert_eq!(
        (apart.irregular(), apart.scan()[2].shows),
        (vec![], Shows::SecondField)
    );
    assert_eq!(with(vec![field(1)]).irregular(), [2]);
}
