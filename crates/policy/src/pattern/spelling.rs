//! Removes the stray quotes and spaces of a pattern that was quoted twice or pasted from a page.

const CURLY_SINGLE: [char; 3] = ['‘', '’', '‚'];
const CURLY_DOUBLE: [char; 5] = ['“', '”', '„', '«', '»'];
const INVISIBLE: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// With plain spaces and straight quotes.
pub(crate) fn plain(text: &str) -> String {
    let text = text.replace(INVISIBLE, "").replace(['\u{a0}', '\u{202f}'], " ");
    // A curly quote within a word is an apostrophe, and one within straight quotes is meant.
    let quotes_curly = text.split([' ', '=']).any(|word| word.starts_with(is_curly));
    if quotes_curly && !text.contains(['\'', '"']) {
        text.replace(CURLY_SINGLE, "'").replace(CURLY_DOUBLE, "\"")
    } else {
        text
    }
}

/// Without the quotes around the whole of it, unless they hold a program's path together.
pub(crate) fn unquoted(mut text: &str) -> &str {
    while let Some(inside) = inside_quotes(text.trim()).filter(|inside| !is_spaced_path(inside)) {
        text = inside;
    }
    text.trim()
}

pub(crate) fn is_curly(letter: char) -> bool {
    CURLY_SINGLE.contains(&letter) || CURLY_DOUBLE.contains(&letter)
}

fn inside_quotes(text: &str) -> Option<&str> {
    [&['\''][..], &['"'], &['`'], &CURLY_SINGLE, &CURLY_DOUBLE].into_iter().find_map(|marks| {
        text.strip_prefix(marks)?.strip_suffix(marks).filter(|inside| !inside.contains(marks))
    })
}

/// Such as `/opt/My App/run`, and unlike `/bin/rm -rf build/` or `./deploy prod`.
fn is_spaced_path(text: &str) -> bool {
    text.starts_with(['/', '.', '~'])
        && ![" -", " /", " .", " ~"].iter().any(|argument| text.contains(argument))
        && text.rsplit_once(' ').is_some_and(|(_, last)| last.trim_end_matches('/').contains('/'))
}
