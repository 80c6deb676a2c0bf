//! Requests to one provider, with their retries.

use std::time::Duration;

use bytes::Bytes;
use platform::http;
use reqwest::{
    Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue},
};
use serde::Deserialize;
use tokio::time::{sleep, timeout};
use transcript::Reply;

use crate::{
    Endpoint, Error, ErrorKind, Headers, Key, Progress, Provider, Request, endpoint::Wire,
    failure::Failure, provider::ANTHROPIC_AUTH_TOKEN, retry, stream, wire::Assembler,
};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: usize = 64 << 10;

#[derive(Debug, Clone)]
pub struct Client {
    pub endpoint: Endpoint,
    pub key: Option<Key>,
    pub headers: Headers,
    /// How long the server may be silent, before its headers or after them.
    pub idle_timeout: Duration,
}

impl Client {
    pub fn new(endpoint: Endpoint, key: Option<Key>, idle_timeout: Duration) -> Self {
        Self { endpoint, key, headers: Headers::default(), idle_timeout }
    }

    /// Gets one reply, and retries failures that may be temporary. Drop the future to cancel.
    pub async fn ask(
        &self,
        request: Request<'_>,
        on: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Reply, Error> {
        let mut temperature = self.endpoint.temperature;
        let mut body = self.encode(&request, temperature)?;
        let mut retries_made = 0;
        loop {
            let failure = match self.attempt(&request, body.clone(), on).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let error = self.error(&failure);
            // Many hosted models refuse a temperature. It is stored with the task, so without this
            // retry every later request would fail too.
            if failure.refuses_temperature() && temperature.take().is_some() {
                on(Progress::Retrying { error: &error, delay: Duration::ZERO });
                body = self.encode(&request, temperature)?;
                continue;
            }
            let Some(delay) = retry::delay(&failure, retries_made) else { return Err(error) };
            on(Progress::Retrying { error: &error, delay });
            sleep(delay).await;
            retries_made += 1;
        }
    }

    fn error(&self, failure: &Failure) -> Error {
        Error::new(failure, self)
    }

    fn encode(&self, request: &Request<'_>, temperature: Option<f64>) -> Result<Bytes, Error> {
        let body = self.endpoint.wire.encode(self.endpoint.provider, request, temperature);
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
            Provider::OpenRouter => self.look_up(self.send("/key", None)).await.map(drop),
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
        on: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Reply, Failure> {
        let wire = self.endpoint.wire;
        let response = self.send(wire.reply_path(), Some(body)).await?;
        let chunks = stream::chunks(response, self.idle_timeout);
        let assembler = stream::assemble(chunks, Assembler::new(wire), on).await?;
        assembler.finish(&self.endpoint, request)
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

        let response = self.send(self.endpoint.wire.models_path(), None).await?;
        let body = stream::text(response, self.idle_timeout, stream::MAX_REPLY_BYTES).await?;
        let list: List = serde_json::from_str(&body)
            .map_err(|error| Failure::malformed(format!("it is not a list of models: {error}")))?;
        // Gemini lists its models under a prefix that requests do without.
        let name = |Model { id }| {
            id.strip_prefix("models/gemini").map(|rest| format!("gemini{rest}")).unwrap_or(id)
        };
        Ok(list.data.into_iter().flatten().map(name).collect())
    }

    /// Posts `body`, or gets `path` if there is none. Only a success is returned.
    async fn send(&self, path: &str, body: Option<Bytes>) -> Result<Response, Failure> {
        let Endpoint { address, wire, anthropic_version, .. } = &self.endpoint;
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
