//! The file of a skill or a command: front matter, then Markdown.
//!
//! Much front matter is not valid YAML as a whole, as in `argument-hint: [pr] [priority]` or a
//! description with a colon. So each field is read alone, and one that is not needed is not read.

use yaml_rust2::{Event, parser::Parser};

pub(super) struct Page<'t> {
    front_matter: &'t str,
    pub body: &'t str,
}

impl<'t> Page<'t> {
    /// `None` if the front matter has no end.
    pub fn parse(text: &'t str) -> Option<Self> {
        let is_fence = |line: &str| line.trim_end() == "---";
        let text = text.trim_start();
        let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| is_fence(first)) else {
            return Some(Self { front_matter: "", body: text.trim_end() });
        };
        let (front_matter, rest) = split_before(rest, is_fence);
        Some(Self { front_matter, body: rest.strip_prefix("---")?.trim() })
    }

    /// Its text on one line, unless it is missing or empty.
    pub fn field(&self, key: &str) -> Option<String> {
        let after_key = |text: &'t str| {
            let quoted = || text.strip_prefix('"')?.strip_prefix(key)?.strip_prefix('"');
            text.strip_prefix(key).or_else(quoted)?.trim_start_matches(' ').strip_prefix(':')
        };
        let (_, entry) = split_before(self.front_matter, |line| after_key(line).is_some());
        let value = after_key(entry)?;
        let (first, more) = value.split_once('\n').unwrap_or((value, ""));
        let (more, _) = split_before(more, begins_entry);
        let lines = || [first].into_iter().chain(more.lines().filter(|it| !it.starts_with('#')));
        let quoted = value.trim_start().starts_with(['"', '\'', '|', '>']);
        let text = quoted.then(|| scalar(&format!("key: {first}\n{more}"))).flatten();
        // The `#` in "fixes issue #12" is not meant as a comment.
        let bare = |line: &'t str| line.split_once(" # ").map_or(line, |(text, _)| text);
        let text = text.unwrap_or_else(|| lines().map(bare).collect::<Vec<_>>().join(" "));
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
    }
}

/// Splits before the first line that fits, or else at the end.
fn split_before<'t>(text: &'t str, fits: impl Fn(&'t str) -> bool) -> (&'t str, &'t str) {
    text.split_at(text.split_inclusive('\n').take_while(|line| !fits(line)).map(str::len).sum())
}

fn begins_entry(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| !key.trim_end().contains(char::is_whitespace))
}

/// The value of a YAML mapping with one key, if that is valid and a single text.
fn scalar(entry: &str) -> Option<String> {
    let mut parser = Parser::new_from_str(entry);
    let mut next = || parser.next_token().ok().map(|(event, _)| event);
    while !matches!(next()?, Event::Scalar(..) | Event::StreamEnd) {}
    match (next()?, next()?) {
        (Event::Scalar(value, ..), Event::MappingEnd) => Some(value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_read_as_people_write_them() {
        for (front_matter, expected) in [
            ("description: Plain", Some("Plain")),
            ("description: Use when: a PR is open", Some("Use when: a PR is open")),
            ("description: Fixes issue #12 # a comment", Some("Fixes issue #12")),
            ("description: [pr] [priority]", Some("[pr] [priority]")),
            ("description: \"Say \\\"hi\\\"\" # c\nname: x", Some("Say \"hi\"")),
            ("description: 'It''s'", Some("It's")),
            ("description: \"Ship\" means deploy", Some("\"Ship\" means deploy")),
            ("description: >-\r\n  One\r\n\r\n  two: 2\r\nname: x", Some("One two: 2")),
            ("description: |\n  One\n  ---\n  two", Some("One --- two")),
            ("description:\n  \"One\n  two\"", Some("One two")),
            ("description: One\nand two\n# comment\nname: x", Some("One and two")),
            ("tools: [unclosed\n\"description\" : After", Some("After")),
            ("metadata:\n  description: Inner", None),
            ("description:\nname: \"x\"", None),
        ] {
            let text = format!("\n--- \n{front_matter}\n---\r\nBody\n---\nmore\n");
            let page = Page::parse(&text).unwrap();
            assert_eq!(page.field("description").as_deref(), expected, "{front_matter}");
            assert_eq!(page.body, "Body\n---\nmore");
        }
    }
}
