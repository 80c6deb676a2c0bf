//! What a call asks for, and how that is put to people.

use jiff::{Timestamp, ZonedDateTime};
use policy::{Act, Pattern};
use scheduler::{Wait, Work, token_to_cancel};
use tools::{Change, Context, Tool};
use transcript::{Call, Output, Question};

use super::McpCall;

pub enum Request {
    Tool(Box<dyn Tool>),
    Park(Box<Wait>),
    Mcp(McpCall),
    /// Calls off the park with this token.
    Cancel(String),
}

/// How a call is shown as it runs.
pub struct Label {
    pub tool: String,
    /// Its command, path or pattern. Empty if the call cannot be read.
    pub subject: String,
    /// Whether the user is shown the result too.
    pub shows_output: bool,
}

/// A call that may run only if the user says so.
pub struct Approval {
    pub call: Call,
    pub question: Question,
    /// What a write or an edit would do to the file as it is now.
    pub change: Option<Change>,
    /// Where "always" would hold.
    pub project: std::path::PathBuf,
}

impl Request {
    /// An error is the answer that the model gets.
    pub fn read(call: &Call, now: &ZonedDateTime) -> Result<Self, Output> {
        Self::read_earlier(call, now, now.timestamp())
    }

    /// For a call that was `made` before it could run.
    pub(crate) fn read_earlier(
        call: &Call,
        made: &ZonedDateTime,
        now: Timestamp,
    ) -> Result<Self, Output> {
        let refuse = |error: &dyn ToString| Output::error(error.to_string());
        if is_park(call) {
            if let Some(token) = token_to_cancel(&call.arguments).map_err(|error| refuse(&error))? {
                return Ok(Self::Cancel(token));
            }
            let wait = Wait::from_earlier_arguments(&call.arguments, made, now);
            wait.map(|wait| Self::Park(Box::new(wait))).map_err(|error| refuse(&error))
        } else if call.name == "mcp" {
            McpCall::read(&call.arguments).map(Self::Mcp).map_err(Output::error)
        } else {
            tools::read(call).map(Self::Tool).map_err(|error| refuse(&error))
        }
    }

    pub fn acts(&self) -> Vec<Act<'_>> {
        match self {
            Self::Tool(tool) => tool.acts(),
            Self::Park(wait) => vec![wait.act()],
            Self::Mcp(call) => vec![Act::Mcp { server: &call.server, tool: call.tool.as_deref() }],
            Self::Cancel(_) => Vec::new(),
        }
    }

    pub(super) fn asks_for_outside(&self) -> bool {
        match self {
            Self::Tool(tool) => tool.asks_for_outside(),
            Self::Park(wait) => wait.outside,
            Self::Mcp(_) | Self::Cancel(_) => false,
        }
    }

    /// What it would change. An error is what running it would give. It may block.
    pub(crate) fn preview(&self, context: &Context) -> Result<Option<Change>, Output> {
        let Self::Tool(tool) = self else { return Ok(None) };
        tool.preview(context)
    }

    fn label(&self) -> Label {
        let (tool, subject, shows_output) = match self {
            Self::Tool(tool) => (tool.name(), tool.subject(), tool.shows_output()),
            Self::Park(wait) => ("park", wait.mode(), false),
            Self::Cancel(_) => ("park", "cancel", false),
            Self::Mcp(call) => ("mcp", &*call.subject(), true),
        };
        Label { tool: tool.to_owned(), subject: subject.to_owned(), shows_output }
    }

    pub(crate) fn question(
        &self,
        call: &Call,
        now: &ZonedDateTime,
        reason: String,
        rules: &[Pattern],
    ) -> Question {
        let title = self.label().to_string();
        let (summary, details) = match self {
            Self::Tool(_) | Self::Cancel(_) => (title.clone(), Vec::new()),
            Self::Mcp(call) => (title.clone(), call.details()),
            Self::Park(wait) => {
                let fields = wait.details(now.time_zone()).into_iter();
                let mut details: Vec<_> =
                    fields.map(|(name, value)| format!("{name}: {value}")).collect();
                details.extend(what_starts(wait).map(str::to_owned));
                (format!("park: {}", wait.describe(now.time_zone())), details)
            }
        };
        let (call, read_at) = (call.id.clone(), now.timestamp().to_string());
        let rules = rules.iter().map(Pattern::to_string).collect();
        Question {
            call,
            read_at,
            title,
            summary,
            details,
            reason,
            rules,
            offers_project: false,
            is_unconfined: false,
        }
    }
}

impl Label {
    pub fn of(call: &Call, now: &ZonedDateTime) -> Self {
        Request::read(call, now).map_or_else(
            |_| Self { tool: call.name.clone(), subject: String::new(), shows_output: false },
            |request| request.label(),
        )
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}{}", self.tool, if self.subject.is_empty() { "" } else { " " }, self.subject)
    }
}

fn what_starts(wait: &Wait) -> Option<&'static str> {
    match wait.work() {
        Work::Timer | Work::Signal(_) => None,
        Work::Poll(_) => Some("The probe runs now, and then repeatedly."),
        Work::Command(_) => Some("The command starts now, once, and runs on if chatcli ends."),
    }
}

/// The Go program calls it `@park`.
pub(crate) fn is_park(call: &Call) -> bool {
    call.name.trim_start_matches('@').eq_ignore_ascii_case("park")
}
