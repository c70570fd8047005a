//! Python's buffers and file objects as sources.

use std::ffi::c_int;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::Arc;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::gil::Lent;
use crate::held::Held;
use crate::{call, exit};

/// A member's name, offset, size and header.
type Listed = (String, u64, u64, (u16, u64));

/// A source that is not opened yet. It can be opened once.
#[pyclass(frozen, module = "framepick._native")]
pub struct Source {
    #[pyo3(get)]
    name: String,
    source: Held<framepick::Source>,
}

impl Source {
    pub fn take(&self, py: Python<'_>) -> PyResult<framepick::Source> {
        let source = self.source.take(py);
        source.ok_or_else(|| PyValueError::new_err("the source was opened already"))
    }
}

impl From<framepick::Source> for Source {
    fn from(source: framepick::Source) -> Self {
        Self {
            name: source.name(),
            source: Held::new(source),
        }
    }
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn path(path: PathBuf) -> Self {
        framepick::Source::path(path).into()
    }

    #[staticmethod]
    fn url(url: &str, settings: Vec<(String, String)>) -> Self {
        framepick::Source::url(url, settings).into()
    }

    #[staticmethod]
    fn buffer(data: Bound<'_, PyArray1<u8>>, name: Option<String>) -> PyResult<Self> {
        // SAFETY: the slice is only used for its address and length.
        let bytes = NonNull::from(unsafe { data.as_slice() }?);
        let _owner = Lent::new(data.unbind());
        let source = framepick::Source::bytes(Buffer { bytes, _owner });
        let name = name.unwrap_or_else(|| source.name());
        Ok(source.named(name).into())
    }

    #[staticmethod]
    fn descriptor(descriptor: c_int, name: String) -> PyResult<Option<Self>> {
        // SAFETY: the caller holds the open file that gave this number, and we hold the GIL.
        let file = unsafe { framepick_platform::duplicate(descriptor) }?;
        Ok(file.map(|file| framepick::Source::file(file).named(name).into()))
    }

    #[staticmethod]
    fn reader(read_at: Py<PyAny>, size: u64, name: String) -> Self {
        let cursor = Cursor {
            read_at: Lent::new(read_at),
            size,
            position: 0,
        };
        framepick::Source::reader(cursor).named(name).into()
    }

    #[staticmethod]
    fn stream(read: Py<PyAny>, name: String) -> Self {
        framepick::Source::stream(Stream(Lent::new(read)))
            .named(name)
            .into()
    }

    /// Differs in a forked child.
    #[staticmethod]
    fn process() -> u32 {
        framepick::host::Process::current().0
    }

    fn part(&self, py: Python<'_>, offset: u64, size: u64) -> PyResult<Self> {
        Ok(self.take(py)?.part(offset, size).into())
    }

    fn member(&self, py: Python<'_>, listed: Listed) -> PyResult<Self> {
        let (name, offset, size, header) = listed;
        let member = framepick::Member {
            name,
            offset,
            size,
            header,
        };
        Ok(member.source(self.take(py)?).into())
    }

    fn members(&self, py: Python<'_>) -> PyResult<Vec<Listed>> {
        let opener = framepick::Opener::default().observer(Arc::new(call::Observer::default()));
        let archive = self.take(py)?;
        let members = call::run(py, || opener.members(archive))?;
        let listed = |one: framepick::Member| (one.name, one.offset, one.size, one.header);
        Ok(members.into_iter().map(listed).collect())
    }
}

/// The memory of a bytes-like object. The array holds its buffer, so it cannot move or be freed.
struct Buffer {
    bytes: NonNull<[u8]>,
    _owner: Lent<Py<PyArray1<u8>>>,
}

// SAFETY: the memory is only read, and the owner may be dropped on any thread.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the owner keeps the memory alive. As with any buffer lent to native code, the
        // caller must not write to it meanwhile.
        unsafe { self.bytes.as_ref() }
    }
}

/// A position of our own over positional reads, so that others may move the file's between them.
struct Cursor {
    read_at: Lent<Py<PyAny>>,
    size: u64,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = fill(&self.read_at, (self.position, into.len()), into)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

struct Stream(Lent<Py<PyAny>>);

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        fill(&self.0, (into.len(),), into)
    }
}

/// Copies in the bytes that `read` returns.
fn fill(
    read: &Py<PyAny>,
    arguments: impl for<'py> PyCallArgs<'py>,
    into: &mut [u8],
) -> io::Result<usize> {
    exit::enter_for_io(|py| {
        let data = read.bind(py).call1(arguments)?.cast_into::<PyBytes>()?;
        let data = data.as_bytes();
        let too_many = || PyOSError::new_err("the file returned more bytes than were asked for");
        let target = into.get_mut(..data.len()).ok_or_else(too_many)?;
        target.copy_from_slice(data);
        Ok(data.len())
    })
}
