use std::fs;

use framepick::{Clips, ErrorKind, Opener, Output, Sample, parts_in, videos_in};

use crate::support::*;

#[test]
fn a_folder_gives_its_videos_in_natural_order() {
    let folder = tempfile::tempdir().unwrap();
    let videos = [
        "a.avi",
        "a2.mp4",
        "A03.MP4",
        "a10.mp4",
        "a10_1.mp4",
        "b1.ts",
    ];
    for name in videos.iter().chain(&["._a1.mp4", "a.csv", "a2.mp4.fpidx"]) {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let found = |pattern| videos_in(&folder.path().join(pattern));
    let paths = |names: &[&str]| Vec::from_iter(names.iter().map(|n| folder.path().join(n)));
    assert_eq!(found("").unwrap(), paths(&videos));
    assert_eq!(found("a?.*").unwrap(), paths(&["a2.mp4"]));
    assert_eq!(found("*.csv").unwrap(), paths(&["a.csv"]));
    assert_eq!(kind(found("c*")), ErrorKind::NotFound);
}

#[test]
fn files_read_as_one_video() {
    let folder = tempfile::tempdir().unwrap();
    for (name, frames) in [("1.mp4", 0..13), ("2.ts", 13..14), ("10.mp4", 14..50)] {
        encode(&folder.path().join(name), frames, "");
    }
    let video = Opener::default()
        .concat(parts_in(folder.path()).unwrap())
        .unwrap();
    let output = Output::default();
    assert_eq!((video.len(), video.locate(14).unwrap()), (50, (2, 0)));
    assert_eq!(video.timestamps(), open(&MP4).timestamps());
    assert_eq!(video.keyframes(), [0, 10, 13, 14, 24, 34, 44]);
    assert_eq!(numbers(video.read(Sample::count(3), &output)), [0, 24, 49]);
    assert_eq!(
        numbers(video.serial([20, 13, 2, 20], &output)),
        [20, 13, 2, 20]
    );
    assert_eq!(
        numbers(video.read(Clips::new(vec![12], 3), &output)),
        [12, 13, 14]
    );
    assert_eq!(numbers(video.frame(13, &output)), [13]);
    let each = video.iter(.., &output).unwrap();
    assert_eq!(
        Vec::from_iter(each.flat_map(numbers)),
        Vec::from_iter(0..50)
    );
    let plan = video.plan([12, 13, 20]).unwrap();
    assert_eq!((plan.wanted, plan.runs.len()), (vec![12, 13, 20], 3));
    let verification = video.verify().unwrap();
    assert_eq!((verification.frames, verification.mismatches), (50, vec![]));
    assert_eq!(kind(video.locate(50)), ErrorKind::OutOfRange);
}

#[test]
fn files_of_different_sizes_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["small.mp4", "large.mp4"].map(|name| folder.path().join(name));
    encode(&paths[0], 0..1, "");
    encode(&paths[1], 0..1, "-s 64x48");
    let message = Opener::default().concat(paths).unwrap_err().to_string();
    assert!(message.contains("small.mp4 is 32x16") && message.contains("large.mp4 is 64x48"));
}
