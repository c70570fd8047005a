//! The announced format is the one that ffprobe finds by decoding.

use framepick_bitstream::PictureFormat;

use crate::support::{Clip, X264, X265};

const TAGS: &str = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084";

fn format_of(args: &str) -> PictureFormat {
    let clip = Clip::encode(2, &format!("-s 90x70 {args}"), "mkv");
    let mut inspector = clip.inspector();
    let announced = inspector.format();
    inspector.inspect(&clip.packets[0]);
    let format = inspector.format().expect(args);
    assert!(
        announced.is_none_or(|announced| announced == format),
        "{args}"
    );
    assert_eq!(format.pixel_format, clip.probe["pix_fmt"], "{args}");
    assert_eq!((format.width, format.height), (90, 70), "{args}");
    if let Some(full) = format.full_range {
        assert_eq!(
            if full { "pc" } else { "tv" },
            clip.probe["color_range"],
            "{args}"
        );
    }
    format
}

fn check_pixel_formats(encoder: &str, names: &str) {
    for name in names.split(' ') {
        format_of(&format!("{encoder} -pix_fmt {name}"));
    }
}

fn assert_tagged(format: PictureFormat) {
    assert_eq!(
        (format.matrix, format.primaries, format.transfer),
        (Some(9), Some(9), Some(16))
    );
}

#[test]
fn h264() {
    check_pixel_formats(X264, "yuvj420p yuvj422p yuv444p yuv422p10le gray");
    format_of("-c:v libx264rgb");
    format_of("-c:v libx264 -s 90x70 -pix_fmt yuv422p -flags +ildct");
    let format = format_of(&format!(
        "{X264} {TAGS} -vf scale=90:70,setsar=32/27 -r 30000/1001"
    ));
    assert_tagged(format);
    assert_eq!(
        (format.pixel_aspect, format.frame_rate),
        (Some((32, 27)), Some((30000, 1001)))
    );
}

#[test]
fn hevc() {
    check_pixel_formats(X265, "yuvj420p yuvj444p yuv422p10le gbrp gray12le");
    let format = format_of(&format!("{X265} {TAGS} -vf scale=90:70,setsar=4/3"));
    assert_tagged(format);
    assert_eq!(
        (format.pixel_aspect, format.frame_rate),
        (Some((4, 3)), Some((25, 1)))
    );
}

#[test]
fn av1() {
    let encoder = "-c:v libaom-av1 -cpu-used 8";
    check_pixel_formats(encoder, "yuv444p yuv422p10le yuv420p12le gbrp gray");
    assert_tagged(format_of(&format!("{encoder} {TAGS}")));
}

#[test]
fn vp9() {
    let encoder = "-c:v libvpx-vp9 -deadline realtime";
    check_pixel_formats(encoder, "yuv440p yuv422p10le yuv420p12le gbrp");
    assert_eq!(
        format_of(&format!("{encoder} -colorspace bt709 -color_range pc")).matrix,
        Some(1)
    );
}

#[test]
fn reordering_is_ruled_out_only_by_headers() {
    let may_reorder = |args: &str| Clip::encode(4, args, "mp4").inspector().may_reorder();
    assert!(!may_reorder(&format!("{X264} -bf 0")));
    assert!(!may_reorder(&format!("{X265}:bframes=0")));
    assert!(!may_reorder("-c:v mpeg4"));
    assert!(!may_reorder("-c:v mpeg2video -flags +low_delay"));
    assert!(may_reorder("-c:v mpeg2video"));
}
