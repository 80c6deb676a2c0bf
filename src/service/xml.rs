//! Text inside XML.

/// The result is ASCII, so it reads the same whichever encoding a manager assumes.
pub fn escape(text: &str) -> String {
    text.chars()
        .map(|character| match character {
            '&' => "&amp;".into(),
            '<' => "&lt;".into(),
            '>' => "&gt;".into(),
            ' '..='~' => character.to_string(),
            _ => format!("&#{};", u32::from(character)),
        })
        .collect()
}
