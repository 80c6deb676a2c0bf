//! Calls that a model writes in its text.

use serde_json::json;
use transcript::{
    Call, Entry, Reply,
    envelope::{begun_in, calls_in, write},
};

use crate::sessions::through_the_journal;

pub fn check(text: &str) {
    let calls = calls_in(text);
    assert!(calls.is_empty() || begun_in(text));

    // No line of the text is long enough to close this fence.
    let fence = "~".repeat(text.len() + 3);
    assert_eq!(calls_in(&format!("{fence}\n{text}\n{fence}")), []);

    // As an argument the text is only text, and what follows a call does not change it.
    let call = Call { id: String::new(), name: "exec".into(), arguments: json!({ "cmd": text }) };
    let written = write(&call);
    assert_eq!(calls_in(&format!("{written}{text}")).first(), Some(&call));
    assert_eq!(calls_in(&written), [call]);

    through_the_journal(&Entry::Reply(Reply { calls, ..Reply::default() }));
}
