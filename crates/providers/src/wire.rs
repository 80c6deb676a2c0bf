//! The three wire formats. Each has a `request` that writes a history and a `reply` that
//! assembles a stream.
//!
//! A request's body holds what never changes first, then the history, then what may change, so
//! that it begins with the bytes of the request before it.

mod anthropic;
mod builder;
mod chat;
mod content;
pub mod json;
mod responses;
mod stop;

use serde::Serialize;
use serde_json::Value;
use transcript::{Dollars, Effort, Reply, Usage};

use crate::{Endpoint, Feature, Progress, Provider, Request, endpoint::Wire, failure::Failure};

/// What shapes a request, besides the model and the history.
pub struct Options<'a> {
    pub provider: Provider,
    pub temperature: Option<f64>,
    /// A cap on the reply, below the usual one.
    pub max_tokens: Option<u64>,
    pub refused: &'a [Feature],
}

impl Options<'_> {
    fn allow(&self, feature: Feature) -> bool {
        !self.refused.contains(&feature)
    }

    fn effort(&self, request: &Request) -> Option<Effort> {
        request.effort.filter(|&level| self.allow(Feature::Effort(level)))
    }
}

impl Wire {
    pub fn reply_path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/messages",
            Self::Responses => "/responses",
            Self::Chat => "/chat/completions",
        }
    }

    pub fn models_path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/models?limit=1000",
            Self::Responses | Self::Chat => "/models",
        }
    }

    pub fn encode(self, request: &Request, options: &Options) -> serde_json::Result<Vec<u8>> {
        let temperature = options.temperature.filter(|_| options.allow(Feature::Temperature));
        match self {
            Self::Messages => to_json(anthropic::request::body(request, options), temperature),
            Self::Responses => to_json(responses::request::body(request, options), temperature),
            Self::Chat => to_json(chat::request::body(request, options), temperature),
        }
    }
}

/// Every wire has the temperature under the same name.
fn to_json(body: impl Serialize, temperature: Option<f64>) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct WithTemperature<B> {
        #[serde(skip_serializing_if = "Option::is_none")]
        temperature: Option<f64>,
        #[serde(flatten)]
        body: B,
    }
    serde_json::to_vec(&WithTemperature { temperature, body })
}

fn tool_choice(request: &Request) -> Option<&'static str> {
    (!request.may_call_tools && !request.view.tools.is_empty()).then_some("none")
}

/// What the server says that a request cost: xAI counts in ticks, and OpenRouter in dollars.
fn reported_cost(usage: &Value) -> Option<Dollars> {
    let in_ticks = usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks / 1e10);
    let cost = in_ticks.or(usage["cost"].as_f64()).filter(|&cost| cost >= 0.0)?;
    // With the user's own key at OpenRouter, `cost` is only its fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    Some((cost + upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0)).into())
}

#[derive(Debug, PartialEq, Eq)]
pub enum Flow {
    Continues,
    Finished,
}

/// A reply in the making.
pub enum Assembler {
    Messages(anthropic::reply::Assembler),
    Responses(responses::reply::Assembler),
    Chat(chat::reply::Assembler),
}

impl Assembler {
    pub fn new(wire: Wire) -> Self {
        match wire {
            Wire::Messages => Self::Messages(Default::default()),
            Wire::Responses => Self::Responses(Default::default()),
            Wire::Chat => Self::Chat(Default::default()),
        }
    }

    pub fn accept(&mut self, event: &Value, on: &mut dyn FnMut(Progress)) -> Result<Flow, Failure> {
        let on = &mut |progress: Progress| match progress {
            Progress::Text("") | Progress::Reasoning("") => {}
            _ => on(progress),
        };
        match self {
            Self::Messages(assembler) => assembler.accept(event, on),
            Self::Responses(assembler) => assembler.accept(event, on),
            Self::Chat(assembler) => assembler.accept(event, on),
        }
    }

    /// Takes `[DONE]`. The other wires have a final event of their own, which was due before it.
    pub fn accept_done(&self) -> Result<Flow, Failure> {
        match self {
            Self::Chat(_) => Ok(Flow::Finished),
            _ => Err(Failure::outage("the stream ended without its final event")),
        }
    }

    /// Some compatible servers give a finish reason and then close the body without `[DONE]`.
    pub fn may_end_here(&self) -> bool {
        matches!(self, Self::Chat(assembler) if assembler.has_finish_reason())
    }

    /// What the server has reported so far, which is owed even if no reply comes of it.
    pub fn usage(&self) -> Usage {
        match self {
            Self::Messages(assembler) => assembler.usage(),
            Self::Responses(assembler) => assembler.usage,
            Self::Chat(assembler) => assembler.usage,
        }
    }

    pub fn is_from_ollama(&self) -> bool {
        matches!(self, Self::Chat(assembler) if assembler.is_from_ollama)
    }

    pub fn finish(self, endpoint: &Endpoint, request: &Request) -> Result<Reply, Failure> {
        let builder =
            builder::ReplyBuilder::new(endpoint.origin(request.model), request.call_id_taken);
        match self {
            Self::Messages(assembler) => assembler.finish(builder),
            Self::Responses(assembler) => assembler.finish(builder),
            Self::Chat(assembler) => assembler.finish(builder, endpoint.provider),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests;
