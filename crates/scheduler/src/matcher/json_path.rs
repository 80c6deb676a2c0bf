//! Follows a JSONPath through a document's text, since a tree takes 30 times the room.
//!
//! The library checks the path, and judges each name and filter against one child at a time.

use serde_json::{Value, json};
use serde_json_path::{JsonPath, ParseError};
use transcript::nesting::depth;

use super::json_text::{each_item, members};

#[derive(Debug)]
pub enum Path {
    Segments(Vec<Segment>),
    /// A filter refers to the root, so no child can be judged alone.
    Whole(JsonPath),
}

#[derive(Debug)]
pub struct Segment {
    descends: bool,
    selectors: Vec<Selector>,
}

#[derive(Debug)]
enum Selector {
    All,
    Name(JsonPath),
    Index(i64),
    Slice { start: Option<i64>, end: Option<i64>, step: i64 },
    Filter { path: JsonPath, text: String, reads_only_members: bool },
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Member(&'a str),
    Item { index: i64, length: i64 },
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let whole = JsonPath::parse(text)?;
        if unquoted(text).skip(1).any(|(_, character)| character == '$') {
            return Ok(Self::Whole(whole));
        }
        segments(text).map(Self::Segments)
    }

    /// Whether `document` is JSON, and the text of some value that the path finds passes `test`.
    pub fn finds(&self, document: &str, test: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Segments(segments) => {
                depth(document).is_ok() && search(document.trim(), segments, &[0], test)
            }
            Self::Whole(path) => serde_json::from_str(document)
                .is_ok_and(|tree| path.query(&tree).iter().any(|value| test(&value.to_string()))),
        }
    }
}

/// `passed` has, for each way that leads to `json`, how many segments that way has used.
fn search(json: &str, segments: &[Segment], passed: &[usize], test: &dyn Fn(&str) -> bool) -> bool {
    if passed.contains(&segments.len()) && test(json) {
        return true;
    }
    if passed.iter().all(|&count| count == segments.len()) {
        return false;
    }
    let search_child = |place: Place<'_>, child: &str| {
        let mut next = Vec::new();
        for (count, segment) in passed.iter().filter_map(|&it| Some((it, segments.get(it)?))) {
            let is_selected = segment.selectors.iter().any(|it| it.selects(place, child));
            next.extend(segment.descends.then_some(count));
            next.extend(is_selected.then_some(count + 1));
        }
        next.dedup();
        search(child, segments, &next, test)
    };
    let (mut length, mut index, mut found) = (0, 0, false);
    each_item(json, |_| length += 1);
    each_item(json, |item| {
        found = found || search_child(Place::Item { index, length }, item);
        index += 1;
    });
    found || members(json).iter().any(|(name, value)| search_child(Place::Member(name), value))
}

/// Takes apart a path that is known to be valid.
fn segments(path: &str) -> Result<Vec<Segment>, ParseError> {
    let mut starts: Vec<_> = outermost(path).filter(|(_, it)| matches!(it, '.' | '[')).collect();
    starts.retain(|&(at, _)| !path[..at].ends_with('.'));
    let ends = starts.iter().skip(1).map(|&(at, _)| at).chain([path.len()]);
    let segment = |(&(start, _), end): (&(usize, char), usize)| {
        let text = path[start..end].trim_ascii();
        let body = text.trim_start_matches('.').trim_ascii();
        let selectors = match body.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(list) => selectors(list)?,
            None if body == "*" => vec![Selector::All],
            None => vec![Selector::Name(JsonPath::parse(&format!("$.{body}"))?)],
        };
        Ok(Segment { descends: text.starts_with(".."), selectors })
    };
    starts.iter().zip(ends).map(segment).collect()
}

fn selectors(list: &str) -> Result<Vec<Selector>, ParseError> {
    let commas = outermost(list).filter(|&(_, it)| it == ',').map(|(at, _)| at);
    let mut start = 0;
    let selector = |end| {
        let text = list[start..end].trim_ascii();
        start = end + 1;
        Selector::parse(text)
    };
    commas.chain([list.len()]).map(selector).collect()
}

impl Selector {
    fn parse(text: &str) -> Result<Self, ParseError> {
        let alone = || JsonPath::parse(&format!("$[{text}]"));
        Ok(if text == "*" {
            Self::All
        } else if text.starts_with(['\'', '"']) {
            Self::Name(alone()?)
        } else if text.starts_with('?') {
            let is_member = |rest: &str| {
                rest.strip_prefix("@.").is_some_and(|name| name.starts_with(is_in_name))
            };
            let reads_only_members =
                unquoted(text).all(|(at, it)| it != '@' || is_member(&text[at..]));
            Self::Filter { path: alone()?, text: text.to_owned(), reads_only_members }
        } else if let Ok(index) = text.parse() {
            Self::Index(index)
        } else {
            let mut numbers = text.split(':').map(|number| number.trim().parse().ok());
            let mut next = || numbers.next().flatten();
            Self::Slice { start: next(), end: next(), step: next().unwrap_or(1) }
        })
    }

