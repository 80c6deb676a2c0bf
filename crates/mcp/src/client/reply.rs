//! A tool's result, as text and images.

use rmcp::model::CallToolResult;
use serde_json::{Value, json};

/// It is whole, and may hold secrets.
pub struct Reply {
    pub text: String,
    /// In base64. An error has none, since providers refuse them there.
    pub images: Vec<String>,
    structured: Option<Value>,
    pub is_error: bool,
    /// A line with the tool's schema. Many servers report wrong arguments like any other error.
    schema: String,
}

impl Reply {
    pub(super) fn new(result: CallToolResult, schema: String) -> Self {
        let blocks: Vec<_> = result.content.iter().map(|block| json!(block)).collect();
        let text = blocks.iter().map(text_of).collect::<Vec<_>>().join("\n");
        let is_error = result.is_error == Some(true);
        let images = blocks.iter().filter(|block| !is_error && block["type"] == "image");
        let images = images.filter_map(|it| it["data"].as_str()).map(str::to_owned).collect();
        Self { text, images, structured: result.structured_content, is_error, schema }
    }

    pub(super) fn error(message: &str, schema: String) -> Self {
        let (text, images) = (message.to_owned(), Vec::new());
        Self { text, images, structured: None, is_error: true, schema }
    }

    /// The official TypeScript and Python libraries report that as the tool's own error.
    pub(super) fn blames_arguments(&self) -> bool {
        let message = self.text.trim_start_matches("MCP error -32602: ");
        self.is_error && message.starts_with("Input validation error")
    }

    /// The structured result, unless the text is a document that says the same.
    pub fn json(&self) -> Option<String> {
        let is_document = self.text.trim_start().starts_with(['{', '[']);
        self.structured
            .as_ref()
            .filter(|it| !(is_document && repeats(it, &self.text)))
            .map(Value::to_string)
    }

    /// All that a model needs of it besides the images.
    pub fn for_model(&self) -> String {
        let json = self.structured.as_ref().filter(|it| !repeats(it, &self.text));
        let json = json.map(Value::to_string);
        let json = json.filter(|json| !self.images.iter().any(|image| json.contains(image)));
        let parts = [Some(&*self.text), json.as_deref(), self.is_error.then_some(&*self.schema)];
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
        (None, None, _) if block["type"] == "image" => "[an image]".to_owned(),
        (None, None, kind) => format!("[{} left out]", kind.unwrap_or("data")),
    }
}
