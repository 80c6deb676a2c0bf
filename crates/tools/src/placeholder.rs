//! The model sees `${NAME}` where a file has a secret, and must not write that over it.

use std::collections::HashMap;

use platform::{Secret, Secrets};

use crate::failure::Failure;

/// Fails if a change removes a line that holds a secret and adds one with its placeholder.
pub fn check_kept(before: &str, after: &str, secrets: &Secrets) -> Result<(), Failure> {
    if !secrets.known().iter().any(|secret| after.contains(&secret.placeholder())) {
        return Ok(());
    }
    let (removed, added) = (lines_not_in(before, after), lines_not_in(after, before));
    let still_held = secrets.held_in(added.as_bytes());
    let shown_before = secrets.hide(&removed);
    let is_overwritten = |secret: &&Secret| {
        let placeholder = secret.placeholder();
        // The lines that changed may have held that very text before.
        let is_more_common =
            added.matches(&placeholder).count() > removed.matches(&placeholder).count();
        let is_in_its_place = || {
            let mut lines = shown_before.lines().filter(|line| line.contains(&placeholder));
            lines.any(|line| added.contains(line) && !removed.contains(line))
        };
        !still_held.contains(secret) && (is_more_common || is_in_its_place())
    };
    match secrets.held_in(removed.as_bytes()).into_iter().find(is_overwritten) {
        Some(secret) => Err(Failure::Placeholder(secret.placeholder())),
        None => Ok(()),
    }
}

/// Why `old` was not found, if it is that it quotes a placeholder.
pub fn quoted_in(old: &str, text: &str, secrets: &Secrets) -> Option<Failure> {
    let mut placeholders = secrets.held_in(text.as_bytes()).into_iter().map(Secret::placeholder);
    placeholders.find(|placeholder| old.contains(placeholder)).map(Failure::Placeholder)
}

/// The lines of `text` that `other` lacks, or has less often.
fn lines_not_in(text: &str, other: &str) -> String {
    let mut spare = HashMap::<_, isize>::new();
    other.lines().for_each(|line| *spare.entry(line).or_default() += 1);
    let is_extra = |line: &&str| {
        spare.get_mut(*line).is_none_or(|count| {
            *count -= 1;
            *count < 0
        })
    };
    text.lines().filter(is_extra).flat_map(|line| [line, "\n"]).collect()
}