    fn selects(&self, place: Place<'_>, child: &str) -> bool {
        let from_start = |index: i64, length| if index < 0 { index + length } else { index };
        match (self, place) {
            (Self::All, _) => true,
            (Self::Name(path), Place::Member(name)) => !path.query(&json!({name: null})).is_empty(),
            (&Self::Index(wanted), Place::Item { index, length }) => {
                from_start(wanted, length) == index
            }
            (&Self::Slice { start, end, step }, Place::Item { index, length }) => {
                let [start, end] = [start, end].map(|it| it.map(|it| from_start(it, length)));
                if step > 0 {
                    let first = start.unwrap_or(0).max(0);
                    (first..end.unwrap_or(length)).contains(&index) && (index - first) % step == 0
                } else {
                    let first = start.unwrap_or(length).min(length - 1);
                    (end.unwrap_or(-1) + 1..=first).contains(&index)
                        && (first - index).checked_rem(step) == Some(0)
                }
            }
            (Self::Filter { path, text, reads_only_members }, _) => {
                let tree = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
                let child = if *reads_only_members {
                    let named =
                        members(child).into_iter().filter(|(name, _)| text.contains(&**name));
                    named.map(|(name, value)| (name, tree(value))).collect()
                } else {
                    tree(child)
                };
                !path.query(&Value::Array(vec![child])).is_empty()
            }
            _ => false,
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

/// The characters that are in no quotes and no brackets, and the brackets that open among them.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    unquoted(text).filter(move |(_, character)| {
        let is_outermost = depth == 0;
        depth +=
            i32::from(matches!(character, '[' | '(')) - i32::from(matches!(character, ']' | ')'));
        is_outermost
    })
}

/// The characters outside string literals, with their offsets.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.char_indices().filter(move |&(_, character)| {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, _) => return true,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use std::{cell::RefCell, collections::BTreeSet};

    use proptest::{prelude::*, sample::select};

    use super::*;

    const DOCUMENT: &str = r#" {"a": 0, "b": [1, 2.0, [3, 4, 5], {"a": 6, "b": [7]}, "x", null],
        "a": {"a": [8, {"a": 9, "ab": 1e1}], "\u0062": {"a": 11, "b": 11}, "é": 12}, "]',.$": [13] } "#;

    fn segment() -> impl Strategy<Value = String> {
        let bound = || prop::option::of(-8..8_i64).prop_map(|it| it.map(|it| it.to_string()));
        let slice =
            [bound(), bound(), bound()].prop_map(|it| it.map(Option::unwrap_or_default).join(":"));
        let other = "*;'a';\"b\";0;-1;3;-9;1 : 4;']\\',.$';?@.a;?!@.b;?@.a==@.b;?@>2;?@.ab==10;?@.*;?@..a;\
            ?@[0]==3;?length(@)>2;?@.b[?@==7];?match(@, 'x$');?@.a==$.b[3].a;?count(@.a[*])==2";
        let selector = prop_oneof![1 => slice, 3 => select(other.split(';').map(String::from).collect::<Vec<_>>())];
        let list = (select(&["", " ", ".."]), prop::collection::vec(selector, 1..3))
            .prop_map(|(before, list)| format!("{before}[{}]", list.join(" , ")));
        prop_oneof![list, select(&[".a", " .b", ".é", ".*", "..a", "..*"]).prop_map(String::from)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..crate::testing::seeded() })]

        #[test]
        fn finds_what_the_library_finds_in_a_tree(segments in prop::collection::vec(segment(), 0..4)) {
            let text = format!("${}", segments.concat());
            let (library, tree) = (JsonPath::parse(&text)?, serde_json::from_str(DOCUMENT)?);
            let expected: BTreeSet<_> = library.query(&tree).iter().map(|it| it.to_string()).collect();
            let found = RefCell::new(BTreeSet::new());
            Path::parse(&text)?.finds(DOCUMENT, &|json| {
                found.borrow_mut().insert(json.parse::<Value>().unwrap().to_string());
                false
            });
            prop_assert_eq!(found.into_inner(), expected, "{}", text);
        }
    }
}
