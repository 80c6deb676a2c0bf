//! Counting what a client's requests use, also those that fail.

use jiff::Timestamp;
use transcript::{Caps, Usage};

use crate::{Price, Provider};

#[derive(Debug, Clone, Default)]
pub struct Meter {
    /// The user's, which goes before the server's own figure and the list price.
    pub price: Option<Price>,
    /// Once `total` reaches one of them, a failed request is not tried again.
    pub caps: Caps,
    /// What the task had used before, and what this client has used since.
    pub total: Usage,
    /// What this client used on attempts that gave no reply.
    pub wasted: Usage,
}

impl Meter {
    pub fn is_used_up(&self) -> bool {
        self.caps.reached_by(self.total).is_some()
    }

    /// Whether a request to `model` is going to have a cost.
    pub fn can_price(&self, provider: Provider, model: &str) -> bool {
        let reports_cost = matches!(provider, Provider::OpenRouter | Provider::Xai);
        reports_cost || self.price.is_some() || listed(provider, model, 0).is_some()
    }

    pub(crate) fn has_cap(&self) -> bool {
        self.caps.max_cost.is_some() || self.caps.max_tokens.is_some()
    }

    /// Adds what a server reported of one request, and gives that with its cost.
    pub(crate) fn count(&mut self, provider: Provider, model: &str, mut usage: Usage) -> Usage {
        // Without a count of tokens there is nothing to price, and the cost stays unknown.
        if usage.tokens() > 0 {
            let at = |price: Price| price.of(usage);
            let by_list = || listed(provider, model, usage.input_tokens).map(at);
            usage.cost_usd = self.price.map(at).or(usage.cost_usd).or_else(by_list);
        }
        self.total += usage;
        usage
    }
}

/// A model that Ollama runs does not cost what its maker charges.
fn listed(provider: Provider, model: &str, input_tokens: u64) -> Option<Price> {
    Price::listed(model, input_tokens, Timestamp::now()).filter(|_| provider != Provider::Ollama)
}
