//! What encoders write is regular, ordered as they meant it, and exact from every entry when pruned.

use framepick_bitstream::{Entry, Keep};

use crate::support::{Clip, MPEG2, MPEG4, Random, Run, SVT, X264, X265, positions};

/// Checks everything that holds for any ordinary clip, and returns the share of the pictures
/// between entry and target that its runs decode.
pub fn check(clip: &Clip) -> f64 {
    let (facts, order, entries) = (clip.scan(), clip.display_order(), clip.entries());
    assert_eq!(facts.iter().find_map(|facts| facts.irregular), None);
    assert!(order.is_sorted_by_key(|&packet| clip.times[packet]));
    assert!(order.is_sorted() || clip.inspector().may_reorder());
    assert_eq!(entries, positions(&clip.keyframes, |&key| key));

    let frame_of = |packet| order.iter().position(|&other| other == packet).unwrap();
    let mut random = Random(0x5eed);
    let mut runs: Vec<Run> = Vec::new();
    for &entry in entries.iter().take(3) {
        let reachable = &order[frame_of(entry)..];
        if facts[entry].entry == Entry::Closed {
            assert!(
                order[..frame_of(entry)]
                    .iter()
                    .all(|&packet| packet < entry)
            );
        }
        runs.push(clip.plan(entry, reachable));
        for count in [1, 1, 3] {
            let wanted: Vec<_> = (0..count)
                .map(|_| reachable[random.below(reachable.len())])
                .collect();
            runs.push(clip.plan(entry, &wanted));
        }
    }
    // Decoding each frame alone is slow, so it is done for all only if `EVERY_FRAME` is set.
    let alone = order.iter().map(|&packet| {
        let entry = entries
            .iter()
            .rfind(|&&entry| frame_of(entry) <= frame_of(packet));
        clip.plan(*entry.unwrap(), &[packet])
    });
    let (mut kept, mut all) = (0, 0);
    for (frame, run) in alone.enumerate() {
        kept += run
            .verdicts
            .iter()
            .map(|verdict| u32::from(verdict.pictures))
            .sum::<u32>();
        all += facts[run.entry..][..run.verdicts.len()]
            .iter()
            .map(|facts| u32::from(facts.pictures))
            .sum::<u32>();
        assert_eq!(run.verdicts[0].keep, Keep::All);
        if clip.codec.traits().prunes
            && (frame % 5 == 3 || std::env::var_os("EVERY_FRAME").is_some())
        {
            runs.push(run);
        }
    }
    clip.assert_exact(&runs);
    f64::from(kept) / f64::from(all)
}

/// Declares a test for each clip, with the largest share of pictures that pruning may leave.
macro_rules! clips {
    ($($name:ident: $frames:literal, $args:literal, $extension:literal, $share:literal;)*) => {$(
        #[test]
        fn $name() {
            let clip = Clip::encode($frames, &format!($args), $extension);
            let share = check(&clip);
            assert!(clip.entries().len() > 1);
            assert!(share <= $share, "{share} of the pictures are kept");
        }
    )*};
}

clips! {
    h264_pyramid: 48, "{X264} -bf 3", "mp4", 0.75;
    h264_without_b: 40, "{X264} -bf 0 -g 20", "mp4", 1.0;
    h264_open_groups: 48, "{X264} -bf 3 -g 14 -x264-params open-gop=1", "mp4", 0.7;
    h264_annex_b_slices: 48, "{X264} -bf 2 -x264-params open-gop=1:slices=3:b-pyramid=none", "ts", 0.6;
    h264_interlaced: 40, "{X264} -bf 3 -flags +ildct+ilme -top 0", "mkv", 0.75;
    h264_weights_and_matrices: 90, "{X264} -preset slow -g 80 -vf fade=in:0:60 -x264-params cqm=jvt:b-pyramid=strict", "mp4", 0.6;
    hevc_open_groups: 48, "{X265}:keyint=14:bframes=3", "mp4", 0.7;
    hevc_closed_groups: 48, "{X265}:keyint=16:min-keyint=16:bframes=4:open-gop=0:radl=2", "mkv", 0.55;
    hevc_temporal_layers: 48, "{X265}:keyint=20:bframes=7:rc-lookahead=10:temporal-layers=1:repeat-headers=1", "ts", 0.5;
    hevc_wrapping_counts: 90, "{X265}:keyint=80:bframes=3:ref=4:log2-max-poc-lsb=4:scaling-list=default:ctu=16:slices=2", "mp4", 0.6;
    av1_svt_preset_6: 40, "{SVT} -preset 6", "mp4", 0.7;
    av1_svt_preset_9: 66, "{SVT} -preset 9", "mkv", 0.4;
    av1_svt_preset_12: 48, "{SVT} -preset 12", "ivf", 0.4;
    av1_svt_film_grain: 48, "{SVT}:film-grain=20 -preset 10 -vf scale=192:128,noise=alls=12:allf=t", "mp4", 0.4;
    av1_aom: 40, "-c:v libaom-av1 -cpu-used 8 -g 24", "mkv", 0.95;
    av1_aom_tile_groups: 24, "-c:v libaom-av1 -cpu-used 8 -g 16 -s 256x64 -tiles 2x1 -aom-params num-tile-groups=2", "ivf", 0.95;
    av1_aom_resilient: 24, "-c:v libaom-av1 -cpu-used 8 -g 16 -error-resilience default -aom-params timing-info=model", "ivf", 0.95;
    av1_rav1e: 32, "-c:v librav1e -speed 10 -g 20", "mp4", 0.85;
    mpeg1: 36, "{MPEG2} -c:v mpeg1video", "mkv", 0.55;
    mpeg2: 36, "{MPEG2} -flags +ildct+ilme", "ts", 0.55;
    mpeg4: 36, "{MPEG4}", "mp4", 0.55;
    mpeg4_in_band: 36, "{MPEG4} -flags +qpel", "ts", 0.55;
    vp8_invisible_frames: 60, "-c:v libvpx -cpu-used 4 -g 40 -auto-alt-ref 1 -lag-in-frames 16 -pass 2", "ivf", 1.0;
    vp8_segments: 24, "-c:v libvpx -deadline realtime -g 10 -error-resilient default", "webm", 1.0;
    vp9_superframes: 60, "-c:v libvpx-vp9 -cpu-used 4 -g 40 -auto-alt-ref 6 -pass 2", "webm", 1.0;
    ffv1_version_1: 12, "-c:v ffv1 -level 1 -g 5", "nut", 1.0;
    ffv1_version_3: 12, "-c:v ffv1 -level 3 -coder 1 -g 5", "nut", 1.0;
    theora: 20, "-c:v libtheora -g 8", "ogv", 1.0;
    mjpeg: 4, "-c:v mjpeg", "avi", 1.0;
    prores: 4, "-c:v prores", "mov", 1.0;
}
