//! Another agent, which speaks raw JSON-RPC to `chatcli mcp serve`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Process, Sandbox, wait::wait_for};

pub struct Borrower {
    pub server: Process,
    /// Sent as each request's `_meta`.
    pub meta: Value,
    last_id: u32,
}

impl Borrower {
    /// It speaks revision 2026-07-28, which has no handshake.
    pub fn new(sandbox: &Sandbox) -> Self {
        let server = Process::start(sandbox.command(&["mcp", "serve"]).stdin(Stdio::piped()));
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "other-agent", "version": "1"},
        });
        Self { server, meta, last_id: 0 }
    }

    pub fn with_tasks(mut self) -> Self {
        self.meta["io.modelcontextprotocol/clientCapabilities"] =
            json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
        self
    }

    /// The whole response, or null if the server has died.
    #[track_caller]
    pub fn request(&mut self, method: &str, mut params: Value) -> Value {
        self.last_id += 1;
        let (id, server) = (self.last_id, &mut self.server);
        params["_meta"] = self.meta.clone();
        server.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let response = || {
            let is_over = server.is_over();
            server.events().into_iter().find(|it| it["id"] == id).or(is_over.then_some(Value::Null))
        };
        wait_for(&format!("the answer to {method}"), response, || format!("{:?}", server.events()))
    }

    /// The `structuredContent`, which the text must repeat. Null if the server has died.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let (result, content) = (&response["result"], &response["result"]["structuredContent"]);
        if !response.is_null() {
            assert_eq!(result["content"][0]["text"], content.to_string(), "{response}");
            assert_eq!(result["isError"] == true, content["error"].is_string(), "{response}");
        }
        content.clone()
    }
}
