//! Joins the items that were streamed with the list that ends the stream. Servers leave items out
//! of either, and some change an item's id between the two.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::wire::json::{self, Object, field, items, text};

/// For each listed item, its place among the streamed ones, if it is there.
pub fn places(listed: &[&Object], streamed: &[Object]) -> Vec<Option<usize>> {
    let (mut places, mut is_taken) = (vec![None; listed.len()], vec![false; streamed.len()]);
    for key in [identity, content] {
        let mut free = HashMap::<_, Vec<_>>::new();
        for (place, item) in streamed.iter().enumerate().rev().filter(|(at, _)| !is_taken[*at]) {
            free.entry(key(item)).or_default().push(place);
        }
        for (item, place) in listed.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            *place = free.get_mut(&key(item)).and_then(Vec::pop);
            place.inspect(|&place| is_taken[place] = true);
        }
    }
    places
}

/// A call that is given twice must not run twice.
pub fn drop_repeated_calls(items: &mut Vec<Object>) {
    let mut seen = HashSet::new();
    items.retain(|item| {
        field(item, "call_id").is_empty() || seen.insert((identity(item), content(item)))
    });
}

/// What a message says.
pub fn words(item: &Object) -> String {
    let parts = item.get("content").map_or(&[][..], items);
    parts.iter().flat_map(|part| [text(&part["text"]), text(&part["refusal"])]).collect()
}

fn identity(item: &Object) -> String {
    let id = ["call_id", "id"].map(|key| field(item, key)).into_iter().find(|id| !id.is_empty());
    id.map_or_else(|| content(item), |id| format!("{} {id}", field(item, "type")))
}

fn content(item: &Object) -> String {
    let written = item.get("arguments").map(json::arguments_text).unwrap_or_default();
    let arguments = serde_json::from_str(&written).unwrap_or(Value::String(written));
    format!("{} {} {arguments} {}", field(item, "type"), field(item, "name"), words(item))
}
