//! What a search shows of a matching line.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use platform::Secrets;

/// A line of up to this many bytes is shown whole.
const SHORT_LINE: usize = 300;
/// Bytes shown on each side of a match in a longer line.
const MARGIN: usize = 100;
/// Once this many bytes of a line are shown, its later matches are left out.
const ENOUGH: usize = 1000;

/// The line, or if it is long, the text around its matches.
pub fn excerpt(line: &str, matcher: &RegexMatcher, secrets: &Secrets) -> String {
    if line.len() <= SHORT_LINE {
        return secrets.hide(line).into_owned();
    }
    let (mut parts, mut has_more) = (Vec::<Range<usize>>::new(), false);
    // This matcher never fails.
    let _ = matcher.find_iter(line.as_bytes(), |found| {
        has_more = parts.iter().map(Range::len).sum::<usize>() >= ENOUGH;
        if has_more {
            return false;
        }
        // Each end on its own, because a match may be as long as the line.
        for place in [found.start(), found.end()] {
            let start = line.floor_char_boundary(place.saturating_sub(MARGIN));
            let end = line.floor_char_boundary(place + MARGIN);
            match parts.last_mut() {
                Some(last) if start <= last.end => last.end = end,
                _ => parts.push(start..end),
            }
        }
        true
    });
    let (mut text, mut shown_to) = (String::new(), 0);
    for part in parts {
        text += if part.start > 0 { "…" } else { "" };
        shown_to = part.end;
        text += &secrets.hide_part(line.as_bytes(), part);
    }
    text += if shown_to < line.len() { "…" } else { "" };
    text + if has_more { " [more matches in this line]" } else { "" }
}
