//! The tools as the model is told of them. Every request pays for each word here.

use serde_json::{Map, Value, json};
use transcript::ToolSpec;

pub fn specs() -> Vec<ToolSpec> {
    let text = |name| (name, "string");
    let number = |name| (name, "integer");
    vec![
        spec(
            "exec",
            "Run a bash command in the working directory, with no stdin. timeout: seconds \
             (default 120, max 600). To wait for something, use park, not sleep.",
            &[text("cmd")],
            &[number("timeout")],
        ),
        spec(
            "read",
            "Read a file as numbered lines, or list a folder. offset: first line, from 1. \
             limit: number of lines.",
            &[text("path")],
            &[number("offset"), number("limit")],
        ),
        spec(
            "write",
            "Create or replace a file, and its folders.",
            &[text("path"), text("content")],
            &[],
        ),
        spec(
            "edit",
            "Replace old with new in a file. old must match exactly, and only once unless all is \
             true. Leave out read's line numbers.",
            &[text("path"), text("old"), text("new")],
            &[("all", "boolean")],
        ),
        spec(
            "search",
            "Find lines that match a regex under path (default .), honouring .gitignore. glob \
             picks files, e.g. *.rs.",
            &[text("pattern")],
            &[text("path"), text("glob")],
        ),
    ]
}

/// Fields are pairs of a name and a JSON type.
fn spec(name: &str, about: &str, required: &[(&str, &str)], optional: &[(&str, &str)]) -> ToolSpec {
    let properties: Map<String, Value> = required
        .iter()
        .chain(optional)
        .map(|&(field, kind)| (field.into(), json!({ "type": kind })))
        .collect();
    let required: Vec<_> = required.iter().map(|(field, _)| field).collect();
    ToolSpec {
        name: name.into(),
        description: about.into(),
        parameters: json!({ "type": "object", "properties": properties, "required": required }),
    }
}
