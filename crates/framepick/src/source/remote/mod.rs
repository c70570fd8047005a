//! `http(s)://` and `s3://` objects, read in ranges.
//!
//! `object_store` supplies S3's settings, credentials and signatures. The requests are made here,
//! because its stores cannot keep the reply of a server without ranges, remember a redirect,
//! follow a bucket to its region, or keep a URL's secrets out of their errors.
//!
//! ```text
//! read_at -> cache (which ranges to hold) -> segment (one range, as it arrives)
//!         -> download (retries, checks) -> session (redirects, signing) -> network
//! ```

mod address;
mod cache;
mod cookies;
mod download;
mod failure;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod network;
mod object;
mod opening;
mod pace;
mod reply;
mod s3;
mod segment;
mod session;
mod tls;
mod values;

pub(super) use self::object::open;
