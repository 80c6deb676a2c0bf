//! Ollama cuts a request that is longer than its window, and answers as if it had read it all.

use serde_json::Value;
use transcript::{Size, Turn, View};

use crate::wire::json::{items, text};

/// Lists the models that are loaded. It is beside `/v1`, not below it.
pub const LOADED_PATH: &str = "/api/ps";
/// Tells Ollama where it was set up as another provider.
pub const FINGERPRINT: &str = "fp_ollama";

/// The window that `model` is loaded with, if it is loaded.
pub fn window_in(loaded: &Value, model: &str) -> Option<u64> {
    let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let is_model = |entry: &&Value| {
        ["name", "model"].iter().any(|key| untagged(text(&entry[key])) == untagged(model))
    };
    let entry = items(&loaded["models"]).iter().find(is_model)?;
    entry["context_length"].as_u64().filter(|&tokens| tokens > 0)
}

/// Whether Ollama, which says that it read `counted` tokens, left some of `view` out. It drops the
/// oldest messages first, and shortens the last one only if that alone fills the window.
pub fn was_cut(view: &View, counted: u64, window: u64) -> bool {
    let estimate = tokens_in(view);
    // One small message that is dropped does not show in the count. A mistake here only costs a
    // summary, provided that there is more than a prompt and an earlier summary.
    let may_have_dropped = counted < estimate / 5 * 4 || view.turns.len() > 2;
    // Dense text overflows while the estimate is still below the window.
    let lost_half = estimate > window / 2 && counted < estimate / 2;
    counted >= window || estimate > window && may_have_dropped || lost_half
}

/// An estimate for the text alone, since local models differ widely in what an image takes.
pub fn tokens_in(view: &View) -> u64 {
    let tools = serde_json::to_string(view.tools).unwrap_or_default();
    let turns = view.turns.iter().map(|turn| match turn {
        Turn::User(text, _) => Size::tokens_in(text),
        Turn::Model { text, exchanges, .. } => {
            let calls = exchanges.iter().map(|exchange| {
                Size::tokens_in(&exchange.arguments.to_string()) + Size::tokens_in(&exchange.output)
            });
            Size::tokens_in(text) + calls.sum::<u64>()
        }
    });
    Size::tokens_in(&view.system) + Size::tokens_in(&tools) + turns.sum::<u64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts() {
        for (turns, tokens_each, counted, is_cut) in [
            (1, 100, 0, false),
            (1, 3000, 2600, false),
            (1, 4200, 3900, false),
            (1, 4000, 4096, true),
            (2, 4500, 1300, true),
            (3, 1400, 3900, true),
            (3, 1200, 1300, true),
        ] {
            let turns = (0..turns).map(|_| Turn::words("word".repeat(tokens_each))).collect();
            let view = View { system: "".into(), tools: &[], turns };
            assert_eq!(was_cut(&view, counted, 4096), is_cut, "{tokens_each} {counted}");
        }
    }
}
