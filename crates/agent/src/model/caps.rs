//! A task's default caps, and the price that its cost is counted in.

use platform::{Variables, set_in};
use providers::{Client, Price};
use transcript::{Caps, Mode};

use crate::{
    Error, Result,
    settings::{Settings, positive_duration},
};

const PRICE: &str = "CHATCLI_PRICE";

/// The user's own price, from the first of `layers` that has one.
pub(super) fn price_in(layers: [&Variables; 2]) -> Result<Option<Price>> {
    let Some(text) = layers.into_iter().find_map(|layer| set_in(layer, PRICE)) else {
        return Ok(None);
    };
    let example = "3,15: the dollars for a million tokens of input, and of output";
    let wrong = |()| Error::setting(format!("{PRICE} is `{text}`; write it like {example}"));
    text.parse().map(Some).map_err(wrong)
}

/// Fails if the client has a cap on cost, which it could never reach for want of a price.
pub(crate) fn check_price(Client { meter, endpoint, .. }: &Client, model: &str) -> Result<()> {
    let is_counted = meter.total.cost_usd.is_some() || meter.total.tokens() == 0;
    if meter.caps.max_cost.is_none() || is_counted && meter.can_price(endpoint.provider, model) {
        return Ok(());
    }
    Err(Error::setting(format!(
        "a cap on cost needs the price of {model}, which is unknown; give the prompt with \
         {PRICE}=IN,OUT in dollars for a million tokens, or use --max-tokens"
    )))
}

impl Settings {
    /// What the user gave with the prompt, and else the defaults. Those never come from a project.
    pub(crate) fn caps_for(&self, given: &Caps, mode: Mode) -> Result<Caps> {
        let count = |text: &str| text.parse().ok().filter(|&count| count > 0);
        Ok(given.clone().or(Caps {
            max_cost: self.parsed("CHATCLI_MAX_COST", |text| text.parse().ok(), "2.50")?,
            max_tokens: self.parsed("CHATCLI_MAX_TOKENS", count, "500000")?,
            timeout: self.parsed("CHATCLI_TIMEOUT", positive_duration, "2h")?,
            // A chat changes nothing that could be checked.
            check: self.get("CHATCLI_CHECK").filter(|_| mode != Mode::Chat).map(str::to_owned),
        }))
    }
}
