use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use framepick::{ErrorKind, Opener, Output, Source};

use crate::support::*;

#[test]
fn a_flag_cancels_an_iterator_which_then_ends() {
    let flag = Arc::new(AtomicBool::new(false));
    let video = open(&MP4).with_observer(flag.clone());
    let mut frames = video.iter([4, 5], &Output::default()).unwrap();
    assert_eq!(numbers(frames.next().unwrap()), [4]);
    flag.store(true, Relaxed);
    assert_eq!(kind(frames.next().unwrap()), ErrorKind::Cancelled);
    assert!(frames.next().is_none());
    let many = Opener::default().sample_many(["a", "b"], [0], Output::new());
    assert_eq!(
        Vec::from_iter(many.with_observer(flag).map(kind)),
        [ErrorKind::Cancelled]
    );
}

#[test]
fn an_iterator_ends_after_its_timeout() {
    let video = open(&MP4).with_timeout(Duration::from_millis(300));
    let mut frames = video.iter(.., &Output::new()).unwrap();
    while video.serial(.., &Output::new()).is_ok() {}
    assert_eq!(kind(frames.next().unwrap()), ErrorKind::Timeout);
    assert!(frames.next().is_none());
}

#[test]
fn a_timeout_belongs_to_its_handle() {
    let (video, output) = (open(&MP4), Output::default());
    let hurried = video.with_timeout(Duration::ZERO);
    assert_eq!(kind(hurried.frame(3, &output)), ErrorKind::Timeout);
    assert_eq!(numbers(video.frame(3, &output)), [3]);
}

#[test]
fn many_videos_answer_in_order_each_under_the_timeout() {
    let kinds = |timeout| {
        let sources = [MP4.clone(), b"junk".to_vec(), MKV.clone()].map(Source::bytes);
        let many = Opener::default().sample_many(sources, [7], Output::default());
        Vec::from_iter(
            many.with_timeout(timeout)
                .map(|one| Some(one.err()?.kind())),
        )
    };
    assert_eq!(kinds(Duration::MAX), [None, Some(ErrorKind::Format), None]);
    assert_eq!(kinds(Duration::ZERO), [Some(ErrorKind::Timeout); 3]);
}
