//! `CHATCLI_NOTIFY_CMD`.

use std::{path::Path, time::Duration};

use jiff::Timestamp;
use platform::{
    Workplace, Worktree,
    process::{Capture, Exit, Limit, NON_POSIX_SHELL, Shell},
    set_in,
};

use store::{ConversationRow, OwedNotice};
use transcript::{Client, Question};

use crate::{
    Error, Result,
    conversation::ServedWait,
    host::Host,
    settings::{Environment, is_own_key},
};

const VARIABLE: &str = "CHATCLI_NOTIFY_CMD";
const LIMIT: Limit = Limit { time: Duration::from_secs(30), grace: Duration::from_secs(1) };
const KEPT_OUTPUT: usize = 512;

/// What the user is to be told, wherever they are.
pub struct Notice<'a> {
    pub conversation: &'a str,
    pub directory: &'a Path,
    /// Where its work is, if that is not in the directory.
    pub worktree: Option<Worktree>,
    pub title: String,
    pub time: Timestamp,
    pub kind: NoticeKind<'a>,
}

pub enum NoticeKind<'a> {
    Finished {
        answer: &'a str,
    },
    Failed(&'a Error),
    /// Another agent's wait has ended.
    WaitEnded {
        wait: &'a ServedWait,
        client: &'a Client,
    },
    Asked(&'a Question),
    /// A wait goes on, and may be in vain.
    Refused(&'a str),
    /// It has failed too often, last for this cause.
    Paused {
        schedule: &'a str,
        cause: &'a str,
    },
}

/// A notice on its way.
pub(super) struct Delivery {
    notifier: Notifier,
    text: String,
    /// Its id among those that are owed, which a daemon sends if this host dies first.
    owed: Option<i64>,
}

impl Delivery {
    /// `None` if the user has set no command. If the journal refuses it, it is sent all the same.
    pub(super) fn owe(
        host: &Host,
        conversation: &str,
        directory: &Path,
        text: impl FnOnce() -> String,
    ) -> Option<Self> {
        let (notifier, text) = (Notifier::of(host, conversation, directory)?, text());
        let owed = host.journal.notices().add(conversation, &host.lock, &text).ok();
        Some(Self { notifier, text, owed })
    }

    pub(super) fn of_dead_host(
        host: &Host,
        row: &ConversationRow,
        owed: OwedNotice,
    ) -> Option<Self> {
        let notifier = Notifier::of(host, &row.id, &row.directory)?;
        Some(Self { notifier, text: owed.text, owed: Some(owed.id) })
    }

    /// The schedule itself records that it is owed.
    pub(super) fn of_schedule(
        host: &Host,
        environment: Environment,
        directory: &Path,
        text: String,
    ) -> Option<Self> {
        Some(Self {
            notifier: Notifier::within(host, Some(environment), directory)?,
            text,
            owed: None,
        })
    }

    pub(super) async fn send(self, host: &Host) -> Result<()> {
        let sent = self.notifier.run(self.text).await;
        self.owed.map_or(Ok(()), |id| host.journal.notices().remove(id))?;
        sent
    }
}

/// The user's command, and where it runs.
struct Notifier {
    command: String,
    workplace: Workplace,
}

impl Notifier {
    /// The command that the conversation began with, in its environment; else this host's.
    fn of(host: &Host, conversation: &str, directory: &Path) -> Option<Self> {
        Self::within(host, host.environment(conversation, directory).ok(), directory)
    }

    fn within(host: &Host, own: Option<Environment>, directory: &Path) -> Option<Self> {
        let is_stored = own.is_some();
        let environment = own.or_else(|| Environment::capture(&host.settings).ok())?;
        let own = Some(environment.variables("")).filter(|_| is_stored);
        let mut variables = host.settings.saved.clone();
        variables.extend(
            own.filter(|own| set_in(own, VARIABLE).is_some())
                .unwrap_or_else(|| host.settings.trusted()),
        );
        let command = set_in(&variables, VARIABLE)?.to_owned();
        variables.retain(|name, _| !is_own_key(name));
        let secrets = environment.to_hide(&host.settings, directory);
        let directory = if directory.is_dir() { directory } else { &host.settings.home };
        Some(Notifier {
            command,
            workplace: Workplace {
                directory: directory.to_owned(),
                variables,
                secrets,
                sandbox: None,
            },
        })
    }
    /// The event travels on stdin and in a variable, so that none of it is ever read as shell.
    async fn run(mut self, event: String) -> Result<()> {
        let input = format!("{event}\n");
        // cmd.exe would expand the variable first, and then run what it holds.
        if NON_POSIX_SHELL.is_none() {
            self.workplace.variables.insert("CHATCLI_EVENT".to_owned(), event);
        }
        let shell = Shell::new(&self.command, &self.workplace).with_input(input.as_bytes());
        let mut output = Capture::new(0, KEPT_OUTPUT);
        let mut keep = |_, bytes: &[u8]| output.push(bytes);
        let ending = match shell.run(LIMIT, &mut keep).await {
            Ok(Exit::Code(0)) => return Ok(()),
            Ok(Exit::Code(code)) => format!("exited with {code}"),
            Ok(Exit::Signal(signal)) => format!("was killed by signal {signal}"),
            Ok(Exit::TimedOut) => format!("was stopped after {:?}", LIMIT.time),
            Err(error) => format!("could not start: {error}"),
        };
        Err(Error::Notify(
            format!("{ending} {}", output.into_text(&self.workplace.secrets)).trim_end().to_owned(),
        ))
    }
}
