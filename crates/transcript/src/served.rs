//! A wait that another agent asked for. Its log has one call, and no model is ever asked.

use serde::{Deserialize, Serialize};

use crate::{Call, Reply, Terms, Transcript, Wake};

/// The agent that asked, as it named itself. Like the entries, this is a stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    pub name: String,
    /// The conversation of its own that it asked from.
    pub thread: Option<String>,
}

/// How far a served wait has come.
#[derive(Debug)]
pub struct Served {
    pub client: Client,
    /// `None` until the call has parked, and for good if it was refused.
    pub token: Option<String>,
    pub wake: Option<Wake>,
}

impl Transcript {
    /// `None` for a conversation with a model.
    pub fn served(&self) -> Option<&Served> {
        self.served.as_ref()
    }

    pub(crate) fn serve(&mut self, call: Call, terms: Terms, client: Client) {
        self.served = Some(Served { client, token: None, wake: None });
        self.begin_task(terms);
        self.begin_round(Reply { calls: vec![call], ..Reply::default() });
    }
}
