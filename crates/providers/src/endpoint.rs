//! Where requests go, and in which wire format.

use platform::{Variables, http, set_in};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::Provider;

const OLLAMA_PORT: u16 = 11434;
/// The domains of OpenAI and Azure, whose newer models take tools on Responses only.
const RESPONSES_DOMAINS: [&str; 5] = [
    ".api.openai.com",
    ".openai.azure.com",
    ".openai.azure.us",
    ".cognitiveservices.azure.com",
    ".services.ai.azure.com",
];

/// Where requests go. It holds no secret, so it is stored with a conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub provider: Provider,
    /// The base URL, with no slash at its end.
    pub address: String,
    #[doc(hidden)] // For the fuzzer.
    pub wire: Wire,
    /// The user chose the wire, so a server's refusal does not change it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) wire_is_fixed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) anthropic_version: Option<String>,
    /// `None` leaves it to the server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Wire {
    Messages,
    Responses,
    Chat,
}

/// A variable's value cannot be used. The value is left out, as it may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("{variable} {problem}")]
pub struct SettingError {
    pub variable: &'static str,
    pub(crate) problem: &'static str,
}

impl Endpoint {
    pub fn configured(provider: Provider, variables: &Variables) -> Result<Self, SettingError> {
        let variable = provider.address_variable();
        let written = set_in(variables, variable).unwrap_or(provider.default_address());
        let url = parse_address(provider, written)
            .map_err(|problem| SettingError { variable, problem })?;

        let written = url.as_str().trim_end_matches('/');
        let unversioned = written.strip_suffix("/v1").unwrap_or(written);
        let chosen = if provider == Provider::OpenAi { uses_responses(variables)? } else { None };
        let (address, wire) = match provider {
            Provider::Anthropic => (unversioned.to_owned(), Wire::Messages),
            Provider::Ollama => (format!("{unversioned}/v1"), Wire::Chat),
            Provider::OpenAi if chosen.unwrap_or_else(|| serves_responses(&url)) => {
                (written.to_owned(), Wire::Responses)
            }
            _ => (written.to_owned(), Wire::Chat),
        };
        let anthropic_version =
            if wire == Wire::Messages { anthropic_version(variables)? } else { None };
        Ok(Self {
            provider,
            address,
            wire,
            wire_is_fixed: chosen.is_some(),
            anthropic_version,
            temperature: temperature(variables)?,
        })
    }

    pub fn needs_key(&self) -> bool {
        self.provider != Provider::Ollama && !self.is_local()
    }

    /// The value of [`transcript::Native::origin`] for replies of `model`.
    pub(crate) fn origin(&self, model: &str) -> String {
        format!("{}/{}/{model}", self.provider, self.wire)
    }

    pub(crate) fn is_local(&self) -> bool {
        Url::parse(&self.address).is_ok_and(|url| http::is_loopback(&url))
    }
}

fn parse_address(provider: Provider, written: &str) -> Result<Url, &'static str> {
    let url = match provider {
        Provider::Ollama if !written.contains("://") => Url::parse(&ollama_url(written)),
        _ => Url::parse(written),
    };
    let url = url
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("must be a URL that begins with http:// or https://")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or password; put the secret in the key variable");
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err("must be a base URL, with no `?` or `#` part");
    }
    Ok(url)
}

/// Ollama lets its users leave out the scheme, and the host or the port.
fn ollama_url(written: &str) -> String {
    let (authority, path) = written.split_once('/').unwrap_or((written, ""));
    if authority.starts_with(':') {
        format!("http://127.0.0.1{authority}/{path}")
    } else if authority.contains(':') && !authority.ends_with(']') {
        format!("http://{authority}/{path}")
    } else {
        format!("http://{authority}:{OLLAMA_PORT}/{path}")
    }
}

fn serves_responses(url: &Url) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    RESPONSES_DOMAINS.iter().any(|domain| host.ends_with(domain))
}

fn uses_responses(variables: &Variables) -> Result<Option<bool>, SettingError> {
    let variable = "OPENAI_USE_RESPONSES";
    match set_in(variables, variable).map(str::to_ascii_lowercase).as_deref() {
        None => Ok(None),
        Some("true" | "1") => Ok(Some(true)),
        Some("false" | "0") => Ok(Some(false)),
        Some(_) => Err(SettingError { variable, problem: "must be `true` or `false`" }),
    }
}

