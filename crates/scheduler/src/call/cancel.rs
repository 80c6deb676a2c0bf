//! `{"mode":"cancel"}`, the one `park` call that waits for nothing.

use serde_json::Value;

use super::{CallError, Field, Fields, MODE, verbatim};

const TOKEN: Field = Field::new("token", r#""<the park's token>""#);

/// `None` if the call has another mode.
pub fn token_to_cancel(arguments: &Value) -> Result<Option<String>, CallError> {
    let fields = Fields::new(arguments)?;
    if fields.read(MODE, |mode| Ok(mode.eq_ignore_ascii_case("cancel"))) != Ok(Some(true)) {
        return Ok(None);
    }
    // An empty token fits no park, and the answer then lists the open ones.
    Ok(Some(fields.optional(TOKEN, verbatim)?.unwrap_or_default()))
}
