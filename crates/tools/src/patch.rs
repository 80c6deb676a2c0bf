//! How to make one content from another, in room that follows their difference.
//!
//! A patch is stored in journals, so its form never changes. It is a row of steps, each of them
//! three little-endian `u32` and some bytes: the start and the length of a part of the source to
//! copy, then the number of new bytes to add, then those.

use std::{
    iter,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{
    Algorithm, DiffTag,
    algorithms::{Capture, diff_slices_deadline},
};

/// After this the patch is as exact, but longer than it need be.
const SEARCH_TIME: Duration = Duration::from_millis(250);
/// A longer line, as in minified code, is compared in smaller pieces.
const LONG_LINE: usize = 1024;

/// Both must be under 4 GiB.
pub fn between(source: &[u8], target: &[u8]) -> Vec<u8> {
    let head = iter::zip(source, target).take_while(|(a, b)| a == b).count();
    let (from, to) = (&source[head..], &target[head..]);
    let tail = iter::zip(from.iter().rev(), to.iter().rev()).take_while(|(a, b)| a == b).count();
    let (from, to) = (pieces(&from[..from.len() - tail]), pieces(&to[..to.len() - tail]));
    let (mut diff, deadline) = (Capture::new(), Some(Instant::now() + SEARCH_TIME));
    let Ok(()) = diff_slices_deadline(Algorithm::Myers, &mut diff, &from, &to, deadline);

    let mut patch = Vec::new();
    let mut step = |copied: Range<usize>, new: &[u8]| {
        let numbers = [copied.start, copied.len(), new.len()];
        patch.extend(numbers.into_iter().flat_map(|number| (number as u32).to_le_bytes()));
        patch.extend(new);
    };
    let (mut copied, mut new, mut at) = (0..head, Vec::new(), head);
    for change in diff.ops() {
        let end = at + from[change.old_range()].iter().map(|piece| piece.len()).sum::<usize>();
        if change.tag() == DiffTag::Equal {
            step(copied, &new);
            (copied, new) = (at..end, Vec::new());
        } else {
            new.extend(to[change.new_range()].concat());
        }
        at = end;
    }
    step(copied, &new);
    step(source.len() - tail..source.len(), &[]);
    patch
}

/// `None` if the patch does not fit this source.
pub fn apply(mut patch: &[u8], source: &[u8]) -> Option<Vec<u8>> {
    let mut target = Vec::new();
    while !patch.is_empty() {
        let mut number =
            || Some(u32::from_le_bytes(patch.split_off(..4)?.try_into().ok()?) as usize);
        let (start, copied, added) = (number()?, number()?, number()?);
        target.extend(source.get(start..)?.get(..copied)?);
        target.extend(patch.split_off(..added)?);
    }
    Some(target)
}

fn pieces(bytes: &[u8]) -> Vec<&[u8]> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| {
            line.split_inclusive(|byte| line.len() > LONG_LINE && b" ,".contains(byte))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{apply, between};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_patch_gives_the_exact_bytes(source in "[ab\n]{0,60}", target in "[ab\n]{0,60}") {
            let (source, target) = (source.as_bytes(), target.as_bytes());
            prop_assert_eq!(apply(&between(source, target), source).unwrap(), target);
        }
    }

    #[test]
    fn changes_far_apart_take_little_room() {
        for separator in ["\n", ","] {
            let middle: String = (0..2000).map(|number| format!("{number}{separator}")).collect();
            let patch = between(format!("a{middle}b").as_bytes(), format!("c{middle}d").as_bytes());
            assert!(patch.len() < 100, "{} bytes", patch.len());
        }
    }
}
