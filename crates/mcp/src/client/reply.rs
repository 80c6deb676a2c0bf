//! A tool's result, as text.

use rmcp::model::CallToolResult;
use serde_json::{Value, json};

/// It is whole, and may hold secrets.
pub struct Reply {
    pub text: String,
    structured: Option<Value>,
    pub is_error: bool,
    /// A line with the tool's schema. Servers report wrong arguments like any other error.
    schema: String,
}

impl Reply {
    pub(super) fn new(result: CallToolResult, schema: String) -> Self {
        let blocks: Vec<_> = result.content.iter().map(|block| text_of(&json!(block))).collect();
        let (text, is_error) = (blocks.join("\n"), result.is_error == Some(true));
        Self { text, structured: result.structured_content, is_error, schema }
    }

    pub(super) fn error(message: &str, schema: String) -> Self {
        Self { text: message.to_owned(), structured: None, is_error: true, schema }
    }

    /// The structured result, unless the text is a document that says the same.
    pub fn json(&self) -> Option<String> {
        let is_document = self.text.trim_start().starts_with(['{', '[']);
        self.structured
            .as_ref()
            .filter(|it| !(is_document && repeats(it, &self.text)))
            .map(Value::to_string)
    }

    /// All that a model needs of it.
    pub fn into_text(self) -> String {
        let json = self.structured.filter(|it| !repeats(it, &self.text)).map(|it| it.to_string());
        let parts = [Some(self.text), json, self.is_error.then_some(self.schema)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

/// Some libraries wrap a plain result in an object with one field.
fn repeats(json: &Value, text: &str) -> bool {
    let parsed = serde_json::from_str::<Value>(text).ok();
    let is_text = |value: &Value| value == text || Some(value) == parsed.as_ref();
    is_text(json) || json.as_object().is_some_and(|it| it.len() == 1 && it.values().all(is_text))
}

fn text_of(block: &Value) -> String {
    let part = block.get("resource").unwrap_or(block);
    match (part["text"].as_str(), part["uri"].as_str(), part["mimeType"].as_str()) {
        (Some(text), ..) => text.to_owned(),
        (None, Some(uri), _) => format!("[a resource at {uri}]"),
        (None, None, kind) => format!("[{} left out]", kind.unwrap_or("data")),
    }
}
