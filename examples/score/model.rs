//! Finds the model that chatcli would use, and hands it to a sandbox.

use std::env;

use agent::{Choice, Settings};
use providers::Provider;
use testkit::Sandbox;

use super::trial::MAX_WORKING;
use crate::common::Result;

/// What else it may take to reach the model, and to agree on the time.
const PASSED_ON: &[&str] = &[
    "ANTHROPIC_VERSION",
    "OPENAI_USE_RESPONSES",
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TZ",
];

/// The user's settings are only read. The key travels in the environment, and touches no disk.
pub fn connect(
    sandbox: &mut Sandbox,
    provider: Option<Provider>,
    model: Option<&str>,
) -> Result<Choice> {
    let directory = env::current_dir()?;
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let settings = Settings::load(variables.collect(), &directory).map_err(with_hint)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let choice =
        runtime.block_on(settings.choose_model(provider, model, &directory)).map_err(with_hint)?;

    let provider = choice.endpoint.provider;
    sandbox.set("CHATCLI_PROVIDER", provider.name());
    sandbox.set("CHATCLI_MODEL", &choice.model);
    sandbox.set(provider.address_variable(), &choice.endpoint.address);
    if let Some(key) = &choice.key {
        sandbox.set(key.variable, key.expose());
    }
    sandbox.set("CHATCLI_TEMPERATURE", "0");
    // A local model on a CPU is silent for minutes while it reads the first request.
    sandbox.set("CHATCLI_IDLE_TIMEOUT", format!("{}s", MAX_WORKING.as_secs()));
    for name in PASSED_ON {
        if let Some(value) = settings.get(name) {
            sandbox.set(name, value);
        }
    }
    Ok(choice)
}

fn with_hint(error: agent::Error) -> String {
    error.hint("chatcli ").map_or(error.to_string(), |hint| format!("{error}\nhint: {hint}"))
}
