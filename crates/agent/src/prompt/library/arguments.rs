//! `$ARGUMENTS` and its kin.

const ALL: &str = "$ARGUMENTS";

enum Placeholder {
    All,
    /// `$ARGUMENTS[N]`, which counts from 0.
    Indexed(usize),
    /// `$N`
    Numbered(usize),
}

/// Puts `arguments` where `body` asks for them, and after it if some found no place. A word that
/// was not given keeps its placeholder, which may well be a price or part of a script. Without
/// `takes_numbers`, so does every `$N`.
pub(super) fn fill(body: &str, arguments: &str, takes_numbers: bool) -> String {
    let words = shlex::split(arguments).filter(|_| !arguments.contains(['#', '\\']));
    let words = words.unwrap_or_else(|| arguments.split_whitespace().map(Into::into).collect());
    let placeholders = || {
        let found = |(at, _)| placeholder(&body[at..]).map(|(kind, length)| (at, kind, length));
        let counts = |(_, kind, _): &(_, Placeholder, _)| {
            takes_numbers || !matches!(kind, Placeholder::Numbered(_))
        };
        body.match_indices('$').filter_map(found).filter(counts)
    };
    // Claude Code counts from 0 today. Codex counts from 1, as do files for the earlier Claude Code.
    let has_zero = placeholders().any(|(_, kind, _)| matches!(kind, Placeholder::Numbered(0)));
    let (mut text, mut copied) = (String::new(), 0);
    let (mut has_all, mut is_placed) = (false, vec![false; words.len()]);
    for (at, kind, length) in placeholders() {
        let index = match kind {
            Placeholder::All => None,
            Placeholder::Indexed(index) => Some(index),
            Placeholder::Numbered(number) => Some(number - usize::from(!has_zero)),
        };
        let value = match index {
            None => {
                has_all = true;
                arguments
            }
            Some(index) => {
                let Some(word) = words.get(index) else { continue };
                is_placed[index] = true;
                word
            }
        };
        text.extend([&body[copied..at], value]);
        copied = at + length;
    }
    text += &body[copied..];
    if !has_all && is_placed.contains(&false) {
        text.extend(["\n\nARGUMENTS: ", arguments]);
    }
    text
}

/// The one that `text` begins with, and its length.
fn placeholder(text: &str) -> Option<(Placeholder, usize)> {
    let digit = |digit: &u8| usize::from(digit - b'0');
    match (text.strip_prefix(ALL).map(str::as_bytes), &text.as_bytes()[1..]) {
        (Some([b'[', index @ b'0'..=b'9', b']', ..]), _) => {
            Some((Placeholder::Indexed(digit(index)), ALL.len() + "[0]".len()))
        }
        (Some(_), _) => Some((Placeholder::All, ALL.len())),
        // Prices, such as $10, $5k, $1.50 and $5-7.
        (_, [_, next, ..]) if next.is_ascii_alphanumeric() => None,
        (_, [_, b'.' | b',' | b'-', b'0'..=b'9', ..]) => None,
        (_, [number @ b'0'..=b'9', ..]) => Some((Placeholder::Numbered(digit(number)), "$0".len())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_find_their_places_and_none_is_lost() {
        for (body, arguments, expected) in [
            ("Fix $ARGUMENTS, $ARGUMENTS", "it's \"a\"", "Fix it's \"a\", it's \"a\""),
            ("Fix $ARGUMENTS.", "", "Fix ."),
            ("Fix $ARGUMENTS $1", "$1 $ARGUMENTS", "Fix $1 $ARGUMENTS $1"),
            ("Fix", "12", "Fix\n\nARGUMENTS: 12"),
            ("$1 to $2", "a 'b c'", "a to b c"),
            ("$0 to $1", "#1 C:\\b", "#1 to C:\\b"),
            ("$ARGUMENTS[1] $3", "a b", "b $3\n\nARGUMENTS: a b"),
            ("$10, $1.50, $é, $", "a", "$10, $1.50, $é, $\n\nARGUMENTS: a"),
            ("$1k, $1-2, $1-$2, $1/x", "a b", "$1k, $1-2, a-b, a/x"),
        ] {
            assert_eq!(super::fill(body, arguments, true), expected);
        }
    }
}
