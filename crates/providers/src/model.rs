//! What the name of a model tells.

/// How many tokens of input `model` takes, where that is known.
pub fn context_window(model: &str) -> Option<u64> {
    let is_any_of = |families: &[&str]| families.iter().any(|family| model.contains(family));
    if is_any_of(&["claude-opus-5-6", "claude-sonnet-5-6"]) {
        Some(1_000_000)
    } else if is_any_of(&["gpt-6-", "gpt-6.1-"]) {
        Some(922_000)
    } else {
        None
    }
}

/// The major and minor version of a Claude model, under whatever prefix or date a gateway adds.
pub(crate) fn claude_version(model: &str) -> Option<(u8, u8)> {
    let (_, rest) = model.split_once("claude-")?;
    let mut parts = rest.split(['-', '.', '@', '[']).map(|part| part.parse().ok());
    let major = parts.find_map(|number| number)?;
    Some((major, parts.next().flatten().unwrap_or(0)))
}

/// Whether a model on the Responses wire may be asked for its reasoning. Others refuse that.
pub(crate) fn reasons(model: &str) -> bool {
    !(model.starts_with("gpt-3") || model.starts_with("gpt-4") || model.contains("chat"))
}

/// Whether a local model can hold a conversation. Model lists do not say.
pub(crate) fn chats(model: &str) -> bool {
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
        assert_eq!(context_window("claude-sonnet-5-6"), Some(1_000_000));
        assert_eq!(context_window("gpt-6-luna"), Some(922_000));
        assert_eq!(context_window("gpt-6.2-sol"), None);
    }
}
