//! What every wire refuses.

use std::collections::HashSet;

use super::{Item, Verdict, Wire};
use crate::Request;

pub fn check(request: &Request) -> Verdict {
    let body = &request.json;
    require!(body.is_object(), "the body is not a JSON object");
    require!(!request.model().is_empty(), "model is required");
    require!(body["stream"] == true, "the mock only streams");
    for other in Wire::ALL.into_iter().filter(|&other| other != request.wire) {
        require!(!request.mentions(&other.mark()), "reasoning from another wire, {other:?}");
    }
    check_tools(request)?;
    check_history(request.wire, &request.wire.items(body))
}

fn check_tools(request: &Request) -> Verdict {
    let mut names = HashSet::new();
    for name in request.tool_names() {
        require!(is_portable(&name), "bad tool name `{name}`");
        require!(names.insert(name), "tool names must be unique");
    }
    let field = if request.wire == Wire::Anthropic { "input_schema" } else { "parameters" };
    for schema in request.tools().map(|tool| &tool[field]) {
        let combines = ["oneOf", "anyOf", "allOf"].iter().any(|word| schema.get(word).is_some());
        require!(schema["type"] == "object" && !combines, "a schema's root must be a plain object");
    }
    let has_choice = request.json.get("tool_choice").is_some();
    require!(!has_choice || !names.is_empty(), "tool_choice needs tools");
    Ok(())
}

fn check_history(wire: Wire, items: &[Item]) -> Verdict {
    let mut seen = HashSet::new();
    let mut open = HashSet::new();
    let mut in_results = false;
    for item in items {
        let is_result = matches!(item, Item::Result(_));
        if matches!(item, Item::User(_)) || (in_results && !is_result) {
            require!(open.is_empty(), "no result right after the calls {open:?}");
        }
        in_results = is_result;
        match item {
            Item::User(text) | Item::Assistant(text) => {
                require!(!text.trim().is_empty(), "blank text");
            }
            Item::Call { id, name } => {
                require!(is_portable(name), "bad tool name `{name}`");
                require!(is_portable(id), "bad call id `{id}`");
                // A compatible server that reuses ids from turn to turn also takes them back.
                let is_new = seen.insert(id) || wire == Wire::Chat;
                require!(open.insert(id) && is_new, "repeated call id `{id}`");
            }
            Item::Result(result) => {
                require!(open.remove(&result.id), "the result `{}` has no call", result.id);
            }
            Item::Reasoning => {}
        }
    }
    require!(open.is_empty(), "no result right after the calls {open:?}");
    let awaits_model = matches!(items.last(), Some(Item::User(_) | Item::Result(_)));
    require!(awaits_model, "the history must end with the user or a result");
    Ok(())
}

fn is_portable(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
