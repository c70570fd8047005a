//! The engine's errors as Python's exceptions.

use std::io;

use framepick::{Error, ErrorKind};
use pyo3::exceptions::{
    PyFileNotFoundError, PyIndexError, PyOSError, PyTimeoutError, PyValueError,
};
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::gil::Lent;

mod own {
    super::import_exception!(framepick._errors, Error);
    super::import_exception!(framepick._errors, FormatError);
    super::import_exception!(framepick._errors, DamagedFrameError);
    super::import_exception!(framepick._errors, LimitError);
    super::import_exception!(framepick._errors, StaleIndexError);
    super::import_exception!(framepick._errors, CancelledError);
}

const ENOENT: i32 = 2;

pub fn import_types(py: Python<'_>) {
    py.get_type::<own::Error>();
    py.get_type::<own::FormatError>();
    py.get_type::<own::DamagedFrameError>();
    py.get_type::<own::LimitError>();
    py.get_type::<own::StaleIndexError>();
    py.get_type::<own::CancelledError>();
}

/// Turns the engine's failures into exceptions.
pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for framepick::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| to_python(py, &error))
    }
}

pub fn to_python(py: Python<'_>, error: &Error) -> PyErr {
    let cause = error.io_error();
    let inner = cause.and_then(io::Error::get_ref);
    if let Some(raised) = inner.and_then(|inner| inner.downcast_ref::<Lent<PyErr>>()) {
        return raised.clone_ref(py);
    }
    let subject = error.subject().map(str::to_owned);
    if let Some(code) = cause.and_then(io::Error::raw_os_error) {
        // OSError picks the subclass from the number, and prints the number and the name itself.
        let text = reason(error).replace(&format!(" (os error {code})"), "");
        // The last argument is for Windows, whose numbers are not errno's. Others ignore it.
        return PyOSError::new_err((code, text, subject, code));
    }
    let message = error.to_string();
    match error.kind() {
        ErrorKind::NotFound => PyFileNotFoundError::new_err((ENOENT, reason(error), subject)),
        ErrorKind::Io => match cause {
            Some(cause) => io::Error::new(cause.kind(), message).into(),
            None => PyOSError::new_err(message),
        },
        ErrorKind::Format => own::FormatError::new_err(message),
        ErrorKind::DamagedFrame => own::DamagedFrameError::new_err(message),
        ErrorKind::Limit => own::LimitError::new_err(message),
        ErrorKind::StaleIndex => own::StaleIndexError::new_err(message),
        ErrorKind::OutOfRange => PyIndexError::new_err(message),
        ErrorKind::InvalidArgument => PyValueError::new_err(message),
        ErrorKind::Timeout => PyTimeoutError::new_err(message),
        ErrorKind::Cancelled => own::CancelledError::new_err(message),
        _ => own::Error::new_err(message),
    }
}

/// The message without its subject.
fn reason(error: &Error) -> String {
    let message = error.to_string();
    let prefix = error.subject().map(|subject| format!("{subject}: "));
    let reason = prefix.and_then(|prefix| message.strip_prefix(&prefix));
    reason.unwrap_or(&message).to_owned()
}
