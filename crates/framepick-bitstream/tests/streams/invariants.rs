//! What must hold for any bytes at all. The fuzz targets use this file too.

use framepick_bitstream::{Codec, Entry, Inspector, Keep, Lineage, Pruner, Shows};

/// Puts the whole interface to work. Bit `k % 64` of `wanted` says whether packet `k` is wanted.
pub fn exercise(codec: Codec, extradata: &[u8], packets: &[&[u8]], wanted: u64) {
    let fresh = Inspector::new(codec, extradata);
    let (mut scanner, mut pruner) = (fresh.clone(), Pruner::new(fresh.clone()));
    let (mut lineage, mut all_facts, mut has_failed) =
        (Lineage::new(fresh.clone()), Vec::new(), false);
    for (k, packet) in packets.iter().enumerate() {
        let facts = scanner.inspect(packet);
        assert_eq!(facts, pruner.push(packet));
        assert!(facts.shows != Shows::Unknown || facts.irregular.is_some());
        assert!(facts.entry == Entry::No || facts.shows == Shows::Frame);
        assert_eq!(facts, lineage.push(packet));
        let pieces = lineage.pieces(packet.len());
        let ends = pieces.iter().flat_map(|piece| [piece.start, piece.end]);
        assert!(ends.chain([packet.len()]).is_sorted());
        let fails = wanted >> (k % 64) & 3 == 3;
        has_failed |= fails;
        assert!(!lineage.settle(&vec![fails; pieces.len()]) || has_failed);
        all_facts.push(facts);
    }

    let last = packets.last().copied().unwrap_or_default();
    let (preamble, mut primed) = (scanner.preamble(), fresh);
    primed.prime(&preamble);
    assert_eq!(primed.preamble(), preamble);
    assert!(primed.join(&preamble, last).len() >= last.len());
    assert!(
        scanner
            .format()
            .is_none_or(|format| format.width > 0 && format.height > 0)
    );
    scanner.reconfigure(last);
    scanner.prime(last);
    scanner.may_reorder();
    scanner.colors();
    scanner.delay();
    scanner.preamble();

    let wanted: Vec<bool> = (0..packets.len())
        .map(|k| wanted >> (k % 64) & 1 == 1)
        .collect();
    let verdicts = pruner.finish(&wanted);
    assert_eq!(verdicts.len(), packets.len());
    for (k, (verdict, facts)) in verdicts.iter().zip(all_facts).enumerate() {
        assert!(verdict.pictures <= facts.pictures);
        assert!(verdict.shows_frame || !wanted[k] || facts.shows != Shows::Frame);
        assert!(verdict.keep == Keep::All || (k > 0 && !facts.carries_config));
        if let Keep::Parts(parts) = &verdict.keep {
            let ends = parts.iter().flat_map(|part| [part.start, part.end]);
            assert!(ends.chain([packets[k].len()]).is_sorted());
        }
    }
}
