//! A change to a file, shown for approval: nothing is cut and nothing is hidden.

use std::time::{Duration, Instant};

use platform::text::reveal_controls;
use similar::{Algorithm, ChangeTag};

use crate::style::{BAD, DIM, GOOD, PLAIN, paint};

const CONTEXT_LINES: usize = 2;
/// After this the search returns a diff that is correct, but may be longer than it need be.
const SEARCH_TIME: Duration = Duration::from_millis(100);

/// A unified diff. Removed lines carry their old number, and all others their new one.
pub fn diff(before: &str, after: &str) -> Vec<String> {
    let old: Vec<_> = before.split_inclusive('\n').collect();
    let new: Vec<_> = after.split_inclusive('\n').collect();
    let digits = old.len().max(new.len()).to_string().len();
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let edits = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let mut rows = Vec::new();
    for hunk in similar::group_diff_ops(edits, CONTEXT_LINES) {
        if !rows.is_empty() {
            rows.push(paint(DIM, &format!("{:>digits$}", "⋮")));
        }
        for change in hunk.iter().flat_map(|edit| edit.iter_changes(&old, &new)) {
            let number = change.new_index().or(change.old_index()).unwrap_or(0) + 1;
            let line = change.value();
            let gutter = paint(DIM, &format!("{number:>digits$}"));
            rows.push(format!("{gutter} {}", signed(change.tag(), line)));
            if !line.ends_with('\n') && change.tag() != ChangeTag::Equal {
                rows.push(paint(DIM, &format!(r"{:digits$} \ no newline at end of file", "")));
            }
        }
    }
    rows
}

fn signed(tag: ChangeTag, line: &str) -> String {
    let line = reveal_controls(line.trim_end_matches('\n'));
    let (sign, style) = match tag {
        ChangeTag::Equal => return paint(PLAIN, &format!("  {line}")),
        ChangeTag::Delete => ('-', BAD),
        ChangeTag::Insert => ('+', GOOD),
    };
    let text = line.trim_end_matches([' ', '\t']);
    let trailing = line[text.len()..].replace(' ', "·").replace('\t', "→");
    paint(style, &format!("{sign} {text}")) + &paint(DIM, &trailing)
}
