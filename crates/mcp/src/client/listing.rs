//! A server's tools, as a model reads them.

use rmcp::model::Tool;
use serde_json::{Value, json};

/// A listing is made briefer until it fits, so that no tool is cut from it.
const ROOM: usize = 28 << 10;
const LONGEST_INSTRUCTIONS: usize = 2048;
const LONGEST_GIST: usize = 120;

pub(super) fn of(tools: &[Tool], instructions: &str) -> String {
    let forms: [fn(&Tool) -> String; 3] = [in_full, in_brief, signature];
    let mut listings =
        forms.iter().map(|form| tools.iter().map(form).collect::<Vec<_>>().join("\n"));
    let listing = listings.find(|it| it.len() <= ROOM).unwrap_or_else(|| names(tools));
    let instructions = &instructions[..instructions.floor_char_boundary(LONGEST_INSTRUCTIONS)];
    let count = if tools.len() == 1 { "1 tool".into() } else { format!("{} tools", tools.len()) };
    format!("{count}\n{listing}\n\n{instructions}").trim_end().to_owned()
}

pub(super) fn names(tools: &[Tool]) -> String {
    tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ")
}

pub(super) fn schema(tool: &Tool) -> String {
    format!("The arguments of {}: {}", tool.name, json!(*tool.input_schema))
}

pub(super) fn required(tool: &Tool) -> impl Iterator<Item = &str> {
    let names = tool.input_schema.get("required").and_then(Value::as_array);
    names.into_iter().flatten().filter_map(Value::as_str)
}

fn in_full(tool: &Tool) -> String {
    format!("{}: {}\n  {}", tool.name, description(tool), schema(tool))
}

fn in_brief(tool: &Tool) -> String {
    let gist = description(tool).lines().next().unwrap_or_default();
    format!("{}: {}", signature(tool), &gist[..gist.floor_char_boundary(LONGEST_GIST)])
}

/// Such as `search(query, limit?)`.
fn signature(tool: &Tool) -> String {
    let fields = tool.input_schema.get("properties").and_then(Value::as_object);
    let marked = |name: &String| match required(tool).any(|it| it == name) {
        true => name.clone(),
        false => format!("{name}?"),
    };
    let fields: Vec<_> = fields.into_iter().flat_map(|it| it.keys()).map(marked).collect();
    format!("{}({})", tool.name, fields.join(", "))
}

fn description(tool: &Tool) -> &str {
    tool.description.as_deref().unwrap_or_default().trim()
}
