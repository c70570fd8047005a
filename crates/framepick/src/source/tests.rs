//! The local sources. Remote ones are tested against real servers, from Python.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use super::bytes::Bytes;
use super::origin::Source;
use crate::control::{Control, Observer, Stage};
use crate::error::{Error, ErrorKind, Result};

fn content() -> Vec<u8> {
    (0..600_000_u32).map(|i| (i % 251) as u8).collect()
}

fn patient() -> Control {
    Control::new(None, None)
}

fn hurried() -> Control {
    Control::new(None, Some(Duration::from_millis(60)))
}

fn open(source: Source) -> Arc<dyn Bytes> {
    source.open(u64::MAX, &patient()).unwrap()
}

fn failure(outcome: Result<Arc<dyn Bytes>>) -> Error {
    outcome.err().expect("opening should fail")
}

/// Runs `before_read` on itself before each read, and reads at most 1000 bytes at a time.
struct Meddled<F>(Cursor<Vec<u8>>, F);

fn meddled<F>(before_read: F) -> Meddled<F>
where
    F: FnMut(&mut Cursor<Vec<u8>>) -> io::Result<()>,
{
    Meddled(Cursor::new(content()), before_read)
}

impl<F: FnMut(&mut Cursor<Vec<u8>>) -> io::Result<()>> Read for Meddled<F> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        (self.1)(&mut self.0)?;
        (&mut self.0).take(1000).read(into)
    }
}

impl<F> Seek for Meddled<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn every_kind_gives_the_same_bytes_to_many_threads() {
    let content = content();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&content).unwrap();
    let mut interrupt = false;
    let halting = meddled(move |_| {
        interrupt = !interrupt;
        if interrupt {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(())
    });
    let (pipe, mut writer) = io::pipe().unwrap();
    thread::spawn(move || writer.write_all(&self::content()));
    for source in [
        Source::locate(file.path().as_os_str()),
        Source::file(file.as_file().try_clone().unwrap()),
        Source::bytes(content.clone()),
        Source::reader(halting),
        Source::reader(File::from(std::os::fd::OwnedFd::from(pipe))),
        Source::stream(meddled(|_| Ok(()))),
    ] {
        let bytes = open(source);
        assert_eq!(bytes.len(), content.len() as u64);
        let control = patient();
        thread::scope(|scope| {
            for start in [0, 1, 299_999, 590_000] {
                let (bytes, control, content) = (&bytes, &control, &content);
                scope.spawn(move || {
                    let mut read = vec![0; 10_000];
                    bytes.read_at(start as u64, &mut read, control).unwrap();
                    assert_eq!(read, content[start..][..10_000]);
                });
            }
        });
        assert_eq!(control.take_stats().bytes_read, 40_000);
    }
}

#[test]
fn a_missing_file_and_a_folder_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = failure(Source::path(folder.path().join("no.mp4")).open(0, &patient()));
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("no.mp4"));
    let error = failure(Source::path(folder.path()).open(0, &patient()));
    let cause = error.io_error().map(io::Error::kind);
    assert_eq!(cause, Some(io::ErrorKind::IsADirectory));
}

#[test]
fn a_source_that_shrank_is_an_error() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&content()).unwrap();
    let sources = [
        Source::path(file.path()),
        Source::reader(file.reopen().unwrap()),
    ];
    let opened = sources.map(open);
    file.as_file().set_len(100).unwrap();
    for bytes in opened {
        let error = bytes.read_at(50, &mut [0; 100], &patient()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().contains("shorter"));
    }
}

#[test]
fn a_readers_own_error_comes_back() {
    let failing = || meddled(|_| Err(io::Error::other(std::fmt::Error)));
    let from_reader = open(Source::reader(failing())).read_at(0, &mut [0], &patient());
    let from_stream = Source::stream(failing()).open(u64::MAX, &patient());
    for error in [from_reader.unwrap_err(), failure(from_stream)] {
        let cause = error.io_error().and_then(io::Error::get_ref).unwrap();
        assert!(cause.is::<std::fmt::Error>());
    }
}

