//! The caps that a new task gets.

use transcript::{Caps, Mode};

use super::Choice;
use crate::{
    Result,
    settings::{Settings, positive_duration},
};

impl Settings {
    /// What the user gave with the prompt, and else the defaults. Those never come from a project.
    pub(crate) fn caps_for(&self, given: &Caps, mode: Mode, _: &Choice) -> Result<Caps> {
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
