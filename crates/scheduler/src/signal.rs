//! What a signal may be called, and how much it may carry.

pub const LONGEST_SIGNAL_DATA: usize = 64 * 1024;
const LONGEST_NAME: usize = 128;

/// The name as both the sender and the park use it. The error says what is wrong with it.
pub fn signal_name(text: &str) -> Result<String, String> {
    match text.trim() {
        name if (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control) => {
            Ok(name.to_owned())
        }
        _ => Err(format!("must be one line of 1 to {LONGEST_NAME} bytes")),
    }
}
