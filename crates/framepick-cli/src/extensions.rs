//! What an output's name promises about its format.

use std::path::{Path, is_separator};

use crate::failure::{Failure, Result};

/// Beside the library's video extensions: pictures, then recordings, then arrays.
const OTHER_MEDIA: &str = "\
    apng avif bmp dcm dng dpx eps exr gif hdr heic heif ico j2k jfif jp2 jpe jpeg jpg jxl pam pbm \
    pdf pfm pgm png pnm ppm psd qoi svg tga tif tiff webp \
    aac flac m4a mp3 ogg opus seq wav yuv \
    arrow fits h5 hdf hdf5 mat mrc nc nii npy npz nrrd nwb parquet pickle pkl pt pth safetensors \
    tfrecord zarr";

/// Files that a folder is never called after, though a saved index may be.
const OTHER_FILES: &str =
    "7z bin bz2 csv dat gz htm html json jsonl raw tar tgz tsv txt xls xlsx xml xz zip zst";

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn is_among(extensions: &str, path: &Path) -> bool {
    let extension = extension(path);
    extensions.split(' ').any(|known| known == extension)
}

fn is_media(path: &Path) -> bool {
    framepick::VIDEO_EXTENSIONS.contains(&extension(path).as_str()) || is_among(OTHER_MEDIA, path)
}

/// Insisting on the extension keeps a slip of the hand from overwriting a video.
pub(crate) fn require_extension(path: &Path, wanted: &str) -> Result {
    if extension(path) != wanted {
        return Err(Failure::Usage(format!(
            "{}: the output's name must end in .{wanted}",
            path.display()
        )));
    }
    Ok(())
}

/// Whoever writes `-o x.gif` expects a GIF. Other names with a dot, as `mouse.day1`, are folders.
pub(crate) fn names_a_file(path: &Path) -> bool {
    (is_media(path) || is_among(OTHER_FILES, path))
        && !path.to_string_lossy().ends_with(is_separator)
}

pub(crate) fn require_folder_name(path: &Path) -> Result {
    if names_a_file(path) && !path.exists() {
        return Err(Failure::Usage(format!(
            "{}: frames cannot be saved as .{}; use .npy, .png or .jpg, or end a folder's name with /",
            path.display(),
            extension(path)
        )));
    }
    Ok(())
}

pub(crate) fn require_index_name(path: &Path) -> Result {
    if is_media(path) && !path.exists() {
        return Err(Failure::Usage(format!(
            "{}: an index cannot be saved as .{}; end its name with .fpidx",
            path.display(),
            extension(path)
        )));
    }
    Ok(())
}
