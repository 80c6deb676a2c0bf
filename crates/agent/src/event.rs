//! What a turn tells its front end.

use std::time::Duration;

use providers::Progress;
use store::Park;
use tools::Change;
use transcript::{Call, Output, Size, Usage, Wake};

use crate::{
    Result,
    calls::{Approval, Label},
};

/// Whatever of it belongs in the log is in the journal by the time that it is sent.
pub enum Event {
    /// A request is on its way to the model.
    Requesting,
    TextPiece(String),
    ThoughtPiece(String),
    /// The pieces since the last request are void.
    Retrying {
        cause: String,
        delay: Duration,
    },
    Replied {
        text: String,
        is_answer: bool,
        is_botched_call: bool,
        usage: Usage,
    },
    /// A request was paid for, and gave nothing that could be used.
    Spent(Usage),
    /// The task's check, which is this command, is running.
    Checking(String),
    Checked(Output),
    Calling {
        call: Call,
        label: Label,
    },
    OutputPiece(Vec<u8>),
    Changed(Change),
    Answered {
        call: String,
        output: Output,
    },
    /// The turn waits for an answer, from its front end or from another process.
    Asked(Box<Approval>),
    /// The question has its answer, and this is not the one that the front end gave.
    DecidedElsewhere,
    /// The question needs no answer, because a park of the same reply has ended.
    QuestionOvertaken,
    Parked(Box<Park>),
    Woke(Wake),
    /// The model is being asked for a summary.
    Compacting,
    Compacted {
        before: Size,
        after: Size,
        usage: Usage,
    },
    /// The tasks have ended. Their worktree and its branch are kept only if they hold work.
    LeftWorktree {
        worktree: platform::Worktree,
        is_kept: bool,
    },
    /// `CHATCLI_NOTIFY_CMD` is running.
    Notifying,
    /// Something that the user should know, and that stops nothing.
    Warning(String),
    /// The last event.
    Ended(Result<End>),
}

/// How a turn ended, if it did not fail.
pub enum End {
    Done,
    /// It waits for these parks, or with none has a wake queued.
    Paused(Vec<Park>),
    /// The front end left this call unanswered.
    Pending(String),
    /// A detached process has it, or another host had it already.
    Detached,
    /// The front end asked for the end.
    Interrupted,
    NothingToCompact,
}

impl From<Progress<'_>> for Event {
    fn from(progress: Progress<'_>) -> Self {
        match progress {
            Progress::Text(piece) => Self::TextPiece(piece.to_owned()),
            Progress::Reasoning(piece) => Self::ThoughtPiece(piece.to_owned()),
            Progress::Retrying { error, delay } => {
                Self::Retrying { cause: error.to_string(), delay }
            }
        }
    }
}

impl Event {
    /// Only the end of a command's output is shown as it runs, so no more of a piece is sent.
    pub const LONGEST_OUTPUT_PIECE: usize = 4096;
}