#[test]
fn a_reader_moved_by_someone_else_is_an_error() {
    let bytes = open(Source::reader(meddled(|cursor| cursor.seek_relative(7))));
    let error = bytes.read_at(0, &mut [0; 100], &patient()).unwrap_err();
    assert!(error.to_string().contains("moved its position"));
}

#[test]
fn waiting_for_a_busy_reader_times_out() {
    let (entered, has_entered) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let bytes = open(Source::reader(meddled(move |_| {
        entered.send(()).unwrap();
        released.recv().map_err(io::Error::other)
    })));
    thread::scope(|scope| {
        scope.spawn(|| bytes.read_at(0, &mut [0], &patient()).unwrap());
        has_entered.recv().unwrap();
        let outcome = bytes.read_at(0, &mut [0], &hurried());
        release.send(()).unwrap();
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
    });
}

#[test]
fn spooling_stops_at_its_limit() {
    let stream = || Source::stream(Cursor::new(content()));
    assert!(stream().open(600_000, &patient()).is_ok());
    for source in [stream(), Source::path("/dev/zero")] {
        let error = failure(source.open(599_999, &patient()));
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}

#[test]
fn spooling_reports_its_end() {
    struct Last(Mutex<Option<(Stage, u64, u64)>>);
    impl Observer for Last {
        fn progress(&self, stage: Stage, done: u64, total: u64) {
            *self.0.lock().unwrap() = Some((stage, done, total));
        }
    }
    let last = Arc::new(Last(Mutex::default()));
    let control = Control::new(Some(last.clone()), None);
    let source = Source::stream(Cursor::new(content()));
    source.open(u64::MAX, &control).unwrap();
    let report = *last.0.lock().unwrap();
    assert_eq!(report, Some((Stage::Spooling, 600_000, 600_000)));
    assert_eq!(control.take_stats().bytes_read, 600_000);
}

#[test]
fn a_pipe_is_read_by_path_and_a_silent_one_times_out() {
    let (pipe, mut writer) = io::pipe().unwrap();
    let source = || Source::path(format!("/dev/fd/{}", pipe.as_raw_fd()));
    let error = failure(source().open(u64::MAX, &hurried()));
    assert_eq!(error.kind(), ErrorKind::Timeout);
    writer.write_all(b"video").unwrap();
    drop(writer);
    assert_eq!(open(source()).len(), 5);
}

#[test]
fn a_part_gives_its_own_bytes_and_no_others() {
    let whole = || Source::bytes(content());
    let (bytes, mut read) = (open(whole().part(1000, 500).part(7, 20)), [0; 20]);
    bytes.read_at(0, &mut read, &patient()).unwrap();
    assert_eq!(read, content()[1007..1027]);
    assert!(bytes.read_at(1, &mut read, &patient()).is_err());
    for (offset, size) in [(599_999, 2), (u64::MAX, u64::MAX)] {
        assert!(whole().part(offset, size).open(0, &patient()).is_err());
    }
}

#[test]
fn an_identity_names_one_version_of_one_range() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_owned();
    // Until the file system's clock has moved on, there is none.
    let settled = || loop {
        let bytes = open(Source::path(&path));
        match bytes.identity() {
            Some(identity) => break (bytes, identity),
            None => thread::sleep(Duration::from_millis(20)),
        }
    };
    file.write_all(&content()).unwrap();
    let (first, identity) = settled();
    assert_eq!(settled().1, identity);
    let part = |offset| {
        open(Source::path(&path).part(offset, 10))
            .identity()
            .unwrap()
    };
    assert!(part(0) == part(0) && part(0) != part(1) && part(0) != identity);

    let date = file.as_file().metadata().unwrap().modified().unwrap();
    file.rewind().unwrap();
    file.write_all(b"other").unwrap();
    file.as_file().set_modified(date).unwrap();
    assert_eq!(first.identity(), None);
    assert_ne!(settled().1, identity);
    assert_eq!(open(Source::bytes(content())).identity(), None);
}
