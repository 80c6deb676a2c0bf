//! The providers, and the variables that configure each.

use std::{fmt, str::FromStr};

use platform::{Variables, set_in};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    OpenRouter,
    Xai,
    DeepSeek,
    Ollama,
}

/// Holds a bearer token, where Anthropic's other variable holds an API key.
pub(crate) const ANTHROPIC_AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

struct Preset {
    name: &'static str,
    aliases: &'static [&'static str],
    key_variables: &'static [&'static str],
    model_variable: &'static str,
    address_variable: &'static str,
    address: &'static str,
    /// The first is the default.
    models: &'static [&'static str],
}

impl Provider {
    /// In the order in which keys are looked for.
    pub const ALL: [Self; 7] = [
        Self::Anthropic,
        Self::OpenAi,
        Self::Gemini,
        Self::OpenRouter,
        Self::Xai,
        Self::DeepSeek,
        Self::Ollama,
    ];

    pub fn name(self) -> &'static str {
        self.preset().name
    }

    /// The first that is set wins.
    pub fn key_variables(self) -> &'static [&'static str] {
        self.preset().key_variables
    }

    /// Holds headers for its requests, one on each line. It is as secret as a key.
    pub fn headers_variable(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_CUSTOM_HEADERS"),
            Self::OpenAi => Some("OPENAI_CUSTOM_HEADERS"),
            _ => None,
        }
    }

    /// Those of its keys and of its headers.
    pub fn secret_variables(self) -> impl Iterator<Item = &'static str> {
        self.key_variables().iter().copied().chain(self.headers_variable())
    }

    pub fn model_variable(self) -> &'static str {
        self.preset().model_variable
    }

    pub fn address_variable(self) -> &'static str {
        self.preset().address_variable
    }

    pub fn default_model(self) -> Option<&'static str> {
        self.known_models().first().copied()
    }

    /// Names to offer without asking the server. Any other name is passed on too.
    pub fn known_models(self) -> &'static [&'static str] {
        self.preset().models
    }

    pub fn key_in(self, variables: &Variables) -> Option<Key> {
        self.key_variables()
            .iter()
            .find_map(|name| Some(Key::new(name, set_in(variables, name)?.to_owned())))
    }

    pub(crate) fn default_address(self) -> &'static str {
        self.preset().address
    }

    fn preset(self) -> &'static Preset {
        match self {
            Self::Anthropic => &Preset {
                name: "anthropic",
                aliases: &["claudeai", "claude"],
                key_variables: &["ANTHROPIC_API_KEY", ANTHROPIC_AUTH_TOKEN],
                model_variable: "ANTHROPIC_MODEL",
                address_variable: "ANTHROPIC_BASE_URL",
                address: "https://api.anthropic.com",
                models: &[
                    "claude-sonnet-5-6",
                    "claude-opus-5-6",
                    "claude-fable-5-2",
                    "claude-haiku-5-5",
                    "claude-opus-5-5",
                    "claude-sonnet-5-5",
                    "claude-opus-4-8",
                    "claude-haiku-4-5",
                ],
            },
            Self::OpenAi => &Preset {
                name: "openai",
                aliases: &[],
                key_variables: &["OPENAI_API_KEY"],
                model_variable: "OPENAI_MODEL",
                address_variable: "OPENAI_BASE_URL",
                address: "https://api.openai.com/v1",
                models: &[
                    "gpt-6.2-sol",
                    "gpt-6.3-astra",
                    "gpt-6.1-terra",
                    "gpt-6-luna",
                    "gpt-6.1-sol",
                    "gpt-5.6-sol",
                    "gpt-5.5",
                ],
            },
            Self::Gemini => &Preset {
                name: "gemini",
                aliases: &["googleai", "google"],
                key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
                model_variable: "GEMINI_MODEL",
                address_variable: "GEMINI_BASE_URL",
                address: "https://generativelanguage.googleapis.com/v1beta/openai",
                models: &[
                    "gemini-4-hydrogen",
                    "gemini-4-carbon",
                    "gemini-4-argon",
                    "gemini-4-neon",
                    "gemini-3.8-flash",
                    "gemini-flash-latest",
                ],
            },
            Self::OpenRouter => &Preset {
                name: "openrouter",
                aliases: &[],
                key_variables: &["OPENROUTER_API_KEY"],
                model_variable: "OPENROUTER_MODEL",
                address_variable: "OPENROUTER_BASE_URL",
                address: "https://openrouter.ai/api/v1",
                models: &[],
            },
            Self::Xai => &Preset {
                name: "xai",
                aliases: &[],
                key_variables: &["XAI_API_KEY"],
                model_variable: "XAI_MODEL",
                address_variable: "XAI_BASE_URL",
                address: "https://api.x.ai/v1",
                models: &["grok-4.7"],
            },
            Self::DeepSeek => &Preset {
                name: "deepseek",
                aliases: &[],
                key_variables: &["DEEPSEEK_API_KEY"],
                model_variable: "DEEPSEEK_MODEL",
                address_variable: "DEEPSEEK_BASE_URL",
                address: "https://api.deepseek.com",
                models: &["deepseek-flash"],
            },
            Self::Ollama => &Preset {
                name: "ollama",
                aliases: &[],
                key_variables: &["OLLAMA_API_KEY"],
                model_variable: "OLLAMA_MODEL",
                address_variable: "OLLAMA_HOST",
                address: "http://127.0.0.1:11434",
                models: &[],
            },
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown provider `{0}`; choose one of {names}", names = Provider::ALL.map(Provider::name).join(", "))]
pub struct UnknownProvider(String);

impl FromStr for Provider {
    type Err = UnknownProvider;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().to_ascii_lowercase();
        Self::ALL
            .into_iter()
            .find(|each| each.name() == name || each.preset().aliases.contains(&name.as_str()))
            .ok_or_else(|| UnknownProvider(text.to_owned()))
    }
}

/// A provider's secret, and the variable that it came from.
#[derive(Clone)]
pub struct Key {
    pub variable: &'static str,
    secret: String,
}

impl Key {
    pub fn new(variable: &'static str, secret: String) -> Self {
        Self { variable, secret: secret.trim().to_owned() }
    }

    pub fn expose(&self) -> &str {
        &self.secret
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("variable", &self.variable).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_in_any_case_and_are_stored_as_shown() {
        for provider in Provider::ALL {
            assert_eq!(provider.name().to_uppercase().parse::<Provider>().unwrap(), provider);
            assert_eq!(serde_json::to_value(provider).unwrap(), provider.name());
        }
        assert_eq!("ClaudeAI".parse::<Provider>().unwrap(), Provider::Anthropic);
        assert_eq!("GOOGLEAI".parse::<Provider>().unwrap(), Provider::Gemini);
        assert!("gpt".parse::<Provider>().unwrap_err().to_string().contains("anthropic, openai"));
    }

    #[test]
    fn a_blank_key_is_skipped_and_a_found_one_is_never_shown() {
        let variables = [("GOOGLE_API_KEY", " "), ("GEMINI_API_KEY", " hush\n")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let key = Provider::Gemini.key_in(&variables).unwrap();
        assert_eq!((key.variable, key.expose()), ("GEMINI_API_KEY", "hush"));
        assert!(!format!("{key:?}").contains("hush"));
    }
}
