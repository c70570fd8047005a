//! Real streams with seeded damage. Overflow checks are on, as in every test build.

use crate::invariants::exercise;
use crate::support::{Clip, MPEG2, MPEG4, Random, SVT, X264, X265};

fn mutate(data: &mut Vec<u8>, random: &mut Random) {
    // Headers come first, so most damage goes there.
    let reach = [12, 48, 200][random.below(3)];
    let at = random.below(data.len().clamp(1, reach));
    match (random.below(6), data.get_mut(at)) {
        (0, _) => data.truncate(at),
        (1, _) => {
            _ = data.splice(
                at..at,
                vec![[0, 0xff][random.below(2)]; 1 + random.below(4)],
            )
        }
        (2, Some(byte)) => *byte = random.below(256) as u8,
        (_, Some(byte)) => *byte ^= 1 << random.below(8),
        (_, None) => {}
    }
}

#[test]
fn no_damage_breaks_an_invariant() {
    let clips = [
        (X264, "mp4"),
        (X264, "ts"),
        (X265, "mp4"),
        (X265, "ts"),
        (SVT, "mp4"),
        (MPEG2, "ts"),
        (MPEG4, "mp4"),
        (MPEG4, "avi"),
        ("-c:v libvpx", "ivf"),
        ("-c:v libvpx-vp9", "ivf"),
        ("-c:v libtheora", "ogv"),
        ("-c:v mjpeg", "avi"),
        ("-c:v ffv1", "nut"),
    ];
    let mut random = Random(0x5eed);
    for (args, extension) in clips {
        let clip = Clip::encode(6, &format!("{args} -s 64x64"), extension);
        for _ in 0..600 {
            let mut parts = [vec![clip.extradata.clone()], clip.packets.clone()].concat();
            for _ in 0..=random.below(3) {
                let part = random.below(parts.len());
                mutate(&mut parts[part], &mut random);
            }
            let packets: Vec<&[u8]> = parts[1..].iter().map(Vec::as_slice).collect();
            exercise(clip.codec, &parts[0], &packets, random.below(64) as u64);
        }
    }
}
