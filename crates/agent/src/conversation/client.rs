//! A conversation's client, which leaves out what its server has refused before.

use providers::Client;
use transcript::{Entry, Model};

use super::Conversation;
use crate::Result;

impl Conversation<'_> {
    pub(super) fn client(&self, model: &Model) -> Result<Client> {
        let directory = self.working_directory();
        let mut client = self.host.settings.client_for(model, &self.environment, &directory)?;
        if let Some(features) = self.transcript.dropped_features(&server_of(&client, model)) {
            client.refused =
                serde_json::from_value(features.clone()).map_err(store::Error::from)?;
        }
        Ok(client)
    }

    /// For a client that has had a reply. Only that shows what the server really minded.
    pub(super) async fn remember_refusals(&mut self, client: &Client, model: &Model) -> Result<()> {
        let (server, features) = (server_of(client, model), serde_json::json!(client.refused));
        if client.refused.is_empty() || self.transcript.dropped_features(&server) == Some(&features)
        {
            return Ok(());
        }
        self.record_patiently(vec![Entry::FeaturesDropped { server, features }]).await
    }
}

fn server_of(client: &Client, model: &Model) -> String {
    format!("{} {}", client.endpoint.address, model.id)
}
