use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use transcript::{Effort, Exchange, Turn};

use crate::{
    Feature, Request,
    endpoint::Wire,
    model,
    wire::{Options, content, json::CacheControl, tool_choice},
};

const SMALLEST_BUDGET: u64 = 1_024;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    /// Caches up to the end of the history. A mark on a message would have to move with each
    /// request, and so change bytes that were already sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Value>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
#[serde(tag = "role", content = "content", rename_all = "lowercase")]
enum Message<'a> {
    User(Content<'a>),
    Assistant(Content<'a>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Parts(content::Content<'a>),
    Blocks(Vec<Block<'a>>),
    Native(&'a RawValue),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Value,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: content::Content<'a>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
}

pub fn body<'a>(request: &'a Request, options: &Options) -> Body<'a> {
    let Request { model, view, .. } = request;
    let (version, effort) = (model::claude_version(model), options.effort(request));
    let most_tokens = match version {
        Some(version) if version >= (4, 6) => 64_000,
        Some((4, _)) => 32_000,
        _ => 8_192,
    };
    let max_tokens = options.max_tokens.map_or(most_tokens, |cap| cap.min(most_tokens));
    let (thinking, level) = match version {
        Some(version) if version < (4, 6) => (effort.and_then(|it| budget(it, max_tokens)), None),
        _ if effort == Some(Effort::None) => (Some(json!({ "type": "disabled" })), effort),
        Some(_) => (Some(json!({ "type": "adaptive", "display": "summarized" })), effort),
        None => (None, effort),
    };
    let level = level.map(|level| match level {
        Effort::None | Effort::Minimal => Effort::Low,
        level => level,
    });
    let tools = view.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.parameters,
    });
    let mut system = json!([{ "type": "text", "text": view.system }]);
    if options.allow(Feature::CacheMark) {
        // It covers the tools too, and still hits after a compaction.
        system[0]["cache_control"] = json!(CacheControl::Ephemeral);
    }
    Body {
        model,
        max_tokens,
        output_config: level.map(|level| json!({ "effort": level })),
        stream: true,
        thinking: thinking.filter(|_| options.allow(Feature::Thinking)),
        cache_control: options.allow(Feature::CacheControl).then_some(CacheControl::Ephemeral),
        tools: tools.collect(),
        system: (!view.system.is_empty()).then_some(system),
        messages: messages(&view.turns),
        tool_choice: tool_choice(request).map(|choice| json!({ "type": choice })),
    }
}

/// Models before 4.6 take tokens to think with in place of a level. They count toward `max_tokens`.
fn budget(effort: Effort, max_tokens: u64) -> Option<Value> {
    let wanted = match effort {
        Effort::None => return None,
        Effort::Minimal => SMALLEST_BUDGET,
        Effort::Low => 2_048,
        Effort::Medium => 8_192,
        Effort::High => 16_384,
        Effort::Xhigh | Effort::Max => 24_000,
    };
    let tokens = wanted.min(max_tokens / 4 * 3);
    (tokens >= SMALLEST_BUDGET).then(|| json!({ "type": "enabled", "budget_tokens": tokens }))
}

/// The server merges neighbours of one role. Doing it here would rewrite a message already sent.
fn messages<'a>(turns: &'a [Turn]) -> Vec<Message<'a>> {
    let mut messages = Vec::with_capacity(turns.len() * 2);
    for turn in turns {
        match turn {
            Turn::User(text, images) => {
                messages.push(Message::User(Content::Parts(Wire::Messages.content(text, images))));
            }
            Turn::Model { text, exchanges, native } => {
                let plain = || Content::Blocks(plain(text, exchanges));
                messages.push(Message::Assistant(native.map_or_else(plain, Content::Native)));
                if !exchanges.is_empty() {
                    let results = exchanges.iter().map(|exchange| Block::ToolResult {
                        tool_use_id: &exchange.id,
                        content: Wire::Messages.content(&exchange.output, &exchange.images),
                        is_error: exchange.is_error,
                    });
                    messages.push(Message::User(Content::Blocks(results.collect())));
                }
            }
        }
    }
    messages
}

/// A model's turn, from its text and calls alone.
pub fn plain<'a>(text: &'a str, exchanges: &'a [Exchange]) -> Vec<Block<'a>> {
    let calls = exchanges.iter().map(|exchange| Block::ToolUse {
        id: &exchange.id,
        name: &exchange.name,
        input: &exchange.arguments,
    });
    (!text.is_empty()).then_some(Block::Text { text }).into_iter().chain(calls).collect()
}
