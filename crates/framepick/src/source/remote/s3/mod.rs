//! S3: its settings, its credentials, and signed requests for an object.

mod credentials;
mod object;
mod options;

pub(super) use self::object::{S3Object, error_code};
pub(super) use self::options::S3Options;
