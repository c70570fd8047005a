//! Listing the videos in an archive.

use super::opener::Opener;
use crate::error::Result;
use crate::source::{self, Member, Source};

impl Opener {
    /// The videos in a tar or an uncompressed zip, in the order in which they were packed.
    ///
    /// Only headers are read. Videos are told from other files as in
    /// [`videos_in`](crate::videos_in). A compressed archive is an error, and so is a video that
    /// cannot be read in place.
    ///
    /// ```
    /// # let clip = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/clip.mp4");
    /// # let folder = tempfile::tempdir()?;
    /// # let shard = &folder.path().join("shard.tar");
    /// # let mut packer = tar::Builder::new(std::fs::File::create(shard)?);
    /// # packer.append_path_with_name(clip, "clip.mp4")?;
    /// # packer.finish()?;
    /// let opener = framepick::Opener::default();
    /// let members = opener.members(shard)?;
    /// assert_eq!(members[0].name, "clip.mp4");
    /// let video = opener.open(members[0].source(shard))?;
    /// assert!(video.len() > 5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn members(&self, archive: impl Into<Source>) -> Result<Vec<Member>> {
        let limit = self.options.limits.max_spool_bytes;
        (self.watch()).run(|control| source::members(archive.into(), limit, control))
    }
}
