use framepick::{Clips, ErrorKind, Rule, Sample, Selection, Short, Slice, Spelled, Times};

use crate::support::*;

#[test]
fn slices_are_spelled_as_in_python() {
    let video = open(&MP4);
    let select = |text: &str| video.select(text.parse::<Slice>()?);
    assert_eq!(select("47:").unwrap(), [47, 48, 49]);
    assert_eq!(select(" -1 : 5 : -20").unwrap(), [49, 29, 9]);
    assert_eq!(select("::-9223372036854775808").unwrap(), [49]);
    for text in ["7", "1:2:0", "1:2:3:4", "a:"] {
        assert_eq!(kind(select(text)), ErrorKind::InvalidArgument);
    }
}

#[test]
fn rounded_times_find_their_frames_under_every_rule() {
    let video = open(&MKV);
    for &(name, rule) in Rule::SPELLINGS {
        assert_eq!(name.parse::<Rule>().unwrap(), rule);
        let seconds = (0..50).map(|frame| f64::from(frame) / 30.0);
        let selection = Selection::from(Times::new(seconds).rule(rule).tolerance(0.0));
        assert_eq!(video.select(&selection).unwrap(), Vec::from_iter(0..50));
    }
}

#[test]
fn a_time_held_as_f32_finds_its_frame() {
    let video = open(&encoded(
        "a.mp4",
        0..50,
        "-vf setpts=N*30001 -fps_mode passthrough",
    ));
    let narrowed = video.timestamps().into_iter().map(|time| time as f32);
    let times = Times::new(narrowed.map(f64::from));
    let all = Vec::from_iter(0..50);
    assert_ne!(video.select(times.clone()).unwrap(), all);
    let times = times.epsilon(f32::EPSILON.into());
    assert_eq!(video.select(times).unwrap(), all);
}

#[test]
fn clips_move_and_wrap_only_when_allowed() {
    let (video, clips) = (open(&MP4), Clips::new([23, 47], 2).stride(4));
    assert_eq!(kind(video.select(clips.clone())), ErrorKind::OutOfRange);
    let clips = clips.short(Short::Wrap);
    assert_eq!(video.select(clips.clone()).unwrap(), [23, 27, 47, 1]);
    let clips = Clips::new([23], 2).stride(4).slack(0.2);
    assert_eq!(video.select(clips).unwrap(), [20, 24]);
}

#[test]
fn a_request_obeys_the_limits() {
    let video = open_with(&MP4, at_most(60)).unwrap();
    assert_eq!(kind(video.select([0; 61])), ErrorKind::Limit);
    let sample = Sample::count(1).min_frames(Selection::LONGEST + 1);
    assert_eq!(kind(open(&MP4).select(sample)), ErrorKind::Limit);
}
