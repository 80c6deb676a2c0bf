//! A tool's result, as text.

use rmcp::model::CallToolResult;
use serde_json::{Value, json};

/// It is whole, and may hold secrets.
pub struct Reply {
    pub text: String,
    /// The structured result, unless the text says the same.
    pub json: Option<String>,
    pub is_error: bool,
    /// A line with the tool's schema. Servers report wrong arguments like any other error.
    pub schema: String,
}

impl Reply {
    pub(super) fn new(result: CallToolResult, schema: String) -> Self {
        let blocks: Vec<_> = result.content.iter().map(|block| text_of(&json!(block))).collect();
        let text = blocks.join("\n");
        let json = result.structured_content.filter(|json| !repeats(json, &text));
        let is_error = result.is_error == Some(true);
        Self { text, json: json.map(|json| json.to_string()), is_error, schema }
    }

    pub(super) fn error(message: &str, schema: String) -> Self {
        Self { text: message.to_owned(), json: None, is_error: true, schema }
    }
}

/// Some libraries wrap a plain result in an object with one field.
fn repeats(json: &Value, text: &str) -> bool {
    let parsed = serde_json::from_str::<Value>(text).ok();
    let is_text = |value: &Value| value == text || Some(value) == parsed.as_ref();
    let wraps = json.as_object().is_some_and(|it| it.len() == 1 && it.values().all(is_text));
    is_text(json) || wraps && parsed.as_ref().is_some_and(|it| it.is_object() || it.is_array())
}

fn text_of(block: &Value) -> String {
    let part = block.get("resource").unwrap_or(block);
    match (part["text"].as_str(), part["uri"].as_str(), part["mimeType"].as_str()) {
        (Some(text), ..) => text.to_owned(),
        (None, Some(uri), _) => format!("[a resource at {uri}]"),
        (None, None, kind) => format!("[{} left out]", kind.unwrap_or("data")),
    }
}
