//! How deep JSON from outside may nest. The parser reads 128 levels, and the records that such
//! JSON is stored in add their own: without a margin, an entry could be written and never read.

use serde_json::Value;

const DEEPEST_ARGUMENTS: usize = 112;
/// For a part of a session file, which may hold arguments.
pub const DEEPEST_PART: usize = 120;

/// Arguments that do not fit are kept as text, like those that are not valid JSON.
pub fn arguments_fit(arguments: &Value) -> bool {
    depth(arguments) <= DEEPEST_ARGUMENTS
}

pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
