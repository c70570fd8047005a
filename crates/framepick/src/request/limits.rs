//! What to refuse, for input that cannot be trusted.

use std::time::Duration;

use super::setters::setters;
use crate::error::{Error, ErrorKind, Result};

/// What opening may decode: this many pixels, which take seconds, and more for each byte of the file.
/// A still screen, recorded at 1080p, spends about 100 bytes on a frame.
const DECODED_PIXELS: (u64, u64) = (1 << 32, 1 << 15);
/// What a scan may read, in the same terms. Tables can list the same bytes any number of times.
const SCANNED_BYTES: (u64, u64) = (1 << 32, 16);

/// Bounds that are checked before memory is allocated. The defaults lie just above real use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Width times height of a picture; 2^26 by default, which is 8192 by 8192.
    pub max_pixels: u64,
    /// Frames in a video, and in a request; 30 million by default, 11 days at 30 a second.
    pub max_frames: u64,
    /// Bytes of pixels that one call returns; 64 GiB by default.
    pub max_output_bytes: u64,
    /// Bytes copied to a temporary file from a source that cannot seek; 64 GiB by default.
    pub max_spool_bytes: u64,
    /// The time that one call may take; unbounded by default.
    pub timeout: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_pixels: 1 << 26,
            max_frames: 30_000_000,
            max_output_bytes: 64 << 30,
            max_spool_bytes: 64 << 30,
            timeout: None,
        }
    }
}

setters!(Limits {
    /// Bounds the width times the height of a picture.
    max_pixels: u64,
    /// Bounds the frames in a video, and in a request.
    max_frames: u64,
    /// Bounds the bytes of pixels that one call returns.
    max_output_bytes: u64,
    /// Bounds the temporary copy of a source that cannot seek.
    max_spool_bytes: u64,
    /// Bounds the time that one call may take.
    timeout: impl Into<Option<Duration>>,
});

impl Limits {
    /// The default limits.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn check_picture(&self, width: usize, height: usize) -> Result<()> {
        let pixels = (width as u64).saturating_mul(height as u64);
        within(pixels, self.max_pixels, "max_pixels", || {
            format!("a picture of {width}x{height}")
        })
    }

    pub(crate) fn check_frames(&self, count: u64) -> Result<()> {
        // The index numbers frames with 32 bits.
        let most = self.max_frames.min(i32::MAX as u64);
        within(count, most, "max_frames", || {
            format!("a count of {count} frames")
        })
    }

    /// Fields and hidden pictures make more packets than frames, but not many times more.
    pub(crate) fn check_packets(&self, count: u64) -> Result<()> {
        self.check_frames(count.saturating_sub(1024) / 2)
    }

    /// Refuses to decode far more than a file of this length has reason to, only to count its frames.
    pub(crate) fn check_decoding_to_index(packets: u64, pixels: u64, file_len: u64) -> Result<()> {
        if packets.saturating_mul(pixels) > allowance(DECODED_PIXELS, file_len) {
            let message = format!(
                "counting its frames means decoding {packets} pictures of {pixels} pixels, too much \
             for a file of {file_len} bytes; seek=\"verified\" does so anyway"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    /// Ends a scan whose packets add up to far more than the file.
    pub(crate) fn check_scanned_bytes(bytes: u64, file_len: u64) -> Result<()> {
        if bytes > allowance(SCANNED_BYTES, file_len) {
            let message = format!(
                "its packets add up to over {bytes} bytes, too many for a file of {file_len} bytes"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    pub(crate) fn check_output(&self, frames: usize, frame_bytes: usize) -> Result<usize> {
        let bytes = (frames as u64).saturating_mul(frame_bytes as u64);
        let most = self.max_output_bytes.min(isize::MAX as u64);
        within(bytes, most, "max_output_bytes", || {
            format!("an output of {bytes} bytes")
        })?;
        Ok(bytes as usize)
    }
}

fn allowance((free, for_each_byte): (u64, u64), file_len: u64) -> u64 {
    file_len.saturating_mul(for_each_byte).saturating_add(free)
}

fn within(value: u64, most: u64, name: &str, what: impl Fn() -> String) -> Result<()> {
    if value > most {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("{} exceeds {name} ({most})", what()),
        ));
    }
    Ok(())
}
