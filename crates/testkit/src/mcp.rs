//! MCP servers to call: a program of the older revision, and a site of the newer one.

use axum::{body::Bytes, http::request::Parts, response::Response};
use serde_json::{Value, json};

use crate::server::{Server, header, response};

/// An entry of `mcpServers`. `mcp.sh` has its tools.
pub fn mcp_program() -> Value {
    json!({"command": "sh", "args": [concat!(env!("CARGO_MANIFEST_DIR"), "/src/mcp.sh")]})
}

/// Its tool `whoami` gives the `Authorization` header, or the `result` among its arguments, or in a
/// later round its `requestState`. Without that header it asks for OAuth, at `/open` only for a call.
/// `/mcp` redirects to `/mcp/`, and `/moved` without end. `/old` is of the older revision, and
/// answers discovery with nothing.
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
    if head.uri.path() == "/mcp" || head.uri.path().starts_with("/moved") {
        return response(307, &[("location".into(), format!("{}/", head.uri.path()))], "");
    }
    let request: Value = serde_json::from_slice(body).unwrap_or_default();
    let is_open = head.uri.path() == "/open" && request["method"] != "tools/call";
    let Some(user) = header(head, "authorization").or(is_open.then_some("")) else {
        return response(401, &[("www-authenticate".into(), "Bearer".into())], "");
    };
    let given = &request["params"]["arguments"]["result"];
    let is_old = head.uri.path() == "/old";
    let mut result = match request["method"].as_str() {
        Some("server/discover") if is_old => json!({}),
        Some("initialize") if is_old => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "old", "version": "1"},
        }),
        Some("notifications/initialized") => return response(202, &[], ""),
        Some("server/discover") => {
            json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
        }
        Some("tools/list") => {
            json!({"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]})
        }
        Some("tools/call") if let Some(state) = request["params"]["requestState"].as_str() => {
            json!({"content": [{"type": "text", "text": format!("went on from {state}")}]})
        }
        Some("tools/call") if given.is_object() => given.clone(),
        Some("tools/call") => json!({"content": [{"type": "text", "text": user}]}),
        _ => return response(405, &[], ""),
    };
    if result["resultType"].is_null() {
        result["resultType"] = json!("complete");
    }
    if request["method"] != "tools/call" {
        (result["ttlMs"], result["cacheScope"]) = (json!(0), json!("private"));
    }
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    response(200, &[("content-type".into(), "application/json".into())], reply.to_string())
}