fn anthropic_version(variables: &Variables) -> Result<Option<String>, SettingError> {
    let variable = "ANTHROPIC_VERSION";
    let Some(version) = set_in(variables, variable) else { return Ok(None) };
    let date: jiff::civil::Date = version
        .parse()
        .map_err(|_| SettingError { variable, problem: "must be a date such as 2023-06-01" })?;
    Ok(Some(date.to_string()))
}

pub(crate) fn temperature(variables: &Variables) -> Result<Option<f64>, SettingError> {
    let variable = "CHATCLI_TEMPERATURE";
    let Some(text) = set_in(variables, variable) else { return Ok(None) };
    match text.parse() {
        Ok(temperature @ 0.0..=2.0) => Ok(Some(temperature)),
        _ => Err(SettingError { variable, problem: "must be a number from 0 to 2" }),
    }
}

#[cfg(test)]
mod tests {
    use Provider::*;

    use super::*;

    fn configured(provider: Provider, name: &str, value: &str) -> Result<Endpoint, SettingError> {
        Endpoint::configured(provider, &[(name.into(), value.into())].into())
    }

    #[test]
    fn addresses() {
        for (provider, written, address, wire, needs_key) in [
            (Anthropic, "", "https://api.anthropic.com", Wire::Messages, true),
            (Anthropic, "http://localhost:9/v1/", "http://localhost:9", Wire::Messages, false),
            (OpenAi, "", "https://api.openai.com/v1", Wire::Responses, true),
            (OpenAi, "https://gw.test/v1/", "https://gw.test/v1", Wire::Chat, true),
            (Ollama, "", "http://127.0.0.1:11434/v1", Wire::Chat, false),
            (Ollama, "box", "http://box:11434/v1", Wire::Chat, false),
            (Ollama, ":9", "http://127.0.0.1:9/v1", Wire::Chat, false),
            (Ollama, "[::1]", "http://[::1]:11434/v1", Wire::Chat, false),
            (Ollama, "https://box/v1", "https://box/v1", Wire::Chat, false),
        ] {
            let found = configured(provider, provider.address_variable(), written).unwrap();
            assert_eq!(
                (&*found.address, found.wire, found.needs_key()),
                (address, wire, needs_key)
            );
        }
        for (host, wire) in [
            ("eu.api.openai.com", Wire::Responses),
            ("mine.openai.azure.com", Wire::Responses),
            ("mine.services.ai.azure.com", Wire::Responses),
            ("api.openai.com.gw.test", Wire::Chat),
        ] {
            let found = configured(OpenAi, "OPENAI_BASE_URL", &format!("https://{host}/v1"));
            assert_eq!(found.unwrap().wire, wire, "{host}");
        }
        assert_eq!(configured(OpenAi, "OPENAI_USE_RESPONSES", "False").unwrap().wire, Wire::Chat);
    }

    #[test]
    fn a_stored_endpoint_refuses_an_unknown_field() {
        let mut stored = serde_json::json!({"provider": "openai", "address": "", "wire": "chat"});
        assert!(Endpoint::deserialize(&stored).is_ok());
        stored["later"] = true.into();
        assert!(Endpoint::deserialize(&stored).is_err());
    }

    #[test]
    fn a_bad_value_is_named_by_its_variable_and_not_repeated() {
        for (provider, name, value) in [
            (OpenAi, "OPENAI_BASE_URL", "hush:8080"),
            (OpenAi, "OPENAI_BASE_URL", "https://me:hush@gw.test"),
            (Gemini, "GEMINI_BASE_URL", "https://gw.test?key=hush"),
            (Ollama, "OLLAMA_HOST", "me:hush@box"),
            (OpenAi, "OPENAI_USE_RESPONSES", "hush"),
            (Anthropic, "ANTHROPIC_VERSION", "hush"),
        ] {
            let message = configured(provider, name, value).unwrap_err().to_string();
            assert!(message.starts_with(name) && !message.contains("hush"), "{message}");
        }
    }
}
