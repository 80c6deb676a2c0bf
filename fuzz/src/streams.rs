//! A provider's stream, assembled into a reply.

use std::collections::HashSet;

use bytes::Bytes;
use futures_util::{FutureExt, stream::iter};
use providers::{Assembler, Endpoint, Progress, Provider, Request, assemble};
use serde_json::{Value, json};
use transcript::{Ending, Entry, Reply, Transcript};

use crate::sessions::through_the_journal;

const TAKEN_ID: &str = "taken";

pub fn check(provider: Provider, body: &[u8]) {
    let endpoint = Endpoint::configured(provider, &Default::default()).unwrap();
    let whole = read(&endpoint, body, usize::MAX);
    for chunk_size in [1, 2 + body.len() % 61] {
        assert_eq!(json!(read(&endpoint, body, chunk_size)), json!(whole), "in {chunk_size}s");
    }

    let (Ok(reply), _) = whole else { return };
    assert!(reply.ending == Ending::Complete || (reply.calls.is_empty() && reply.native.is_none()));
    let mut ids = HashSet::from(["", TAKEN_ID]);
    assert!(reply.calls.iter().all(|call| ids.insert(&call.id) && !call.name.is_empty()));
    if let Some(native) = &reply.native {
        assert!(serde_json::from_str::<Value>(native.json.get()).is_ok());
    }
    through_the_journal(&Entry::Reply(reply));
}

/// The reply or the error, and the text that was shown on the way.
fn read(endpoint: &Endpoint, body: &[u8], chunk_size: usize) -> (Result<Reply, String>, String) {
    // Calls without a usable id get a random one.
    fastrand::seed(0);
    let transcript = Transcript::default();
    let request = Request {
        model: "m",
        view: transcript.view(""),
        effort: None,
        may_call_tools: true,
        cache_key: "",
        call_id_taken: &|id| id == TAKEN_ID,
    };
    let mut shown = String::new();
    let mut show = |progress: Progress| {
        if let Progress::Text(text) = progress {
            shown.push_str(text);
        }
    };
    let chunks = iter(body.chunks(chunk_size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
    let mut assembler = Assembler::new(endpoint.wire);
    let assembled = assemble(chunks, &mut assembler, &mut show).now_or_never();
    let reply = assembled.unwrap().and_then(|()| assembler.finish(endpoint, &request));
    (reply.map_err(|fault| fault.to_string()), shown)
}
