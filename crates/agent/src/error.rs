use std::{io, path::PathBuf};

use providers::Provider;
use store::SessionName;
use transcript::{Message, Reason, Transcript};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Provider(#[from] providers::Error),
    #[error(transparent)]
    Policy(#[from] policy::Error),
    #[error("{0}")]
    Setting(String),
    #[error("cannot read {}: {source}", .path.display())]
    SettingsFile { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", .path.display())]
    SettingsUnsaved { path: PathBuf, source: io::Error },
    #[error("cannot attach {name}: {source}")]
    Attachment { name: String, source: io::Error },
    #[error("CHATCLI_ENCRYPTION_KEY is not 32 bytes in base64")]
    BadEncryptionKey,
    #[error("CHATCLI_ENCRYPTION_KEY is set but empty")]
    EmptyEncryptionKey,
    #[error("this project's .env has {0}, and the project is not trusted")]
    Untrusted(&'static str),
    #[error(
        "that is over the limit of {} for contexts",
        platform::file::size(store::CONTEXT_LIMIT)
    )]
    ContextTooLarge,
    #[error("no provider key is set, and no local Ollama or llama-server answers")]
    NoProvider,
    #[error("there is no key for {0}")]
    NoKey(Provider),
    #[error("conversation {0} has finished, so no signal can reach it")]
    NobodyToSignal(String),
    #[error(
        "the signal was not sent: conversation {0} is encrypted, and the data needs the same key. \
         Set CHATCLI_ENCRYPTION_KEY to it, or leave out --data"
    )]
    SignalNeedsKey(String),
    #[error("{0} has no default model")]
    NoModel(Provider),
    #[error("the prompt is over the limit of {}", platform::file::size(crate::PROMPT_LIMIT))]
    PromptTooLarge,
    #[error("the conversation's directory {} is gone", .0.display())]
    DirectoryGone(PathBuf, String),
    #[error("a parked task is still to save the session {name} in {}; give the prompt there", directory.display())]
    SessionElsewhere { name: SessionName, directory: PathBuf },
    #[error("{}", describe(*.0))]
    Unfinished(Reason),
    /// Like [`Reason::Refusal`], where the server said why.
    #[error("{}: {why}", describe(Reason::Refusal))]
    Refused { why: String },
    #[error("the task was stopped before it finished")]
    Stopped,
    #[error("the task is stopped, but process {0} has yet to end what it was running")]
    StillAtWork(u32),
    #[error("the conversation has no task to tell")]
    NoTask(String),
    #[error("conversation {0} is another agent's wait, and has no model")]
    Served(String),
    /// Why another agent's wait did not start.
    #[error("{0}")]
    NotServed(String),
    #[error("no wait has the token `{0}`; wait_list shows those that there are")]
    NoServedWait(String),
    #[error("the task's park was cancelled, so the task did not finish")]
    Cancelled,
    #[error("the task was interrupted where it ran, and is held")]
    Held,
    #[error("this directory has no session named {0}")]
    NoSession(SessionName),
    #[error("there is a session named {0} already")]
    SessionTaken(SessionName),
    #[error("{0} is a session of the Go program, and chatcli only reads those")]
    GoSession(SessionName),
    #[error("the model's summary {0}, so the history is unchanged")]
    BadSummary(&'static str),
    #[error("cannot put back {}: {source}", .path.display())]
    PutBack { path: PathBuf, source: io::Error },
    #[error("CHATCLI_NOTIFY_CMD {0}")]
    Notify(String),
    #[error("the session was not saved: {cause}")]
    NotSaved { conversation: String, cause: Box<Error> },
    #[error("cannot start a detached process: {0}")]
    Detach(io::Error),
    #[error("the sandbox cannot be set up: {0}")]
    Sandbox(io::Error),
    #[error("cannot make the task's worktree: {0}")]
    Worktree(String),
    /// What a host recorded when the conversation failed.
    #[error("{0}")]
    Recorded(String),
}

impl Error {
    pub(crate) fn setting(cause: impl ToString) -> Self {
        Self::Setting(cause.to_string())
    }

    /// For a task whose log ends in `reason`.
    pub(crate) fn unfinished(reason: Reason, transcript: &Transcript) -> Self {
        let last_reply = transcript.messages().iter().rev().find_map(|message| match message {
            Message::Round(round) => Some(&round.reply),
            Message::Note(_) => None,
        });
        match last_reply.filter(|reply| reason == Reason::Refusal && !reply.refusal.is_empty()) {
            Some(reply) => Self::Refused { why: reply.refusal.clone() },
            None => Self::Unfinished(reason),
        }
    }

    /// Whether the log itself says that the task is over, so that there is nothing to try again.
    pub fn is_end_of_task(&self) -> bool {
        matches!(self, Self::Unfinished(_) | Self::Refused { .. } | Self::Stopped | Self::Cancelled)
    }

    /// Whether the settings are at fault, and not the task.
    pub fn is_setting(&self) -> bool {
        matches!(
            self,
            Self::Setting(_)
                | Self::SettingsFile { .. }
                | Self::BadEncryptionKey
                | Self::EmptyEncryptionKey
                | Self::Untrusted(_)
                | Self::Store(store::Error::NoKey)
                | Self::Policy(_)
                | Self::NoProvider
                | Self::NoKey(_)
                | Self::NoModel(_)
                | Self::PromptTooLarge
        )
    }

