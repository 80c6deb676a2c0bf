//! Requests to one provider, with their retries.

use std::time::Duration;

use bytes::Bytes;
use platform::http;
use reqwest::{
    Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue},
};
use serde::Deserialize;
use strum::IntoEnumIterator;
use tokio::time::{sleep, timeout};
use transcript::{Reply, Size, Usage};

use crate::{
    Endpoint, Error, ErrorKind, Feature, Headers, Key, Meter, Progress, Provider, Request,
    endpoint::Wire,
    failure::Failure,
    model, ollama,
    provider::ANTHROPIC_AUTH_TOKEN,
    retry, stream,
    wire::{Assembler, Options},
};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: usize = 64 << 10;
/// With less room than this, a reply would be cut off before it did any work.
const FEWEST_USEFUL_TOKENS: u64 = 1_000;

#[derive(Debug, Clone)]
pub struct Client {
    pub endpoint: Endpoint,
    pub key: Option<Key>,
    pub headers: Headers,
    /// How long the server may be silent, before its headers or after them.
    pub idle_timeout: Duration,
    /// What the server has refused for the model in use. [`Self::ask`] leaves it out, and adds to it.
    pub refused: Vec<Feature>,
    pub meter: Meter,
}

impl Client {
    pub fn new(endpoint: Endpoint, key: Option<Key>, idle_timeout: Duration) -> Self {
        let (headers, refused, meter) = Default::default();
        Self { endpoint, key, headers, idle_timeout, refused, meter }
    }

