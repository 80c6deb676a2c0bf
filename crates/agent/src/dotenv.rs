//! `.env` files. Names are read in any letter case, and the process's environment is left alone.

use std::{io, path::Path};

use platform::Variables;

use crate::{Error, Result};

const SIZE_LIMIT: u64 = 1 << 20;

/// The user's own file, where every line counts.
pub(crate) fn read_trusted(path: &Path) -> Result<Variables> {
    let unreadable = |source| Error::SettingsFile { path: path.to_owned(), source };
    let text = platform::file::read_text_if_present(path, SIZE_LIMIT).map_err(unreadable)?;
    let text = text.unwrap_or_default();
    parse(&text).collect::<Result<_, _>>().map_err(|error| {
        // The line itself may hold a key, so it is only numbered.
        let faulty = |line: &str| match &error {
            dotenvy::Error::LineParse(fault, _) => {
                fault.lines().next().is_some_and(|fault| line.contains(fault))
            }
            _ => false,
        };
        let line = text
            .lines()
            .position(faulty)
            .map_or("a line".to_owned(), |at| format!("line {}", at + 1));
        unreadable(io::Error::other(format!(
            "{line} is not NAME=value; quote a value that has spaces"
        )))
    })
}

/// A project's file, which anyone may have written, for any program. What cannot be read is
/// passed over, and so is a value that would be expanded: `KEY=$OTHER_KEY` could send one of the
/// user's secrets to another provider.
pub(crate) fn read_untrusted(path: &Path) -> Variables {
    let text = platform::file::read_text_if_present(path, SIZE_LIMIT).ok().flatten();
    let is_literal = |line: &&str| {
        let value = line.split_once('=').map_or("", |(_, value)| value.trim());
        let quoted = value.strip_prefix('\'').and_then(|value| value.strip_suffix('\''));
        !value.contains('$') || quoted.is_some_and(|inside| !inside.contains('\''))
    };
    text.unwrap_or_default().lines().filter(is_literal).flat_map(parse).flatten().collect()
}

fn parse(text: &str) -> impl Iterator<Item = dotenvy::Result<(String, String)>> {
    dotenvy::from_read_iter(text.as_bytes())
        .map(|pair| pair.map(|(name, value)| (name.to_ascii_uppercase(), value)))
}
