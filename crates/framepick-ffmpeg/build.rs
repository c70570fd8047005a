//! Turns the linked FFmpeg's version into `cfg` flags.

fn main() {
    for version in ["ffmpeg_6_0", "ffmpeg_6_1", "ffmpeg_7_0"] {
        println!("cargo::rustc-check-cfg=cfg({version})");
        if std::env::var_os(format!("DEP_FFMPEG_{}", version.to_uppercase())).is_some() {
            println!("cargo::rustc-cfg={version}");
        }
    }
}
