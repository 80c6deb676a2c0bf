//! Emphasis, code spans and links within one line.

use anstyle::Style;
use platform::text::{reveal_controls, strip_escapes};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{
    style::{ACCENT, DIM},
    styled::Styled,
};

/// A longer line is data rather than prose, and its syntax tree would take much memory.
const MAX_PARSED_BYTES: usize = 32 * 1024;

/// Put first, this makes any line a paragraph, and as white space it leaves emphasis alone.
const PARAGRAPH_PREFIX: char = '\u{a0}';

pub fn inline(line: &str, base: Style) -> Styled {
    let mut styled = Styled::default();
    if line.len() > MAX_PARSED_BYTES {
        styled.push(base, &without_controls(line));
        return styled;
    }
    let source = format!("{PARAGRAPH_PREFIX}{line}");
    let mut styles = Vec::new();
    let mut links = Vec::new();
    for (event, range) in Parser::new_ext(&source, Options::empty()).into_offset_iter() {
        let style = styles.last().copied().unwrap_or(base);
        match event {
            Event::Start(Tag::Emphasis) => styles.push(style.italic()),
            Event::Start(Tag::Strong) => styles.push(style.bold()),
            Event::End(TagEnd::Emphasis | TagEnd::Strong) => drop(styles.pop()),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                links.push((styled.text().len(), without_controls(&dest_url)));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if let Some((start, url)) = links.pop()
                    && !url.is_empty()
                    && styled.text()[start..] != url
                {
                    styled.push(DIM, &format!(" ({url})"));
                }
            }
            // The backticks stay, since without colour nothing else shows where a command ends.
            Event::Code(code) => {
                styled.push(DIM, "`");
                styled.push(ACCENT.effects(style.get_effects()), &without_controls(&code));
                styled.push(DIM, "`");
            }
            Event::Text(text) if range.start == 0 => {
                styled.push(style, &without_controls(text.trim_start_matches(PARAGRAPH_PREFIX)));
            }
            // What looks like HTML is most often a type or a placeholder, as in `Vec<T>`.
            Event::Text(text) | Event::InlineHtml(text) => {
                styled.push(style, &without_controls(&text))
            }
            _ => {}
        }
    }
    styled
}

/// The parser decodes entities such as `&#27;`, so its output needs cleaning again.
fn without_controls(text: &str) -> String {
    reveal_controls(&strip_escapes(text)).replace(['\n', '\t'], " ")
}
