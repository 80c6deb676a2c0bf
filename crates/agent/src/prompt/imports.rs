//! `@path` in a `CLAUDE.md`.

use pulldown_cmark::{Event, Parser, Tag};

/// The paths that `text` names outside its code and comments. Some may be mere words, as `@team` is.
pub(super) fn named_in(text: &str) -> Vec<String> {
    let mut prose = String::new();
    let mut copied = 0;
    for (event, range) in Parser::new(text).into_offset_iter() {
        let is_comment = || text[range.clone()].trim_start().starts_with("<!--");
        let is_skipped = match event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => is_comment(),
            _ => false,
        };
        if is_skipped && range.start >= copied {
            prose.extend([&text[copied..range.start], " "]);
            copied = range.end;
        }
    }
    prose += &text[copied..];
    // A space in a path is escaped. No text file has a NUL, so that can stand in for it.
    let prose = prose.replace("\\ ", "\0");
    let path = |word: &str| {
        let path = word.trim_start_matches(['(', '[', '*', '"']).strip_prefix('@')?;
        let path = path.split(['#', ']']).next()?;
        let path = path.trim_end_matches([',', '.', ';', ':', '!', '?', ')', '*', '"']);
        (!path.is_empty()).then(|| path.replace('\0', " "))
    };
    prose.split_whitespace().filter_map(path).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_found_in_prose_alone() {
        let text = "@a_b_.md, (@../c.md#top) **@my\\ d.md**\r\nme@mail.org ` @span` <!-- @old -->\n\n\
                    ```\n@fenced\n```\n- see @e.";
        assert_eq!(super::named_in(text), ["a_b_.md", "../c.md", "my d.md", "e"]);
    }
}
