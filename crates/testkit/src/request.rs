//! A request to the model, as it came and in a reading that is the same on every wire.

use axum::http::request::Parts;
use bytes::Bytes;
use serde_json::Value;

use crate::{
    Wire,
    server::header,
    wire::{Item, images, list, text_of, without_cache_marks},
};

#[derive(Clone, Debug)]
pub struct Request {
    pub wire: Wire,
    pub bytes: Bytes,
    /// Null if the body is not JSON.
    pub json: Value,
    head: Parts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub id: String,
    pub output: String,
}

impl Request {
    pub(crate) fn new(wire: Wire, head: Parts, bytes: Bytes) -> Self {
        Self { wire, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes, head }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head, name)
    }

    /// The path, or the whole URL if the mock was used as a proxy.
    pub fn target(&self) -> String {
        self.head.uri.to_string()
    }

    pub fn key(&self) -> Option<&str> {
        self.header("x-api-key").or_else(|| self.header("authorization")?.strip_prefix("Bearer "))
    }

    pub fn model(&self) -> &str {
        self.json["model"].as_str().unwrap_or_default()
    }

    /// As the mock counts them.
    pub fn tokens(&self) -> usize {
        self.bytes.len() / 4
    }

    /// Whether `text` is anywhere in the body.
    pub fn mentions(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        self.json.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    pub fn system(&self) -> String {
        text_of(match self.wire {
            Wire::Anthropic => &self.json["system"],
            Wire::Responses => &self.json["instructions"],
            Wire::Chat if self.json["messages"][0]["role"] == "system" => {
                &self.json["messages"][0]["content"]
            }
            Wire::Chat => &Value::Null,
        })
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.tools().map(|tool| text_of(&tool["name"])).collect()
    }

    pub fn may_call_tools(&self) -> bool {
        let choice = &self.json["tool_choice"];
        self.tools().next().is_some() && choice != "none" && choice["type"] != "none"
    }

    /// One text for each user message that has any.
    pub fn user_texts(&self) -> Vec<String> {
        self.pick(|item| if let Item::User(text) = item { Some(text) } else { None })
    }

    pub fn assistant_texts(&self) -> Vec<String> {
        self.pick(|item| if let Item::Assistant(text) = item { Some(text) } else { None })
    }

    pub fn tool_results(&self) -> Vec<ToolResult> {
        self.pick(|item| if let Item::Result(result) = item { Some(result) } else { None })
    }

    /// The base64 of each image.
    #[track_caller]
    pub fn images(&self) -> Vec<String> {
        images(self.wire, &self.json).expect("images in the wire's shape")
    }

    /// How many earlier turns came back with their reasoning.
    pub fn reasoning_count(&self) -> usize {
        self.pick(|item| matches!(item, Item::Reasoning).then_some(())).len()
    }

    #[track_caller]
    pub fn last_user_text(&self) -> String {
        self.user_texts().pop().expect("a user message")
    }

    #[track_caller]
    pub fn last_result(&self) -> String {
        let Some(result) = self.tool_results().pop() else {
            panic!("no tool result in {:#}", self.json);
        };
        result.output
    }

    /// The tools, the system prompt and each message as JSON text, without cache marks. While the
    /// prefix is frozen, each request's list starts with the list of the one before.
    pub fn prefix(&self) -> Vec<String> {
        let history = if self.wire == Wire::Responses { "input" } else { "messages" };
        let fixed = ["tools", "system", "instructions"].map(|field| &self.json[field]);
        let parts = fixed.into_iter().chain(list(&self.json[history]));
        parts.map(|part| without_cache_marks(part).to_string()).collect()
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &Value> {
        let tools = list(&self.json["tools"]).iter();
        tools.map(|tool| if self.wire == Wire::Chat { &tool["function"] } else { tool })
    }

    fn pick<T>(&self, pick: impl Fn(Item) -> Option<T>) -> Vec<T> {
        self.wire.items(&self.json).into_iter().filter_map(pick).collect()
    }
}
