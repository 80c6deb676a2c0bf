//! `.env` files. Names are read in any letter case, and the process's environment is left alone.

use std::{io, path::Path};

use platform::Variables;

use crate::{Error, Result};

const SIZE_LIMIT: u64 = 1 << 20;

/// The user's own file, where every line counts.
pub(crate) fn read_trusted(path: &Path, environment: &Variables) -> Result<Variables> {
    let unreadable = |source| Error::SettingsFile { path: path.to_owned(), source };
    let text = platform::file::read_text_if_present(path, SIZE_LIMIT).map_err(unreadable)?;
    let text = text.unwrap_or_default();
    let variables: Variables = parse(&text).collect::<Result<_, _>>().map_err(|error| {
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
    })?;
    // An unset name would expand to nothing, and so cut a key that holds a `$` short.
    let is_set = |name: &str| environment.contains_key(name) || variables.contains_key(name);
    match text.lines().position(|line| expansions(line).any(|name| !is_set(name))) {
        Some(at) => Err(unreadable(io::Error::other(format!(
            "line {} has a $ before a name that is not set; put the value in single quotes",
            at + 1
        )))),
        None => Ok(variables),
    }
}

/// A project's file, which anyone may have written, for any program. What cannot be read is
/// passed over, and so is a value that would be expanded: `KEY=$OTHER_KEY` could send one of the
/// user's secrets to another provider.
pub(crate) fn read_untrusted(path: &Path) -> Variables {
    let text = platform::file::read_text_if_present(path, SIZE_LIMIT).ok().flatten();
    let is_literal = |line: &&str| expansions(line).next().is_none();
    text.unwrap_or_default().lines().filter(is_literal).flat_map(parse).flatten().collect()
}

/// The names after each `$` in a line's value, unless single quotes make it literal.
fn expansions(line: &str) -> impl Iterator<Item = &str> {
    let assignment = line.split_once('=').filter(|_| !line.trim_start().starts_with('#'));
    let value = assignment.map_or("", |(_, value)| value.trim());
    let quoted = value.strip_prefix('\'').and_then(|value| value.strip_suffix('\''));
    let is_literal = quoted.is_some_and(|inside| !inside.replace(r"'\''", "").contains('\''));
    let after_dollars = if is_literal { "" } else { value }.split('$').skip(1);
    after_dollars.filter_map(|rest| {
        rest.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next()
    })
}

/// Replaces the lines that set these names, or adds them. A file that cannot be read is kept.
pub(crate) fn save(home: &Path, pairs: &[(&str, &str)]) -> Result<()> {
    let path = home.join(".env");
    let is_replaced = |line: &str| {
        let name = line.split('=').next().and_then(|name| name.split_whitespace().last());
        !line.trim_start().starts_with('#')
            && pairs.iter().any(|(new, _)| name.is_some_and(|name| name.eq_ignore_ascii_case(new)))
    };
    let write = || {
        let _turn = platform::file::take_turn(home)?;
        let former = platform::file::read_text_if_present(&path, SIZE_LIMIT)?.unwrap_or_default();
        platform::file::replace_private(&path, |file| {
            for line in former.lines().filter(|line| !is_replaced(line)) {
                writeln!(file, "{line}")?;
            }
            pairs.iter().try_for_each(|(name, value)| writeln!(file, "{name}={}", quoted(value)))
        })
    };
    write().map_err(|source| Error::SettingsUnsaved { path: path.clone(), source })
}

fn quoted(value: &str) -> String {
    if value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c)) {
        return value.to_owned();
    }
    format!("'{}'", value.replace('\'', r"'\''"))
}

fn parse(text: &str) -> impl Iterator<Item = dotenvy::Result<(String, String)>> {
    dotenvy::from_read_iter(text.as_bytes())
        .map(|pair| pair.map(|(name, value)| (name.to_ascii_uppercase(), value)))
}
