//! Which model answers, and with which key.

use std::path::Path;

use platform::{Variables, set_in};
use providers::{Client, Endpoint, Headers, Key, Provider};
use transcript::Model;

use super::caps;
use crate::{
    Error, Result,
    settings::{Environment, Settings, Trust},
};

/// A model and the way to it.
#[derive(Clone)]
pub struct Choice {
    pub endpoint: Endpoint,
    pub model: String,
    pub key: Option<Key>,
}

impl Settings {
    /// `provider` and `model` are what the user named outright. Only when no setting decides is
    /// the network asked, for a local server or for its models.
    pub async fn choose_model(
        &self,
        provider: Option<Provider>,
        model: Option<&str>,
        project: &Path,
    ) -> Result<Choice> {
        let layers = self.layers(project);
        let provider =
            provider.map_or_else(|| self.provider_in(&layers), |named| Ok(Some(named)))?;
        if provider.is_none_or(|provider| layers.iter().all(|it| provider.key_in(it).is_none())) {
            self.check_for_untrusted_key(provider, project)?;
        }
        let (endpoint, served) = match provider {
            Some(provider) => (self.endpoint(provider)?, None),
            None => {
                let found =
                    providers::find_local_server(&self.trusted()).await.map_err(Error::setting)?;
                found.map(|(endpoint, model)| (endpoint, Some(model))).ok_or(Error::NoProvider)?
            }
        };
        let provider = endpoint.provider;
        let key = layers.iter().find_map(|layer| provider.key_in(layer));
        let client = self.client(endpoint, key)?;
        let named = layers.iter().find_map(|layer| {
            set_in(layer, "CHATCLI_MODEL").or_else(|| set_in(layer, provider.model_variable()))
        });
        let model = match model.or(named).map(str::to_owned).or(served) {
            Some(model) => model,
            None => default_model(&client).await?,
        };
        Ok(Choice { endpoint: client.endpoint, model, key: client.key })
    }

    /// Fails if the project has the key that the user lacks, and the user has yet to say whether
    /// it may be used.
    fn check_for_untrusted_key(&self, provider: Option<Provider>, project: &Path) -> Result<()> {
        let offer = self.offer_of(project);
        let mut wanted =
            Provider::ALL.into_iter().filter(|&it| provider.is_none_or(|one| one == it));
        match wanted.find_map(|provider| provider.key_in(&offer.keys)) {
            Some(key) if offer.trust() == Trust::Undecided => Err(Error::Untrusted(key.variable)),
            _ => Ok(()),
        }
    }

    /// Asks the provider whether it takes `secret`.
    pub async fn try_key(&self, provider: Provider, secret: &str) -> Result<()> {
        let key = provider.key_variables().first().map(|name| Key::new(name, secret.to_owned()));
        Ok(self.client(self.endpoint(provider)?, key)?.check_key().await?)
    }

    pub async fn check_key(&self, choice: &Choice) -> Result<()> {
        Ok(self.client(choice.endpoint.clone(), choice.key.clone())?.check_key().await?)
    }

    pub async fn models(&self, choice: &Choice) -> Result<Vec<String>> {
        Ok(self.client(choice.endpoint.clone(), choice.key.clone())?.models().await?)
    }

    pub fn save_key(&self, provider: Provider, secret: &str) -> Result<()> {
        self.save(provider.key_variables().first().map(|&name| (name, secret)).as_slice())
    }

