//! Lists that have columns.

use std::io::{self, IsTerminal};

use platform::text::strip_escapes;

use crate::tty::console;

/// A pipe gets each record on one line. A window gets what is too wide for it folded.
pub fn say<const N: usize>(header: [&str; N], rows: Vec<[String; N]>, if_none: &str) {
    if rows.is_empty() {
        return console::say(if_none);
    }
    let flatten = |cell: String| strip_escapes(&cell).replace(['\n', '\t'], " ");
    let records: Vec<_> =
        [header.map(String::from)].into_iter().chain(rows).map(|row| row.map(flatten)).collect();
    console::say(&render::columns(&records, window_width().unwrap_or(usize::MAX)).join("\n"));
}

fn window_width() -> Option<usize> {
    let (columns, _) = io::stdout().is_terminal().then(crossterm::terminal::size)?.ok()?;
    (columns > 0).then_some(columns.into())
}
