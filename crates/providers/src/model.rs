//! What the name of a model tells.

/// Published context windows in tokens, by a part of the model's name.
const WINDOWS: &[(&[&str], u64)] = &[
    (&["gpt-5.6", "gpt-6-", "gpt-6.1-", "gpt-6.2-", "gpt-6.3-"], 922_000),
    (&["gemini-4-"], 1_048_576),
    (&["grok-4.5", "grok-4.6", "grok-4.7"], 500_000),
    (&["deepseek-flash", "deepseek-v4-pro"], 1_000_000),
];

/// How many tokens of input `model` takes, where that is known.
pub fn context_window(model: &str) -> Option<u64> {
    match claude_version(model) {
        Some((4, 5)) => Some(200_000),
        Some((4, 6..=8) | (5, 0..=6)) => Some(1_000_000),
        _ => WINDOWS
            .iter()
            .find(|(families, _)| families.iter().any(|family| model.contains(family)))
            .map(|&(_, tokens)| tokens),
    }
}

/// The major and minor version of a Claude model, under whatever prefix or date a gateway adds.
pub(crate) fn claude_version(model: &str) -> Option<(u8, u8)> {
    let (_, rest) = model.split_once("claude-")?;
    let mut parts = rest.split(['-', '.', '@', '[']).map(|part| part.parse().ok());
    let major = parts.find_map(|number| number)?;
    Some((major, parts.next().flatten().unwrap_or(0)))
}

/// Whether a gateway's name for a model stands for a Claude, which is cached only if asked.
pub(crate) fn is_claude(model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    ["claude", "anthropic", "sonnet", "opus", "haiku"].iter().any(|mark| model.contains(mark))
}

/// Whether a model on the Responses wire may be asked for its reasoning. Others refuse that.
pub(crate) fn has_reasoning(model: &str) -> bool {
    !(model.starts_with("gpt-3") || model.starts_with("gpt-4") || model.contains("chat"))
}

/// Whether a local model can hold a conversation. Model lists do not say.
pub(crate) fn is_chat_model(model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    !["embed", "rerank", "minilm", "bge-"].iter().any(|mark| model.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claude_versions() {
        for (model, version) in [
            ("claude-sonnet-5-6", Some((5, 6))),
            ("claude-haiku-4-5-20251001", Some((4, 5))),
            ("claude-sonnet-4-20250514", Some((4, 0))),
            ("claude-3-5-haiku-latest", Some((3, 5))),
            ("anthropic/claude-opus-4.8", Some((4, 8))),
            ("qwen-5-6", None),
        ] {
            assert_eq!(claude_version(model), version, "{model}");
        }
    }

    #[test]
    fn an_unknown_window_is_not_guessed() {
        for (model, window) in [
            ("anthropic/claude-opus-4.8", Some(1_000_000)),
            ("claude-haiku-4-5-20251001", Some(200_000)),
            ("claude-opus-6", None),
            ("openai/gpt-6.3-astra", Some(922_000)),
            ("gpt-6.4-sol", None),
            ("gemini-flash-latest", None),
        ] {
            assert_eq!(context_window(model), window, "{model}");
        }
    }

    #[test]
    fn every_default_model_has_a_window() {
        for model in crate::Provider::ALL.into_iter().filter_map(crate::Provider::default_model) {
            assert!(context_window(model).is_some(), "{model}");
        }
    }
}
