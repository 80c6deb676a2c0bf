//! A call of `mcp`, the one tool through which a model reaches every server.

use serde::Deserialize;
use serde_json::{Map, Value};

const FORM: &str = r#"Call mcp as {"server":"<name>","tool":"<name>","arguments":{<the tool's arguments>}}, or with only the server to list its tools."#;

pub struct McpCall {
    pub server: String,
    /// `None` asks for the list of tools.
    pub tool: Option<String>,
    pub arguments: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    server: String,
    tool: Option<String>,
    #[serde(default)]
    arguments: Value,
}

impl McpCall {
    pub(super) fn read(call: &Value) -> Result<Self, String> {
        let refuse = |error: serde_json::Error| format!("not run: {error}. {FORM}");
        let Written { server, tool, arguments } = Written::deserialize(call).map_err(refuse)?;
        let arguments = match arguments {
            Value::Null => Ok(Map::new()),
            Value::String(json) if json.trim().is_empty() => Ok(Map::new()),
            Value::String(json) => serde_json::from_str(&json),
            object => serde_json::from_value(object),
        };
        let tool = tool.filter(|name| !name.trim().is_empty());
        Ok(Self { server, tool, arguments: arguments.map_err(refuse)? })
    }

    pub(super) fn subject(&self) -> String {
        format!("{} {}", self.server, self.tool.as_deref().unwrap_or("(list its tools)"))
    }

    /// Every argument, for the user who is asked.
    pub(super) fn details(&self) -> Vec<String> {
        self.arguments.iter().map(|(name, value)| format!("{name}: {value}")).collect()
    }
}
