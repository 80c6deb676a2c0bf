//! How the program ends.

use std::io;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Parked = 75,
    NeedsApproval = 77,
    HungUp = 129,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// The `status` of the last JSON event.
    pub fn status(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed | Self::Usage => "failed",
            Self::Parked => "parked",
            Self::NeedsApproval => "needs_approval",
            Self::HungUp | Self::Interrupted | Self::Terminated => "interrupted",
        }
    }
}

/// Where the user is, which decides how they type a command.
#[derive(Clone, Copy)]
pub enum Place {
    Shell,
    Terminal,
}

impl Place {
    /// What begins a command that has a twin with a slash.
    pub fn program(self) -> &'static str {
        match self {
            Self::Shell => "chatcli ",
            Self::Terminal => "/",
        }
    }
}

/// What went wrong, and what to do about it.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// One for each [`Place`].
    hints: [Option<String>; 2],
    pub exit: Exit,
    /// Its kind, for scripts.
    pub reason: &'static str,
    /// The user called the task off, so nothing needs mending.
    pub is_cancelled: bool,
}

impl Failure {
    pub fn new(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            hints: [None, None],
            exit: Exit::Failed,
            reason: "error",
            is_cancelled: false,
        }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self { exit: Exit::Usage, reason: "usage", ..Self::new(message) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        self.hint_with(|_| Some(hint.clone()))
    }

    /// For a hint that names a command. `hint` gets the place's [`program`](Place::program).
    pub fn hint_with(self, hint: impl Fn(&str) -> Option<String>) -> Self {
        Self { hints: [Place::Shell, Place::Terminal].map(|place| hint(place.program())), ..self }
    }

    pub fn hint_in(&self, place: Place) -> Option<&str> {
        self.hints[place as usize].as_deref()
    }

    pub fn exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    /// The `status` of a task that ended in this.
    pub fn status(&self) -> &'static str {
        match self.reason {
            _ if self.is_cancelled => "cancelled",
            stopped @ "stopped" => stopped,
            _ => self.exit.status(),
        }
    }
}

impl From<agent::Error> for Failure {
    fn from(error: agent::Error) -> Self {
        let exit = match error {
            agent::Error::Held => Exit::Interrupted,
            _ if error.is_setting() => Exit::Usage,
            _ => Exit::Failed,
        };
        let is_cancelled = matches!(error, agent::Error::Cancelled);
        let failure = Self { exit, reason: error.reason(), is_cancelled, ..Self::new(&error) };
        failure.hint_with(|program| error.hint(program))
    }
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Self {
        agent::Error::from(error).into()
    }
}

impl From<policy::Error> for Failure {
    fn from(error: policy::Error) -> Self {
        agent::Error::from(error).into()
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}
