use std::time::Duration;

use store::Park;
use tools::Change;
use transcript::{Call, Output, Reply, Size, Usage, Wake};

/// What a front end may show. All but the streamed pieces are in the journal by then.
pub enum Event<'a> {
    /// A request is on its way to the model.
    Asking,
    TextPiece(&'a str),
    ReasoningPiece(&'a str),
    /// The pieces since the last request are void.
    Retrying {
        cause: &'a providers::Error,
        delay: Duration,
    },
    Replied(&'a Reply),
    Calling(&'a Call),
    OutputPiece(&'a [u8]),
    Changed(&'a Change),
    Answered {
        call: &'a Call,
        output: &'a Output,
    },
    Parked(&'a Park),
    Woke(&'a Wake),
    /// The model is being asked for a summary.
    Compacting,
    Compacted {
        before: Size,
        after: Size,
        usage: Usage,
    },
    /// Something that the user should know, and that stops nothing.
    Warning(&'a str),
}

pub type Observer<'a> = dyn FnMut(Event<'_>) + 'a;
