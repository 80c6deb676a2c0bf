//! Looking for many needles at once, and for pieces of them.

use std::ops::Range;

/// So many bytes are looked up at a time. A match is then grown in both directions.
pub(super) const SEED: usize = size_of::<u64>();
pub(super) const SHORTEST_PIECE: usize = 10;
/// With a seed this often in a needle, every piece holds one.
const SEED_STRIDE: usize = SHORTEST_PIECE - SEED + 1;
/// Bounds the work at one place in the text, whatever a needle repeats.
const MAX_TRIES: usize = 16;

pub(super) struct Hit {
    pub secret: usize,
    pub range: Range<usize>,
}

impl Hit {
    pub fn moved(self, to: impl FnOnce(Range<usize>) -> Range<usize>) -> Self {
        Self { range: to(self.range), ..self }
    }
}

#[derive(Clone, Default)]
pub(super) struct Index {
    /// Each with the number of its secret.
    needles: Vec<(usize, Vec<u8>)>,
    /// A seed, its offset and its needle, in order.
    seeds: Vec<(u64, usize, usize)>,
    /// By [`slot`]. It rules out most places without a search among the seeds.
    has_seed: Vec<bool>,
}

impl Index {
    pub fn new(needles: Vec<(usize, Vec<u8>)>) -> Self {
        let (mut seeds, mut has_seed) = (Vec::new(), vec![false; 1 << u16::BITS]);
        for (number, (_, needle)) in needles.iter().enumerate() {
            for (offset, &bytes) in needle.array_windows().enumerate().step_by(SEED_STRIDE) {
                let seed = u64::from_le_bytes(bytes);
                has_seed[slot(seed)] = true;
                seeds.push((seed, offset, number));
            }
        }
        seeds.sort_unstable();
        Self { needles, seeds, has_seed }
    }

    pub fn find(&self, text: &[u8]) -> Vec<Hit> {
        let (mut hits, mut at, has_seed) = (Vec::new(), 0, &self.has_seed[..]);
        while let Some(&bytes) = text[at..].first_chunk() {
            let (seed, mut next) = (u64::from_le_bytes(bytes), at + 1);
            if has_seed[slot(seed)] {
                let first = self.seeds.partition_point(|entry| entry.0 < seed);
                let tries = self.seeds[first..].iter().take_while(|entry| entry.0 == seed);
                for &(_, offset, needle) in tries.take(MAX_TRIES) {
                    if let Some(hit) = self.grow(text, at, needle, offset) {
                        next = next.max(hit.range.end + 1 - SEED);
                        hits.push(hit);
                    }
                }
            }
            at = next;
        }
        hits
    }

    /// Finds the needles that are too short to have a seed.
    pub fn find_short(&self, text: &[u8]) -> impl Iterator<Item = Hit> {
        let short = self.needles.iter().filter(|(_, needle)| needle.len() < SEED);
        short.flat_map(move |(secret, needle)| {
            let places = text.windows(needle.len()).enumerate();
            places
                .filter(move |(_, window)| window == needle)
                .map(|(at, _)| Hit { secret: *secret, range: at..at + needle.len() })
        })
    }

    fn grow(&self, text: &[u8], at: usize, needle: usize, offset: usize) -> Option<Hit> {
        let (secret, needle) = &self.needles[needle];
        let is_same = |(a, b): &(&u8, &u8)| a == b;
        let before = text[..at].iter().rev().zip(needle[..offset].iter().rev());
        let after = text[at..].iter().zip(&needle[offset..]);
        let range = at - before.take_while(is_same).count()..at + after.take_while(is_same).count();
        let counts = range.len() == needle.len()
            || range.len() >= SHORTEST_PIECE && looks_random(&text[range.clone()]);
        counts.then_some(Hit { secret: *secret, range })
    }
}

/// Fibonacci hashing.
fn slot(seed: u64) -> usize {
    (seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - u16::BITS)) as usize
}

/// Words, such as the `production` in a password or a key's public prefix, seldom switch between
/// letters and digits or to a capital.
fn looks_random(piece: &[u8]) -> bool {
    let switches = piece.array_windows().filter(|[a, b]| {
        a.is_ascii_lowercase() && b.is_ascii_uppercase()
            || a.is_ascii_alphabetic() && b.is_ascii_digit()
            || a.is_ascii_digit() && b.is_ascii_alphabetic()
    });
    switches.count() >= 2
}
