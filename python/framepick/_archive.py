"""Listing the videos in an archive."""

from __future__ import annotations

from ._member import Member
from ._source import SourceLike, StorageOptions, describe, restore_filename


def members(archive: SourceLike, storage_options: StorageOptions | None = None) -> list[Member]:
    """The videos in a tar or an uncompressed zip, local or remote, in the order of packing.

    Only headers are read, and videos are told by their extensions. Each member opens in place, in
    any process, and keeps `storage_options` for that. A compressed archive or video is refused.
    """
    options = dict(storage_options or {})
    described, again = describe(archive, options)
    if again is None:
        raise TypeError(f"{described.name}: an archive cannot be a stream, which is read only once")
    try:
        return [Member(*listed, again, options) for listed in described.members()]
    except OSError as error:
        restore_filename(error, archive)
        raise