    /// The `reason` of a task that fails with this. Scripts depend on these names.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Unfinished(Reason::MaxTurns(_)) => "max_turns",
            Self::Unfinished(Reason::MaxCost(_)) => "max_cost",
            Self::Unfinished(Reason::MaxTokens(_)) => "max_tokens",
            Self::Unfinished(Reason::Timeout) => "timeout",
            Self::Unfinished(Reason::Check) => "check",
            Self::Unfinished(Reason::EmptyReply) => "empty_reply",
            Self::Unfinished(Reason::BotchedCall) => "botched_call",
            Self::Unfinished(Reason::RepeatedFailure) => "repeated_failure",
            Self::Unfinished(Reason::Refusal) | Self::Refused { .. } => "refusal",
            Self::Unfinished(Reason::TokenLimit) => "token_limit",
            Self::Unfinished(Reason::NeedsTools) => "needs_tools",
            Self::Stopped => "stopped",
            Self::Provider(_) => "provider",
            _ if self.is_setting() => "usage",
            _ => "error",
        }
    }

    /// What the user can do about it. `program` is what begins a command where they are: `chatcli `
    /// in the shell, or `/` in the terminal.
    pub fn hint(&self, program: &str) -> Option<String> {
        let variable = |provider: &Provider| provider.key_variables().first().copied();
        Some(match self {
            Self::Store(store::Error::Owned(id)) => format!(
                "follow it with `chatcli wait {id}`, or copy it with `chatcli session fork {id} NAME`"
            ),
            Self::Store(error) => error.hint(program)?,
            Self::StillAtWork(process) => {
                format!("it may be suspended; `kill -CONT {process}` lets it finish")
            }
            Self::Served(_) => {
                format!("`{program}resume TOKEN -m TEXT` ends the wait, with words for that agent")
            }
            Self::NoTask(id) => format!("give it one with `chatcli --continue={id} -p PROMPT`"),
            Self::Detach(_) => "the task is saved; `chatcli wait` carries it on".to_owned(),
            Self::NotSaved { conversation, cause } => {
                use store::Error::{Flawed, Locked, SessionChanged, SessionExists};
                let id = conversation.get(..8)?;
                match **cause {
                    Self::Store(
                        SessionChanged(_) | SessionExists(_) | Flawed { .. } | Locked { .. },
                    ) => {
                        format!(
                            "nothing is lost: `chatcli session fork {id} NAME` saves it under another name"
                        )
                    }
                    _ => format!(
                        "nothing is lost: mend that, and `chatcli --continue={id} -p PROMPT` goes on and saves it"
                    ),
                }
            }
            Self::Provider(error) => error.hint()?,
            Self::BadEncryptionKey => "make a key with `openssl rand -base64 32`".to_owned(),
            Self::EmptyEncryptionKey => {
                "mend what should have set it, or unset it to store in the clear".to_owned()
            }
            Self::Untrusted(variable) => format!(
                "`{program}trust` lets the project supply it, and your prompts then go to that \
                 key's account; or set {variable} yourself"
            ),
            Self::NoProvider => {
                let hosted = Provider::ALL.iter().filter(|&&provider| provider != Provider::Ollama);
                let names: Vec<_> = hosted.filter_map(variable).collect();
                format!(
                    "get a key from a provider's console, and set one of {}. Or install Ollama \
                     (https://ollama.com) and pull a model; OLLAMA_HOST or OPENAI_BASE_URL names a \
                     server elsewhere. To look around with no model, run \
                     `cargo run --example tour` in chatcli's source",
                    names.join(", ")
                )
            }
            Self::NoKey(provider) => {
                format!(
                    "set {}, in the environment or in .env in chatcli's home; one in the \
                     project's .env counts after `{program}trust`",
                    variable(provider)?
                )
            }
            Self::NoModel(provider) => {
                format!("name one with --model, CHATCLI_MODEL or {}", provider.model_variable())
            }
            Self::PromptTooLarge => {
                "put the text in a file, and let the agent search it".to_owned()
            }
            Self::ContextTooLarge => {
                "give fewer files, and let the agent search the rest".to_owned()
            }
            Self::NoSession(_) => format!(
                "`{program}session list` shows them, and `{program}session restore` the expired ones"
            ),
            Self::SessionTaken(_) => "choose another name".to_owned(),
            Self::DirectoryGone(_, id) => format!(
                "bring it back, or run `chatcli wait {} --here` in the folder where the task is to go on",
                id.get(..8)?
            ),
            Self::BadSummary(_) => {
                "run /compact to try again, perhaps with another model".to_owned()
            }
            Self::Unfinished(reason) => way_out(*reason)?.to_owned(),
            _ => return None,
        })
    }
}

fn describe(reason: Reason) -> String {
    match reason {
        Reason::MaxTurns(turns) => return format!("the task used all of its {turns} model calls"),
        Reason::MaxCost(cap) => return format!("the task reached its cap of {cap}"),
        Reason::MaxTokens(cap) => return format!("the task reached its cap of {cap} tokens"),
        Reason::Timeout => "the task ran out of time",
        Reason::Check => "the check kept failing",
        Reason::EmptyReply => "the model's reply was empty, twice",
        Reason::BotchedCall => "the model kept writing its tool calls as plain text",
        Reason::RepeatedFailure => "the model kept repeating a call that fails",
        Reason::Refusal => "the model declined to answer",
        Reason::TokenLimit => "the reply was cut off at the model's token limit",
        Reason::NeedsTools => "the model asked for a tool, and chat mode runs none",
    }
    .to_owned()
}

fn way_out(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::MaxTurns(_) => "a new prompt has a new budget, and --max-turns sets its size",
        Reason::MaxCost(_) | Reason::MaxTokens(_) => "a new prompt has a new budget",
        Reason::EmptyReply => "try again, perhaps with another model",
        Reason::BotchedCall => "try --tool-protocol text, or a larger model",
        Reason::TokenLimit => "tell it to go on, or ask for less at a time",
        Reason::NeedsTools => "begin the prompt with /coder",
        _ => return None,
    })
}
