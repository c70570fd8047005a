use std::fs::{self, File};
use std::io::Cursor;

use framepick::{
    ErrorKind, Index, IndexKind, IndexSource, Opener, Options, Output, Seek, Source, Video,
};

use crate::support::*;

#[test]
fn every_kind_of_source_gives_the_same_video() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &*MP4).unwrap();
    for source in [
        Source::path(file.path()),
        Source::locate(file.path().as_os_str()),
        Source::file(File::open(&file).unwrap()),
        Source::reader(Cursor::new(MP4.clone())),
        Source::stream(Cursor::new(MP4.clone())),
    ] {
        let video = Opener::default().open(source).unwrap();
        assert_eq!(video.metadata(), open(&MP4).metadata());
        assert_eq!(numbers(video.frame(49, &Output::default())), [49]);
    }
}

#[test]
fn a_video_describes_itself() {
    let video = open(&MP4);
    let facts = video.metadata();
    assert_eq!((facts.width, facts.height, facts.num_frames), (32, 16, 50));
    assert_eq!((facts.fps, facts.codec.as_str()), (30.0, "h264"));
    assert_eq!(video.keyframes(), [0, 10, 20, 30, 40]);
    assert_eq!(video.timestamps()[15], 0.5);
}

#[test]
fn a_saved_index_spares_the_work_and_fits_only_its_video() {
    let verified = open_with(&MKV, Options::new().seek(Seek::Verified)).unwrap();
    let index = Index::from_bytes(&verified.index().unwrap().to_bytes()).unwrap();
    assert_eq!((index.kind(), index.len()), (IndexKind::Decoded, 50));
    let with_index = |bytes: &[u8]| {
        let opener = Opener::new(Options::new().seek(Seek::Verified));
        opener.open_indexed(
            Source::bytes(bytes.to_vec()),
            IndexSource::Loaded(index.clone()),
        )
    };
    let again = with_index(&MKV).unwrap();
    assert_eq!(again.stats().pictures_decoded, 0);
    assert_eq!(kind(with_index(&MP4)), ErrorKind::StaleIndex);
}

#[test]
fn failures_have_a_kind_and_name_their_source() {
    assert_eq!(kind(Video::open("missing.mp4")), ErrorKind::NotFound);
    let error = open_with(b"not a video", Options::new()).unwrap_err();
    assert_eq!(
        (error.kind(), error.subject()),
        (ErrorKind::Format, Some("clip"))
    );
    let few = open_with(&MP4, at_most(49));
    assert_eq!(kind(few), ErrorKind::Limit);
    let idle = open_with(&MP4, Options::new().threads(0));
    assert_eq!(kind(idle), ErrorKind::InvalidArgument);
}