    /// Gets one reply, and retries failures that may be temporary. Drop the future to cancel.
    pub async fn ask(
        &mut self,
        request: Request<'_>,
        on: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Reply, Error> {
        let (mut max_tokens, mut retries_made) = (None, 0);
        loop {
            let body = self.encode(&request, max_tokens)?;
            let (provider, mut reported) = (self.endpoint.provider, Usage::default());
            let mut failure = match self.attempt(&request, body.clone(), &mut reported, on).await {
                Ok(reply) => {
                    if reported.tokens() == 0 && self.meter.has_cap() {
                        reported =
                            Usage { cost_usd: reported.cost_usd, ..estimate(&request, &reply) };
                    }
                    let usage = self.meter.count(provider, request.model, reported);
                    return Ok(Reply { usage, ..reply });
                }
                Err(failure) => failure,
            };
            if request.view.images().next().is_some() && failure.blames_image() {
                (failure.kind, failure.should_retry) = (ErrorKind::ImageRefused, Some(false));
            }
            let wasted = self.meter.count(provider, request.model, reported);
            self.meter.wasted += wasted;
            let error = self.error(&failure);
            if self.meter.is_used_up() {
                return Err(error);
            }
            let affordable = failure.affordable_tokens().filter(|&it| it >= FEWEST_USEFUL_TOKENS);
            let is_changed = match affordable {
                // The margin is for a balance that other requests draw on meanwhile.
                Some(tokens) => max_tokens.replace(tokens - tokens / 10).is_none(),
                None => self.give_up_feature(&failure, &request, &body, max_tokens)?,
            };
            if is_changed {
                on(Progress::Retrying { error: &error, delay: Duration::ZERO });
                continue;
            }
            let Some(delay) = retry::delay(&failure, retries_made) else { return Err(error) };
            on(Progress::Retrying { error: &error, delay });
            sleep(delay).await;
            retries_made += 1;
        }
    }

    /// The value of [`transcript::Native::origin`] for replies of `model`.
    pub fn origin(&self, model: &str) -> String {
        self.endpoint_in_use().origin(model)
    }

    /// How many tokens `model` takes, where that is known.
    pub async fn window(&self, model: &str) -> Option<u64> {
        let loaded = match self.endpoint.provider {
            Provider::Ollama => self.ollama_window(model).await,
            _ => None,
        };
        loaded.or_else(|| model::context_window(model))
    }

    async fn ollama_window(&self, model: &str) -> Option<u64> {
        let address = self.endpoint.address.trim_end_matches("/v1");
        let loaded = self.look_up(self.get(address, ollama::LOADED_PATH)).await.ok()?;
        ollama::window_in(&serde_json::from_str(&loaded).ok()?, model)
    }

    /// Gives up the first feature that `failure` blames and that `sent` had. False if there is none.
    fn give_up_feature(
        &mut self,
        failure: &Failure,
        request: &Request<'_>,
        sent: &Bytes,
        max_tokens: Option<u64>,
    ) -> Result<bool, Error> {
        // Another wire may take the effort, and a refusal of the effort speaks of reasoning too.
        let first = [Feature::ChatWire].into_iter().chain(request.effort.map(Feature::Effort));
        for feature in first.chain(Feature::iter()).filter(|feature| feature.is_blamed_by(failure))
        {
            self.refused.push(feature);
            if self.encode(request, max_tokens)? != sent {
                return Ok(true);
            }
            self.refused.pop();
        }
        Ok(false)
    }

    fn endpoint_in_use(&self) -> Endpoint {
        let Endpoint { wire, wire_is_fixed, .. } = self.endpoint;
        let moves =
            wire == Wire::Chat && !wire_is_fixed && self.refused.contains(&Feature::ChatWire);
        Endpoint { wire: if moves { Wire::Responses } else { wire }, ..self.endpoint.clone() }
    }

    fn error(&self, failure: &Failure) -> Error {
        Error::new(failure, self)
    }

    fn encode(&self, request: &Request<'_>, max_tokens: Option<u64>) -> Result<Bytes, Error> {
        let Endpoint { provider, wire, temperature, .. } = self.endpoint_in_use();
        let options = Options { provider, temperature, max_tokens, refused: &self.refused };
        let body = wire.encode(request, &options);
        body.map(Bytes::from)
            .map_err(|error| self.error(&Failure::new(ErrorKind::Rejected, error.to_string())))
    }

    /// The models that the server offers, in its own order. A failure is not retried.
    pub async fn models(&self) -> Result<Vec<String>, Error> {
        self.look_up(self.fetch_models()).await
    }

    /// Those of a local server's models that can hold a conversation.
    pub async fn chat_models(&self) -> Result<Vec<String>, Error> {
        Ok(self
            .models()
            .await?
            .into_iter()
            .filter(|name| crate::model::is_chat_model(name))
            .collect())
    }

    /// Asks for something that costs nothing and needs a valid key.
    pub async fn check_key(&self) -> Result<(), Error> {
        match self.endpoint.provider {
            // OpenRouter lists its models without checking the key.
            Provider::OpenRouter => {
                self.look_up(self.get(&self.endpoint.address, "/key")).await.map(drop)
            }
            _ => self.models().await.map(drop),
        }
    }

    async fn look_up<T>(
        &self,
        answer: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Error> {
        timeout(LOOK_UP_TIMEOUT, answer)
            .await
            .unwrap_or_else(|_| Err(stream::timed_out(LOOK_UP_TIMEOUT)))
            .map_err(|failure| self.error(&failure))
    }

    async fn attempt(
        &self,
        request: &Request<'_>,
        body: Bytes,
        reported: &mut Usage,
        on: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Reply, Failure> {
        let endpoint = self.endpoint_in_use();
        let response = self.send(&endpoint.address, endpoint.wire.reply_path(), Some(body)).await?;
        let chunks = stream::chunks(response, self.idle_timeout);
        let mut assembler = Assembler::new(endpoint.wire);
        let assembled = stream::assemble(chunks, &mut assembler, on).await;
        *reported = assembler.usage();
        assembled?;
        let is_ollama = endpoint.provider == Provider::Ollama || assembler.is_from_ollama();
        let reply = assembler.finish(&endpoint, request)?;
        // Only now is the model sure to be loaded, and so to have a window.
        if is_ollama
            && let Some(window) = self.ollama_window(request.model).await
            && ollama::was_cut(&request.view, reply.usage.input_tokens, window)
        {
            let detail = format!("its window is {window} tokens, which OLLAMA_CONTEXT_LENGTH sets");
            return Err(Failure::new(ErrorKind::Overflow, detail));
        }
        Ok(reply)
    }

    async fn fetch_models(&self) -> Result<Vec<String>, Failure> {
        #[derive(Deserialize)]
        struct List {
            /// Null from an Ollama that has no model yet.
            #[serde(deserialize_with = "Option::deserialize")]
            data: Option<Vec<Model>>,
        }
        #[derive(Deserialize)]
        struct Model {
            id: String,
        }

        let body = self.get(&self.endpoint.address, self.endpoint.wire.models_path()).await?;
        let list: List = serde_json::from_str(&body)
            .map_err(|error| Failure::malformed(format!("it is not a list of models: {error}")))?;
        // Gemini lists its models under a prefix that requests do without.
        let name = |Model { id }| {
            id.strip_prefix("models/gemini").map(|rest| format!("gemini{rest}")).unwrap_or(id)
        };
        Ok(list.data.into_iter().flatten().map(name).collect())
    }

    async fn get(&self, address: &str, path: &str) -> Result<String, Failure> {
        let response = self.send(address, path, None).await?;
        stream::text(response, self.idle_timeout, stream::MAX_REPLY_BYTES).await
    }

    /// Posts `body`, or gets `path` if there is none. Only a success is returned.
    async fn send(
        &self,
        address: &str,
        path: &str,
        body: Option<Bytes>,
    ) -> Result<Response, Failure> {
        let Endpoint { wire, anthropic_version, .. } = &self.endpoint;
        let unusable =
            |cause| Failure::new(ErrorKind::Rejected, format!("cannot use {address}: {cause}"));
        let url =
            Url::parse(&format!("{address}{path}")).map_err(|error| unusable(error.to_string()))?;
        let client = http::client_for(&url).map_err(|error| unusable(error.to_string()))?;

        let mut request = match body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => client.get(url),
        };
        if *wire == Wire::Messages {
            let version = anthropic_version.as_deref().unwrap_or(ANTHROPIC_VERSION);
            request = request.header("anthropic-version", version);
        }
        if let Some(key) = self.key.as_ref().filter(|key| !key.expose().is_empty()) {
            let (name, value) = key_header(key, *wire)?;
            request = request.header(name, value);
        }
        let request = request.headers(self.headers.0.clone());

        let response = timeout(self.idle_timeout, http::send(request))
            .await
            .map_err(|_| stream::timed_out(self.idle_timeout))?
            .map_err(|error| {
                Failure::outage(format!("cannot reach {address}: {}", http::root_cause(error)))
            })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let headers = response.headers().clone();
        // The status says enough where the body is lost.
        let body = stream::text(response, self.idle_timeout, MAX_ERROR_BYTES).await;
        Err(Failure::from_response(status, &headers, &body.unwrap_or_default()))
    }
}

/// For a server that reports no usage, under which a cap would never be reached.
fn estimate(request: &Request<'_>, reply: &Reply) -> Usage {
    let calls = reply.calls.iter().map(|call| Size::tokens_in(&call.arguments.to_string()));
    Usage {
        input_tokens: ollama::tokens_in(&request.view)
            + request.view.images().map(|image| image.tokens() as u64).sum::<u64>(),
        output_tokens: Size::tokens_in(&reply.text) + calls.sum::<u64>(),
        ..Usage::default()
    }
}

fn key_header(key: &Key, wire: Wire) -> Result<(HeaderName, HeaderValue), Failure> {
    let (name, value) = if wire == Wire::Messages && key.variable != ANTHROPIC_AUTH_TOKEN {
        (HeaderName::from_static("x-api-key"), key.expose().to_owned())
    } else {
        (AUTHORIZATION, format!("Bearer {}", key.expose()))
    };
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        Failure::new(ErrorKind::BadKey, "it holds a line break or control character")
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}

#[cfg(test)]
mod tests;
