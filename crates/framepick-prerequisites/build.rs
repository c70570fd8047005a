//! Looks for the prerequisites just as the FFmpeg bindings will.

use std::env;

const ADVICE: &str = "\
On Debian 12, Ubuntu 24.04 or later, run:
    sudo apt-get install build-essential clang libclang-dev pkg-config libavcodec-dev libavformat-dev libswscale-dev
For an FFmpeg installed elsewhere, set PKG_CONFIG_PATH. The wheel needs none of this.";

/// Each library's version in FFmpeg 5.1.
const LIBRARIES: [(&str, &str); 5] = [
    ("libavutil", "57.28"),
    ("libavcodec", "59.37"),
    ("libavformat", "59.27"),
    ("libswresample", "4.7"),
    ("libswscale", "6.7"),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let missing: Vec<_> = [missing_ffmpeg(), missing_libclang()]
        .into_iter()
        .flatten()
        .collect();
    if !missing.is_empty() {
        println!(
            "cargo::error=Building framepick needs {}.",
            missing.join(", and ")
        );
        ADVICE
            .lines()
            .for_each(|line| println!("cargo::error={line}"));
    }
}

fn missing_ffmpeg() -> Option<&'static str> {
    // The bindings then do without pkg-config.
    if env::var_os("FFMPEG_DIR").is_some() || !cfg!(target_os = "linux") {
        return None;
    }
    let failure = LIBRARIES.iter().find_map(|(name, version)| {
        let mut search = pkg_config::Config::new();
        search.cargo_metadata(false).env_metadata(false);
        search.atleast_version(version).probe(name).err()
    })?;
    Some(match failure {
        pkg_config::Error::Command { .. } => "pkg-config",
        _ => "the development files of FFmpeg 5.1 or later",
    })
}

fn missing_libclang() -> Option<&'static str> {
    clang_sys::load().is_err().then_some("libclang")
}
