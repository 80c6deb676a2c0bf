use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use transcript::{Effort, Exchange, ToolSpec, Turn};

use crate::{
    Feature, Provider, Request,
    endpoint::Wire,
    model,
    wire::{
        Options,
        content::Content,
        json::{CacheControl, Quoted},
        tool_choice,
    },
};

/// Gemini refuses a call that has no signature, and takes this one for calls of other models.
const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";
/// A `tool` message takes only text, so the images follow in a user's message.
const IMAGES_OF_RESULTS: &str = "[The images of the results above, not from the user]";

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    stream: bool,
    #[serde(flatten)]
    effort: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: &'a ToolSpec,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Content<'a>,
    },
    Assistant {
        content: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<&'static str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
    #[serde(untagged)]
    Native(&'a RawValue),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: Quoted<'a>,
}

pub fn body<'a>(request: &'a Request, options: &Options) -> Body<'a> {
    let Request { model, view, .. } = request;
    let mut messages = Vec::with_capacity(view.turns.len() * 2 + 1);
    if !view.system.is_empty() {
        messages.push(Message::System { content: &view.system });
    }
    for turn in &view.turns {
        match turn {
            Turn::User(text, images) => {
                messages.push(Message::User { content: Wire::Chat.content(text, images) });
            }
            Turn::Model { text, exchanges, native } => {
                let native = native.filter(|_| options.allow(Feature::VendorFields));
                let plain = || plain(options.provider, text, exchanges);
                messages.push(native.map_or_else(plain, Message::Native));
                messages.extend(exchanges.iter().map(|exchange| Message::Tool {
                    tool_call_id: &exchange.id,
                    content: &exchange.output,
                }));
                let images: Vec<_> = exchanges.iter().flat_map(|it| &it.images).copied().collect();
                if !images.is_empty() {
                    let content = Wire::Chat.content(IMAGES_OF_RESULTS, &images);
                    messages.push(Message::User { content });
                }
            }
        }
    }
    let asks_for_cache = model::is_claude(model) && options.allow(Feature::CacheControl);
    Body {
        model,
        stream: true,
        effort: options.effort(request).map(|level| effort_field(options.provider, model, level)),
        stream_options: options
            .allow(Feature::StreamOptions)
            .then(|| json!({ "include_usage": true })),
        cache_control: asks_for_cache.then_some(CacheControl::Ephemeral),
        tools: view.tools.iter().map(|function| Tool { function }).collect(),
        messages,
        tool_choice: tool_choice(request),
        max_tokens: options.max_tokens,
    }
}

/// A level that the provider lacks becomes the nearest that it has.
fn effort_field(provider: Provider, model: &str, level: Effort) -> Value {
    let level = match (provider, level) {
        (Provider::OpenRouter, _) => return json!({ "reasoning": { "effort": level } }),
        (Provider::DeepSeek, Effort::None) => return json!({ "thinking": { "type": "disabled" } }),
        (Provider::Gemini, Effort::None) if !model.contains("2.5-flash") => Effort::Minimal,
        (Provider::Gemini, Effort::Xhigh | Effort::Max) => {
            let has_xhigh = ["4-neon", "4-hydrogen"].iter().any(|it| model.contains(it));
            if has_xhigh { Effort::Xhigh } else { Effort::High }
        }
        (Provider::Xai, Effort::Minimal) => Effort::Low,
        (Provider::Xai, Effort::Max) => Effort::Xhigh,
        _ => level,
    };
    json!({ "reasoning_effort": level })
}

/// A model's turn, from its text and calls alone.
pub fn plain<'a>(provider: Provider, text: &'a str, exchanges: &'a [Exchange]) -> Message<'a> {
    let calls = exchanges.iter().map(|exchange| Call {
        id: &exchange.id,
        function: Function { name: &exchange.name, arguments: Quoted(&exchange.arguments) },
        extra_content: (provider == Provider::Gemini)
            .then(|| json!({ "google": { "thought_signature": PLACEHOLDER_SIGNATURE } })),
    });
    Message::Assistant {
        content: Some(text).filter(|text| !text.is_empty()),
        reasoning_content: demands_reasoning(provider).then_some(""),
        tool_calls: calls.collect(),
    }
}

/// Whether a field of a streamed message or call is to be sent back. Only reasoning is, because
/// strict servers refuse the other fields that they stream.
pub fn goes_back(field: &str) -> bool {
    matches!(field, "extra_content" | "provider_specific_fields")
        || ["reasoning", "thinking", "thought", "signature"].iter().any(|part| field.contains(part))
}

/// Whether every assistant message must have `reasoning_content`, if only an empty one.
pub fn demands_reasoning(provider: Provider) -> bool {
    provider == Provider::DeepSeek
}
