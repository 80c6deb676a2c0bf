//! The marks at the start of a line that say what kind of block it belongs to.

/// The columns of leading white space, with four to a tab as in CommonMark.
pub fn indent(line: &str) -> usize {
    line.bytes().map_while(blank_columns).sum()
}

/// Removes up to `columns` of leading white space.
pub fn dedent(mut line: &str, mut columns: usize) -> &str {
    while columns > 0
        && let Some(removed) = line.bytes().next().and_then(blank_columns)
    {
        columns = columns.saturating_sub(removed);
        line = &line[1..];
    }
    line
}

fn blank_columns(byte: u8) -> Option<usize> {
    match byte {
        b' ' => Some(1),
        b'\t' => Some(4),
        _ => None,
    }
}

/// What follows the `>` of a quote.
pub fn quote(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('>').map(|rest| dedent(rest, 1))
}

/// A list item's bullet or number, and what follows it.
pub fn item(line: &str) -> Option<(&str, &str)> {
    let (marker, rest) = line.trim_start().split_once([' ', '\t'])?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| {
        (1..=9).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    });
    let is_bullet = matches!(marker, "-" | "*" | "+") && !is_rule(line);
    (is_number || is_bullet).then_some((marker, rest))
}

/// A heading's level and title.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let (marker, title) = line.trim_start().split_once(' ')?;
    (marker.len() <= 6 && marker.bytes().all(|byte| byte == b'#')).then_some((marker.len(), title))
}

pub fn is_rule(line: &str) -> bool {
    let marks = || line.chars().filter(|c| !c.is_whitespace());
    ['-', '*', '_'].iter().any(|&mark| marks().all(|c| c == mark)) && marks().count() >= 3
}

/// A code fence's run of backticks or tildes, and what follows it.
pub fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let run = &line[..line.len() - info.len()];
    (run.len() >= 3 && !info.contains('`')).then_some((run, info.trim_start()))
}
