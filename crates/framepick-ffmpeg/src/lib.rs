//! The safe face of FFmpeg.
