//! The files of skills and commands, and the imports of a `CLAUDE.md`.

// These are private to `agent`, and use nothing else of it.
#[path = "../../crates/agent/src/prompt/library/arguments.rs"]
mod arguments;
#[path = "../../crates/agent/src/prompt/imports.rs"]
mod imports;
#[path = "../../crates/agent/src/prompt/library/page.rs"]
mod page;

use page::Page;

pub fn check(text: &str) {
    assert!(imports::named_in(text).len() <= text.matches('@').count());
    let first_line = text.lines().next().unwrap_or_default();
    assert_eq!(arguments::fill("$ARGUMENTS", first_line, false), first_line);

    let Some(page) = Page::parse(text) else { return };
    assert!(text.trim_end().ends_with(page.body));
    for value in ["name", "description"].into_iter().filter_map(|key| page.field(key)) {
        assert!(!value.is_empty() && !value.contains(['\n', '\r']));
    }
    let filled = arguments::fill(page.body, "first 'and second'", true);
    assert!(filled.contains("first") && filled.contains("and second"));
}
