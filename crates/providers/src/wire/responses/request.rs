use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use transcript::{Exchange, Turn};

use crate::{
    Feature, Request,
    endpoint::Wire,
    model,
    wire::{
        Options,
        content::Content,
        json::{Object, Quoted},
        tool_choice,
    },
};

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    stream: bool,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Object>,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "str::is_empty")]
    prompt_cache_key: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    input: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
    /// Strict mode would make the model fill in every optional field.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item<'a> {
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: Quoted<'a>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a>,
    },
    #[serde(untagged)]
    Message {
        role: &'static str,
        content: Content<'a>,
    },
    #[serde(untagged)]
    Native(&'a RawValue),
}

pub fn body<'a>(request: &'a Request, options: &Options) -> Body<'a> {
    let Request { model, view, cache_key, .. } = request;
    let asks_for = |feature| model::has_reasoning(model) && options.allow(feature);
    let tools = view.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.parameters,
        strict: false,
    });
    let effort = options.effort(request).map(|level| ("effort".into(), json!(level)));
    let summary = asks_for(Feature::ReasoningSummary).then(|| ("summary".into(), json!("auto")));
    let reasoning: Object = effort.into_iter().chain(summary).collect();
    Body {
        model,
        stream: true,
        store: false,
        reasoning: Some(reasoning).filter(|fields| !fields.is_empty()),
        include: asks_for(Feature::EncryptedReasoning).then_some(["reasoning.encrypted_content"]),
        prompt_cache_key: if options.allow(Feature::CacheKey) { cache_key } else { "" },
        tools: tools.collect(),
        instructions: &view.system,
        input: input(&view.turns),
        tool_choice: tool_choice(request),
        max_output_tokens: options.max_tokens,
    }
}

fn input<'a>(turns: &'a [Turn]) -> Vec<Item<'a>> {
    let mut items = Vec::with_capacity(turns.len() * 3);
    for turn in turns {
        match turn {
            Turn::User(text, images) => {
                let content = Wire::Responses.content(text, images);
                items.push(Item::Message { role: "user", content });
            }
            Turn::Model { text, exchanges, native } => {
                match native.and_then(|json| serde_json::from_str::<Vec<_>>(json.get()).ok()) {
                    Some(native) => items.extend(native.into_iter().map(Item::Native)),
                    None => items.extend(plain(text, exchanges)),
                }
                items.extend(exchanges.iter().map(|exchange| Item::FunctionCallOutput {
                    call_id: &exchange.id,
                    output: Wire::Responses.content(&exchange.output, &exchange.images),
                }));
            }
        }
    }
    items
}

/// A model's turn, from its text and calls alone.
pub fn plain<'a>(text: &'a str, exchanges: &'a [Exchange]) -> Vec<Item<'a>> {
    let content = Wire::Responses.content(text, &[]);
    let message = (!text.is_empty()).then_some(Item::Message { role: "assistant", content });
    let calls = exchanges.iter().map(|exchange| Item::FunctionCall {
        call_id: &exchange.id,
        name: &exchange.name,
        arguments: Quoted(&exchange.arguments),
    });
    message.into_iter().chain(calls).collect()
}
