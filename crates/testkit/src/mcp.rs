//! MCP servers to call: a program of the older revision, and a site of the newer one.

use axum::{body::Bytes, http::request::Parts, response::Response};
use serde_json::{Value, json};

use crate::server::{Server, header, response};

/// An entry of `mcpServers`. `mcp.sh` has its tools.
pub fn mcp_program() -> Value {
    json!({"command": "sh", "args": [concat!(env!("CARGO_MANIFEST_DIR"), "/src/mcp.sh")]})
}

/// Its tool `whoami` gives the `Authorization` header, without which it asks for OAuth.
pub struct McpSite(Server);

impl McpSite {
    pub fn start() -> Self {
        Self(Server::start(|head, body| Box::pin(async move { answer(&head, &body) })))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }
}

fn answer(head: &Parts, body: &Bytes) -> Response {
    let Some(user) = header(head, "authorization") else {
        return response(401, &[("www-authenticate".into(), "Bearer".into())], "");
    };
    let request: Value = serde_json::from_slice(body).unwrap_or_default();
    let mut result = match request["method"].as_str() {
        Some("server/discover") => {
            json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
        }
        Some("tools/list") => {
            json!({"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]})
        }
        Some("tools/call") => json!({"content": [{"type": "text", "text": user}]}),
        _ => return response(405, &[], ""),
    };
    result["resultType"] = json!("complete");
    if result["content"].is_null() {
        (result["ttlMs"], result["cacheScope"]) = (json!(0), json!("private"));
    }
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    response(200, &[("content-type".into(), "application/json".into())], reply.to_string())
}