    /// Gives the variable in the environment that will still decide at the next start, if any.
    pub fn save_provider(&self, provider: Provider) -> Result<Option<&'static str>> {
        self.save(&[("CHATCLI_PROVIDER", provider.name())])?;
        Ok(self.first_in_environment(["CHATCLI_PROVIDER", "LLM_PROVIDER"]))
    }

    /// Like [`Self::save_provider`]. The model is saved for its provider alone.
    pub fn save_model(&self, provider: Provider, model: &str) -> Result<Option<&'static str>> {
        let mut pairs = vec![(provider.model_variable(), model)];
        pairs.extend(set_in(&self.saved, "CHATCLI_MODEL").map(|_| ("CHATCLI_MODEL", model)));
        self.save(&pairs)?;
        Ok(self.first_in_environment(["CHATCLI_MODEL", provider.model_variable()]))
    }

    fn first_in_environment(&self, names: [&'static str; 2]) -> Option<&'static str> {
        names.into_iter().find(|name| set_in(&self.environment, name).is_some())
    }

    /// The client for a stored task, in any host. It keeps the task's address, and sends there
    /// only the key and headers that the task began with, or those set for that same address.
    pub(crate) fn client_for(
        &self,
        model: &Model,
        environment: &Environment,
        project: &Path,
    ) -> Result<Client> {
        let endpoint: Endpoint =
            serde_json::from_value(model.endpoint.clone()).map_err(store::Error::from)?;
        let layers = self.layers(project);
        let mut keys = layers.iter().filter_map(|layer| endpoint.provider.key_in(layer));
        let is_set_here =
            self.endpoint(endpoint.provider).is_ok_and(|own| own.address == endpoint.address);
        let key = keys
            .clone()
            .find(|key| model.key_hash.as_ref() == Some(&environment.hash(key.expose())))
            .or_else(|| keys.next().filter(|_| is_set_here));
        let began_with = environment.all_variables();
        let mut client = self.client_with(endpoint, key, |name| {
            set_in(&began_with, name).or_else(|| self.get(name).filter(|_| is_set_here))
        })?;
        let [_, saved, _] = &layers;
        client.meter.price = caps::price_in([&began_with, saved])?;
        Ok(client)
    }

    fn client(&self, endpoint: Endpoint, key: Option<Key>) -> Result<Client> {
        self.client_with(endpoint, key, |name| self.get(name))
    }

    fn client_with<'a>(
        &self,
        endpoint: Endpoint,
        key: Option<Key>,
        header_variable: impl Fn(&str) -> Option<&'a str>,
    ) -> Result<Client> {
        let headers =
            Headers::configured(endpoint.provider, header_variable).map_err(Error::setting)?;
        if key.is_none() && !headers.has_key() && endpoint.needs_key() {
            return Err(Error::NoKey(endpoint.provider));
        }
        Ok(Client { headers, ..Client::new(endpoint, key, self.idle_timeout) })
    }

    fn endpoint(&self, provider: Provider) -> Result<Endpoint> {
        Endpoint::configured(provider, &self.trusted()).map_err(Error::setting)
    }

    /// The provider that is named, else the first with a key, else the first with an address.
    /// A project's key comes last, so that it cannot draw the user away from their own server.
    fn provider_in(
        &self,
        [environment, saved, project]: &[Variables; 3],
    ) -> Result<Option<Provider>> {
        for layer in [environment, saved] {
            for variable in ["CHATCLI_PROVIDER", "LLM_PROVIDER"] {
                if let Some(name) = set_in(layer, variable) {
                    let unknown = |error| Error::setting(format!("{variable}: {error}"));
                    return name.parse().map(Some).map_err(unknown);
                }
            }
        }
        let with_key =
            |layer| Provider::ALL.into_iter().find(|known| known.key_in(layer).is_some());
        let with_address =
            || Provider::ALL.into_iter().find(|known| self.get(known.address_variable()).is_some());
        Ok(with_key(environment)
            .or_else(|| with_key(saved))
            .or_else(with_address)
            .or_else(|| with_key(project)))
    }
}

/// A local server is asked what it has, because it will hardly have the provider's default.
async fn default_model(client: &Client) -> Result<String> {
    let provider = client.endpoint.provider;
    let usual = provider.default_model().map(str::to_owned);
    if client.endpoint.needs_key() {
        return usual.ok_or(Error::NoModel(provider));
    }
    match client.chat_models().await {
        Ok(served) if usual.as_ref().is_none_or(|usual| !served.contains(usual)) => {
            served.into_iter().next().or(usual).ok_or(Error::NoModel(provider))
        }
        Ok(_) => usual.ok_or(Error::NoModel(provider)),
        Err(error) => usual.ok_or(error.into()),
    }
}

impl Choice {
    pub fn key_variable(&self) -> Option<&'static str> {
        self.key.as_ref().map(|key| key.variable)
    }

    pub(crate) fn stored(&self, environment: &Environment) -> Result<Model> {
        Ok(Model {
            provider: self.endpoint.provider.name().to_owned(),
            id: self.model.clone(),
            endpoint: serde_json::to_value(&self.endpoint).map_err(store::Error::from)?,
            key_hash: self.key.as_ref().map(|key| environment.hash(key.expose())),
        })
    }
}
