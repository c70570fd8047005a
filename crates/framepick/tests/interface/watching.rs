use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use framepick::{ErrorKind, Options, Output, Source, sample_many};

use crate::support::*;

#[test]
fn a_flag_cancels_an_iterator_which_then_goes_on() {
    let flag = Arc::new(AtomicBool::new(false));
    let video = open(&MP4).with_observer(flag.clone());
    let mut frames = video.iter(&listed(&[4, 5]), &Output::default()).unwrap();
    assert_eq!(numbers(frames.next().unwrap()), [4]);
    flag.store(true, Relaxed);
    assert_eq!(kind(frames.next().unwrap()), ErrorKind::Cancelled);
    flag.store(false, Relaxed);
    assert_eq!(numbers(frames.next().unwrap()), [5]);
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
        let many = sample_many(sources, listed(&[7]), Output::default(), Options::default());
        Vec::from_iter(
            many.with_timeout(timeout)
                .map(|one| Some(one.err()?.kind())),
        )
    };
    assert_eq!(kinds(Duration::MAX), [None, Some(ErrorKind::Format), None]);
    assert_eq!(kinds(Duration::ZERO), [Some(ErrorKind::Timeout); 3]);
}
