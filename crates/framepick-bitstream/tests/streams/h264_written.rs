//! H.264 syntax that x264 never writes.

use framepick_bitstream::{Keep, Shows};

use crate::support::h264::{Picture, clip};
use crate::support::{Clip, positions};

/// An IDR frame, then pairs of a reference frame and a disposable one counted just before it.
fn frames() -> Vec<Picture> {
    let frame = |n: u32| Picture {
        idr: n == 0,
        disposable: n > 0 && n.is_multiple_of(2),
        frame_num: if n == 0 { 0 } else { n / 2 + 1 },
        count: if n % 2 == 1 {
            2 * n + 2
        } else {
            (2 * n).saturating_sub(2)
        },
        luma: 4 * n,
        ..Picture::default()
    };
    (0..41).map(frame).collect()
}

fn fields(frame: Picture) -> Vec<Picture> {
    let bottom = Picture {
        idr: false,
        field: Some(true),
        count: frame.count + 1,
        ..frame
    };
    vec![
        Picture {
            field: Some(false),
            ..frame
        },
        bottom,
    ]
}

fn one_each(pictures: impl IntoIterator<Item = Picture>) -> Vec<Vec<Picture>> {
    pictures.into_iter().map(|picture| vec![picture]).collect()
}

/// Asserts that FFmpeg shows the frames in the order that the headers give.
fn assert_ordered(clip: &Clip, packets: &[Vec<Picture>]) {
    assert_eq!(clip.irregular(), []);
    let alone = |&packet: &usize| Picture {
        idr: true,
        luma: packets[packet][0].luma,
        ..Picture::default()
    };
    let expected = self::clip(2, &one_each(clip.display_order().iter().map(alone)));
    assert_eq!(
        clip.decode(&[&clip.packets]),
        expected.decode(&[&expected.packets])
    );
}

#[test]
fn every_way_of_counting_gives_ffmpegs_order() {
    for counting in 0..3 {
        let packets = one_each(frames());
        let clip = clip(counting, &packets);
        assert_ordered(&clip, &packets);
        assert_eq!(clip.display_order().is_sorted(), counting == 2);
        assert_eq!(clip.inspector().may_reorder(), counting != 2);
        let run = clip.plan(0, &[38]);
        assert_eq!(run.packets.len(), 21);
        clip.assert_exact(&[run]);
    }
}

#[test]
fn a_pair_of_fields_is_one_frame_and_is_never_pruned() {
    let together: Vec<_> = frames().into_iter().map(fields).collect();
    let apart = one_each(together.concat());
    for (counting, packets, step) in [(0, &together, 1), (0, &apart, 2), (1, &apart, 2)] {
        let clip = clip(counting, packets);
        assert_ordered(&clip, packets);
        let facts = clip.scan();
        assert_eq!(facts.iter().map(|facts| facts.pictures).sum::<u8>(), 41);
        let seconds = positions(&facts, |facts| facts.shows == Shows::SecondField);
        assert_eq!(seconds.len(), 41 * (step - 1));
        let run = clip.plan(0, &[9 * step]);
        assert!(run.verdicts.iter().all(|verdict| verdict.keep == Keep::All));
        clip.assert_exact(&[run]);
    }
}

#[test]
fn a_lone_field_is_irregular_in_its_own_group() {
    let group = || frames().into_iter().take(2).flat_map(fields);
    let clip = clip(0, &one_each(group().take(3).chain(group()).chain(group())));
    assert_eq!(clip.irregular(), [3]);
    assert_eq!(clip.entries(), [0, 7]);
}

#[test]
fn a_reset_of_the_count_is_irregular_and_orders_later_frames_last() {
    let frame = |frame_num, count| Picture {
        frame_num,
        count,
        ..Picture::default()
    };
    let idr = Picture {
        idr: true,
        ..frame(0, 0)
    };
    let clip = clip(
        0,
        &one_each([
            idr,
            frame(1, 6),
            Picture {
                resets: true,
                ..frame(2, 8)
            },
            frame(1, 2),
        ]),
    );
    assert_eq!(clip.irregular(), [2]);
    assert_eq!(clip.display_order(), [0, 1, 2, 3]);
}
