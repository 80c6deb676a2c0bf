//! What the log records. These types are a stored format: add to them, and never rename.

use std::{fmt, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    Call, Caps, Client, Compaction, Dollars, Effort, Image, Message, Output, Reply, Scope,
    ToolSpec, Unknown, Usage,
};

/// One thing that happened in a conversation. Calls are named by id and parks by token.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Entry {
    Prefix(Prefix),
    Prompt(Prompt),
    Reply(Reply),
    /// Another agent makes this call, in place of a prompt and a reply. No model hears its result.
    Served {
        call: Call,
        terms: Terms,
        client: Client,
    },
    /// A call may run only if the user says so.
    Asked(Question),
    /// The user answered a question about a call. The first answer counts.
    Decided {
        call: String,
        decision: Decision,
    },
    /// Committed before the tool runs.
    Started {
        call: String,
        /// What allowed it, such as a rule or the user.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
    },
    Answered {
        call: String,
        output: Output,
        /// A file that the call read or wrote, with a fingerprint of its content.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        seen: Option<(PathBuf, String)>,
        /// It changed that file.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        changed: bool,
        /// The change, as `chatcli log` shows it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
    },
    Parked {
        call: String,
        token: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
        /// The later calls of the reply that are still taken. The others are not run.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        alongside: Vec<String>,
        /// An earlier park of the reply could not start, so the model is asked without a wait.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        follows_failure: bool,
    },
    /// The model called off one of its parks, and is told of it only by that call's result.
    CalledOff {
        token: String,
    },
    /// The provider cannot answer now, so the request waits for this park.
    Deferred {
        token: String,
    },
    /// A park ended. Any process may append this at any moment, so it only joins a queue.
    Woke(Wake),
    /// A queued wake has its turn.
    Resumed {
        token: String,
        /// Restates the mode, in case a prompt in another mode came between.
        instructions: String,
        /// Takes the place of the wake's own, if that has waited so long that it would mislead.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        report: Option<String>,
    },
    /// Something that the model must hear, and that the user did not say.
    Notice(String),
    /// A notice that the user must hear too.
    Warning(String),
    /// The provider refused the reasoning so far, so it is no longer sent.
    ReasoningDropped,
    /// A model refused these images, so it is no longer sent them.
    ImagesRefused {
        /// As in [`crate::Native`].
        origin: String,
        digests: Vec<String>,
    },
    /// A server refused optional parts of a request, so they are no longer sent to it.
    FeaturesDropped {
        /// Names the address and the model.
        server: String,
        /// All of them so far, in the provider's own terms.
        features: Value,
    },
    /// A summary takes the place of earlier messages.
    Compacted(Compaction),
    /// A request was paid for, and gave nothing that could be used.
    Spent(Usage),
    /// Committed before the task's check runs.
    CheckStarted,
    Checked(Output),
    /// The user gave the task at work these caps. If it had ended at a cap, it goes on.
    Raised {
        caps: Caps,
        max_turns: Option<u32>,
    },
    /// The model is told that it repeats a failing call.
    Reminded,
    /// The user ended the current turn here.
    Stopped,
    /// Tasks end here for good. Any process may append this at any moment.
    Halted(Halt),
    /// The user's words for a task at work. Any process may append this, so it only joins a queue.
    Told(String),
    /// The queued words have their place in the history.
    Heard,
    /// The current turn ends here, because the model cannot finish it.
    Failed(Reason),
    /// A file's messages follow.
    Loaded {
        unknown: Unknown,
        /// The [`Prefix::fingerprint`] that their reasoning was signed under.
        signed_under: Option<String>,
    },
    Imported(Message),
    /// The model is to go on from the imported messages, with no new prompt.
    TakenOver(Terms),
    /// A new conversation goes on from here. Of the parks so far, only these came along.
    Branched {
        kept_parks: Vec<String>,
    },
}

impl Entry {
    /// The result of a call that touched no file.
    pub fn answer(call: &Call, output: Output) -> Self {
        Self::Answered { call: call.id.clone(), output, seen: None, changed: false, diff: None }
    }
}

/// A call as it was read and judged when the user was asked about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub call: String,
    /// When the call was read, in RFC 3339.
    pub read_at: String,
    /// The tool and its subject, such as `exec cargo test`.
    pub title: String,
    /// What lists and notices say of it.
    pub summary: String,
    /// What else the user should know, a line each.
    pub details: Vec<String>,
    pub reason: String,
    /// The rules that "always" would save.
    pub rules: Vec<String>,
    /// With the access level `project`, the call would run unasked.
    #[serde(default)]
    pub offers_project: bool,
    /// A yes lets its command run with no sandbox, although the task's level has one.
    #[serde(default)]
    pub is_unconfined: bool,
}

/// What precedes the messages in every request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prefix {
    pub system: String,
    /// Empty when the system prompt teaches the text envelope instead.
    pub tools: Vec<ToolSpec>,
}

impl Prefix {
    /// Tells one prefix from another without giving its text away.
    pub fn fingerprint(&self) -> String {
        let digest = Sha256::digest(json!(self).to_string());
        digest[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The mode's instructions and the time of day, sent after the text.
    pub instructions: String,
    pub terms: Terms,
}

/// What the user granted with a prompt. It holds for that prompt's wakes, and for no other's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub mode: Mode,
    pub model: Model,
    /// `None` leaves it to the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    pub yes: bool,
    pub allow: Vec<String>,
    #[serde(default)]
    pub scope: Scope,
    pub max_turns: u32,
    #[serde(default)]
    pub caps: Caps,
    /// Which of the conversation's stored directories and environments the prompt was typed in.
    #[serde(default)]
    pub shell: u32,
    /// When the prompt was given. A timeout counts from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub began_at: Option<Timestamp>,
}

/// The default stands for none, in a served wait.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provider: String,
    pub id: String,
    /// Where it is served, in the provider's own terms.
    pub endpoint: Value,
    /// A salted hash of the key in use, by which another host can tell the right one.
    pub key_hash: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Chat,
    Coder,
    Agent,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Coder, Self::Agent];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Coder => "coder",
            Self::Agent => "agent",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Decision {
    Approve,
    /// The conversation's tasks get the access level `project`, and the call is judged again.
    GrantProject,
    Refuse {
        message: Option<String>,
    },
}

/// Why a model did not finish its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It used this many model calls, which was its budget.
    MaxTurns(u32),
    /// It reached this cap.
    MaxCost(Dollars),
    MaxTokens(u64),
    Timeout,
    /// The user's check kept failing.
    Check,
    EmptyReply,
    BotchedCall,
    RepeatedFailure,
    Refusal,
    TokenLimit,
    /// It called a tool in chat mode.
    NeedsTools,
}

/// Why tasks were ended from outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    /// It ends them all.
    Stop,
    /// It ends this one, counted from the log's first.
    Timeout { task: usize },
}

/// How a park ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wake {
    pub token: String,
    pub outcome: String,
    /// What the model is told.
    pub report: String,
    /// A cancelled park is recorded, but causes no model call.
    pub cancelled: bool,
    /// If the wait went wrong: how, in words that are the same when that happens again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// What the user said as they ended the wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
}
