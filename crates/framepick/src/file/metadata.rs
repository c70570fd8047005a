//! What a video is.

use super::appearance::color;
use super::state::File;
use crate::container::is_raw_stream;
use crate::convert::Hdr;
use crate::decode::Engine;

/// Facts about a video, as of its frame 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Metadata {
    /// The width of a frame as returned, so after rotation.
    pub width: usize,
    /// The height of a frame as returned.
    pub height: usize,
    /// The number of frames.
    pub num_frames: usize,
    /// The average frames a second.
    pub fps: f64,
    /// Seconds from the start of frame 0 to the end of the last frame.
    pub duration: f64,
    /// Frame 0's time in the container, in seconds.
    pub start_time: f64,
    /// Seconds in one tick of the stream's clock, as a fraction.
    pub time_base: (u32, u32),
    /// FFmpeg's name for the codec.
    pub codec: String,
    /// FFmpeg's name for the container; `mov` stands for MP4 too, and `matroska` for WebM.
    pub container: String,
    /// The stream's number in the container.
    pub stream: usize,
    /// FFmpeg's name for the decoder's pixel format.
    pub pixel_format: String,
    /// The bits in a sample.
    pub bit_depth: u8,
    /// The turn applied to frames, in degrees counter-clockwise: 0, 90, 180 or -90. Any other
    /// angle is one that the file asks for, and is not applied.
    pub rotation: i32,
    /// Whether frames are also mirrored.
    pub mirrored: bool,
    /// Width over height of a returned pixel, so after rotation.
    pub pixel_aspect: (u32, u32),
    /// `tv` or `pc`.
    pub color_range: Option<String>,
    /// FFmpeg's name for the matrix.
    pub color_space: Option<String>,
    /// FFmpeg's name for the primaries.
    pub color_primaries: Option<String>,
    /// FFmpeg's name for the transfer curve.
    pub color_transfer: Option<String>,
    /// Bits a second, by the header.
    pub bit_rate: Option<u64>,
    /// The number of frames by the header, which may be wrong.
    pub header_num_frames: Option<u64>,
    /// The rate by the header.
    pub header_fps: Option<f64>,
    /// The duration by the header.
    pub header_duration: Option<f64>,
    /// `PQ` or `HLG` for a video of high dynamic range.
    pub hdr: Option<String>,
    /// Whether the header describes more than the file holds, as after an unfinished download.
    pub truncated: bool,
}

impl File {
    pub(crate) fn metadata(&self, engine: &Engine) -> Metadata {
        let geometry = self.geometry(engine);
        let (container, table) = (&engine.container, &engine.table);
        let (stream, description, timeline) =
            (&container.stream, &table.description, &table.timeline);
        let ratio = |(above, below): (u32, u32)| f64::from(above) / f64::from(below);
        let (height, width) = geometry.shown_size();
        let [color_range, color_space, color_primaries, color_transfer] =
            color(engine).names().map(|name| name.map(str::to_owned));
        let (count, duration) = (table.len() as f64, timeline.seconds(timeline.end));
        let stream_duration = stream
            .duration
            .zip(stream.time_base)
            .map(|(ticks, base)| ticks as f64 * ratio(base));
        // These are sums over the fragments, which opening with a saved index does not read.
        let (header_fps, header_duration, bit_rate) = if container.is_fragmented && duration > 0.0 {
            let (tick, per) = timeline.time_base;
            let stream = engine.packets().into_iter();
            let sizes = stream
                .flat_map(|stream| &stream.map.packets.records)
                .map(|record| f64::from(record.size));
            (
                Some(count * f64::from(per) / (timeline.end as f64 * f64::from(tick))),
                Some(duration),
                Some((8.0 * sizes.sum::<f64>() / duration) as u64).filter(|&rate| rate > 0),
            )
        } else {
            let stated = stream
                .frame_rate
                .filter(|_| !is_raw_stream(container.format));
            (
                stated.or(description.frame_rate).map(ratio),
                stream_duration.or(container.duration),
                stream.bit_rate,
            )
        };
        // A coarse clock rounds the duration, so the header's rate is better where it fits.
        let fits =
            |fps: &f64| (count / fps - duration).abs() <= timeline.seconds(2).min(0.25 / fps);
        Metadata {
            width,
            height,
            num_frames: table.len(),
            fps: header_fps
                .filter(fits)
                .unwrap_or(count / duration.max(timeline.seconds(1))),
            duration,
            start_time: timeline.seconds(timeline.start),
            time_base: timeline.time_base,
            codec: description.codec.clone(),
            container: container.format.to_owned(),
            stream: stream.number,
            pixel_format: description.pixel_format.clone(),
            bit_depth: geometry.depth,
            rotation: geometry.orientation.degrees(),
            mirrored: geometry.orientation.mirrored,
            pixel_aspect: geometry.shown_aspect(),
            hdr: Hdr::of(color(engine)).map(|hdr| hdr.name().to_owned()),
            color_range,
            color_space,
            color_primaries,
            color_transfer,
            bit_rate,
            header_num_frames: stream.frame_count,
            header_fps,
            header_duration,
            truncated: table.is_truncated,
        }
    }
}
