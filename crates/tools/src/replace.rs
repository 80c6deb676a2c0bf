//! Replacing text in which a newline stands for either line ending.

use std::ops::Range;

use crate::{failure::Failure, limits::FILE_LIMIT};

/// Replaces the one occurrence of `old`, or all of them. Gives the new text and their number.
pub fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), Failure> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if old == new {
        return Err(Failure::SameText);
    }
    let lines = Lines::new(text);
    let starts = find(&lines.plain, &old, all)?;
    let growth = starts.len().saturating_mul(new.len().saturating_sub(old.len()));
    if growth as u64 > FILE_LIMIT {
        return Err(Failure::TooLarge);
    }
    // What `old` and `new` share is only context, and keeps its own line endings.
    let prefix = shared_length(old.chars(), new.chars());
    let suffix = shared_length(old[prefix..].chars().rev(), new[prefix..].chars().rev());
    let inserted = &new[prefix..new.len() - suffix];

    let mut result = String::with_capacity(text.len() + growth);
    let mut copied = 0;
    for start in &starts {
        let removed = start + prefix..start + old.len() - suffix;
        result.push_str(&text[copied..lines.original_offset(removed.start)]);
        copied = lines.original_offset(removed.end);
        for (index, line) in inserted.split('\n').enumerate() {
            if index > 0 {
                result.push_str(lines.ending(&removed, index - 1));
            }
            result.push_str(line);
        }
    }
    result.push_str(&text[copied..]);
    Ok((result, starts.len()))
}

/// `new` with the line endings of the `text` that it replaces whole, unless it spells out its own.
pub fn with_endings_of(text: &str, new: &str) -> Result<String, Failure> {
    if new.contains('\r') || !text.contains("\r\n") {
        return Ok(new.to_owned());
    }
    match replace(text, text, new, false) {
        Err(Failure::SameText) => Ok(text.to_owned()),
        replaced => Ok(replaced?.0),
    }
}

fn find(text: &str, old: &str, all: bool) -> Result<Vec<usize>, Failure> {
    let starts: Vec<_> = text.match_indices(old).map(|(start, _)| start).collect();
    match starts[..] {
        [] => Err(Failure::NoMatch),
        _ if all => Ok(starts),
        [first] if text.rfind(old) == Some(first) => Ok(starts),
        // Occurrences that overlap, as "}\n}" does in "}\n}\n}", were counted as one.
        _ => Err(Failure::Ambiguous(starts.len().max(2))),
    }
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

/// A text with plain newlines, and the way back to its own. Offsets are into `plain`.
struct Lines {
    plain: String,
    newlines: Vec<usize>,
    /// The newlines that had a carriage return before them.
    crlfs: Vec<usize>,
}

impl Lines {
    fn new(text: &str) -> Self {
        let plain = text.replace("\r\n", "\n");
        let newlines = plain.match_indices('\n').map(|(offset, _)| offset).collect();
        let crlfs = text.match_indices("\r\n").enumerate();
        let crlfs = crlfs.map(|(earlier, (offset, _))| offset - earlier).collect();
        Self { plain, newlines, crlfs }
    }

    fn original_offset(&self, offset: usize) -> usize {
        offset + self.crlfs.partition_point(|&crlf| crlf < offset)
    }

    /// The ending for line `index` of what replaces `removed`: that of the line whose place it
    /// takes, or else of the nearest one.
    fn ending(&self, removed: &Range<usize>, index: usize) -> &'static str {
        let line_of = |offset| self.newlines.partition_point(|&newline| newline < offset);
        let line = (line_of(removed.start) + index).min(line_of(removed.end));
        match self.newlines.get(line).or(self.newlines.last()) {
            Some(newline) if self.crlfs.binary_search(newline).is_ok() => "\r\n",
            _ => "\n",
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn agrees_with_a_plain_replace_under_either_line_ending(
            text in "[aé\n]{0,20}\n", old in "[aé\n]{1,3}", new in "[abè\n]{0,4}",
        ) {
            for ending in ["\n", "\r\n"] {
                let actual = replace(&text.replace('\n', ending), &old, &new, true).ok();
                let expected = (text.contains(&old) && old != new).then(|| {
                    (text.replace(&old, &new).replace('\n', ending), text.matches(&old).count())
                });
                prop_assert_eq!(actual, expected);
            }
        }
    }
}
