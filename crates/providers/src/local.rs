//! Finds a model server on this machine, for a user who has no key.

use std::time::Duration;

use platform::Variables;

use crate::{
    Client, Endpoint, Provider, SettingError,
    endpoint::{Wire, temperature},
};

const LLAMA_SERVER: &str = "http://127.0.0.1:8080/v1";
const TIMEOUT: Duration = Duration::from_secs(1);

/// A running Ollama, or else llama-server, and its first chat model.
pub async fn find_local_server(
    variables: &Variables,
) -> Result<Option<(Endpoint, String)>, SettingError> {
    let ollama = async {
        let endpoint = Endpoint::configured(Provider::Ollama, variables).ok()?;
        let key = Provider::Ollama.key_in(variables);
        first_chat_model(Client::new(endpoint, key, TIMEOUT)).await
    };
    let endpoint = Endpoint {
        provider: Provider::OpenAi,
        address: LLAMA_SERVER.to_owned(),
        wire: Wire::Chat,
        wire_is_fixed: false,
        anthropic_version: None,
        temperature: temperature(variables)?,
    };
    let llama_server = first_chat_model(Client::new(endpoint, None, TIMEOUT));
    let (ollama, llama_server) = tokio::join!(ollama, llama_server);
    Ok(ollama.or(llama_server))
}

pub(crate) async fn first_chat_model(client: Client) -> Option<(Endpoint, String)> {
    let model = client.chat_models().await.ok()?.into_iter().next()?;
    Some((client.endpoint, model))
}
