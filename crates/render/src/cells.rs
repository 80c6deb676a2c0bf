//! Measuring and cutting rows by terminal cells.

use std::iter;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB_STOP: usize = 8;

/// The cells that a row takes, ignoring its styles.
pub fn width(row: &str) -> usize {
    pieces(row).map(|(_, cells)| cells).sum()
}

/// Cuts a row to `width` cells, marking a cut with `…`. Tabs become spaces, and styles are closed.
pub fn fit(row: &str, width: usize) -> String {
    let mut fitted = String::new();
    let mut used = 0;
    let mut room_for_ellipsis = 0;
    for (piece, cells) in pieces(row) {
        used += cells;
        if used > width {
            fitted.truncate(room_for_ellipsis);
            fitted.extend((width > 0).then_some('…'));
            break;
        }
        match piece {
            "\t" => fitted.extend(iter::repeat_n(' ', cells)),
            _ => fitted.push_str(piece),
        }
        if used < width {
            room_for_ellipsis = fitted.len();
        }
    }
    let reset = anstyle::Reset.to_string();
    if fitted.rfind('\x1b').is_some_and(|last| !fitted[last..].starts_with(&reset)) {
        fitted.push_str(&reset);
    }
    fitted
}

/// The SGR sequences, tabs and graphemes of a row, each with its cells. Other controls are dropped.
fn pieces(mut rest: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut column = 0;
    iter::from_fn(move || {
        loop {
            let (piece, cells) = match leading_sgr(rest) {
                Some(sgr) => (sgr, Some(0)),
                None => match rest.graphemes(true).next()? {
                    "\t" => ("\t", Some(TAB_STOP - column % TAB_STOP)),
                    control if control.starts_with(char::is_control) => (control, None),
                    grapheme => (grapheme, Some(grapheme.width())),
                },
            };
            rest = &rest[piece.len()..];
            if let Some(cells) = cells {
                column += cells;
                return Some((piece, cells));
            }
        }
    })
}

fn leading_sgr(text: &str) -> Option<&str> {
    let after = text
        .strip_prefix("\x1b[")?
        .trim_start_matches(|c| matches!(c, '0'..=';'))
        .strip_prefix('m')?;
    Some(&text[..text.len() - after.len()])
}
