//! Headers that the user adds to a provider's requests.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::{Provider, SettingError};

/// Variables that hold the value of one header each.
const OPENAI_ACCOUNT: [(&str, &str); 2] =
    [("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")];

/// They may hold a gateway's key, so they are never stored or shown.
#[derive(Debug, Clone, Default)]
pub struct Headers(pub(crate) HeaderMap);

impl Headers {
    pub fn configured<'a>(
        provider: Provider,
        value_of: impl Fn(&str) -> Option<&'a str>,
    ) -> Result<Self, SettingError> {
        let mut headers = Self::default();
        for (variable, name) in OPENAI_ACCOUNT {
            if let Some(value) = value_of(variable).filter(|_| provider == Provider::OpenAi) {
                let problem = "must be one line of text";
                headers.set(name, value).ok_or(SettingError { variable, problem })?;
            }
        }
        let Some(variable) = provider.headers_variable() else { return Ok(headers) };
        let lines = value_of(variable).unwrap_or_default().lines();
        for line in lines.filter(|line| !line.trim().is_empty()) {
            let problem = "must hold one `Name: value` on each line";
            let set = line.split_once(':').and_then(|(name, value)| headers.set(name, value));
            set.ok_or(SettingError { variable, problem })?;
        }
        Ok(headers)
    }

    /// Whether one of them stands in for the provider's key.
    pub fn has_key(&self) -> bool {
        ["authorization", "x-api-key", "api-key"].iter().any(|&name| self.0.contains_key(name))
    }

    /// Each value, without a scheme such as `Bearer`.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|value| value.to_str().ok()?.rsplit(' ').next())
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let mut value = HeaderValue::try_from(value.trim()).ok()?;
        value.set_sensitive(true);
        self.0.try_insert(HeaderName::try_from(name.trim()).ok()?, value).ok().map(drop)
    }
}
