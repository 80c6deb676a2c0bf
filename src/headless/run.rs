//! One conversation, carried through its pauses until it ends or must be left.

use std::io::{self, IsTerminal};

use agent::{Approval, Conversation, Event, Pause};
use jiff::Timestamp;
use store::{Park, State};

use super::report::Report;
use crate::{
    App, approval,
    arguments::RunFlags,
    background::detached,
    commands::answer,
    console,
    failure::{Exit, Failure},
    keyboard::Keyboard,
    notice::Notice,
    signals, wording,
};

pub struct Run<'a> {
    app: &'a App,
    flags: &'a RunFlags,
    pub report: Report<'a>,
}

impl<'a> Run<'a> {
    pub fn new(app: &'a App, flags: &'a RunFlags) -> Self {
        Self { app, flags, report: Report::new(&app.host, flags.output) }
    }

    pub async fn finish(mut self, mut conversation: Conversation<'_>) -> Result<Exit, Failure> {
        if self.flags.detach {
            return self.detach(conversation);
        }
        let outcome = self.until_interrupted(&mut conversation).await;
        self.report.end_line();
        let is_interrupted = matches!(outcome, Ok(Exit::Interrupted));
        let left = put_away(self.app, &mut conversation, outcome.as_ref().ok().copied());
        let outcome = outcome.and_then(|exit| left.map(|()| exit));
        // The user needs no notice of what they have stopped themselves.
        let notice = match &outcome {
            Ok(Exit::Done) => Some(Notice::finished(&conversation)),
            Err(failure) if !failure.is_cancelled && !is_interrupted => {
                Some(Notice::Failed { reason: &failure.message })
            }
            _ => None,
        };
        if let Some(notice) = notice {
            self.notify(&conversation, notice).await;
        }
        self.report.end(conversation.id(), &outcome, self.way_on(&conversation, &outcome));
        Ok(outcome.unwrap_or_else(|failure| failure.exit))
    }

    fn way_on(
        &self,
        conversation: &Conversation,
        outcome: &Result<Exit, Failure>,
    ) -> Option<String> {
        let id = wording::short(conversation.id());
        let is_finished = || {
            let row = self.app.host.journal.conversations().get(conversation.id());
            row.is_ok_and(|row| row.state == State::Done)
        };
        Some(match outcome {
            Ok(Exit::Done) | Err(Failure { is_cancelled: true, .. }) => return None,
            _ if !conversation.is_on_disk() => return None,
            Ok(Exit::NeedsApproval) => {
                let call = answer::naming(id, conversation.transcript().open_call()?.0);
                format!(
                    "the call is pending: `chatcli approve {call}` or `chatcli deny {call}` \
                     answers it. --yes or --allow approves beforehand"
                )
            }
            _ if is_finished() => format!("continue with `chatcli --continue={id} -p PROMPT`"),
            _ => format!("carry on with `chatcli wait {id}`"),
        })
    }

    /// One that a live host has already is left with that host.
    fn detach(&mut self, mut conversation: Conversation<'_>) -> Result<Exit, Failure> {
        conversation.keep_until_done()?;
        let row = self.app.host.journal.conversations().get(conversation.id())?;
        let is_free =
            conversation.is_owned() || self.app.host.journal.hosts().live_owner(&row).is_none();
        if is_free && row.state != State::Done {
            conversation.claim(&mut |event| self.report.show(event))?;
            detached::start(self.app, std::slice::from_ref(&row.id))?;
        }
        self.report.left_to_others(&row.id, true);
        Ok(Exit::Done)
    }

    /// Only the owner tells, so that each event is told once.
    async fn notify(&self, conversation: &Conversation<'_>, notice: Notice<'_>) {
        if conversation.is_owned() {
            notice.send(self.app, conversation.id(), conversation.directory()).await;
        }
    }

    /// `Some` if the call stays pending.
    async fn ask(
        &mut self,
        conversation: &mut Conversation<'_>,
        approval: &Approval,
    ) -> Result<Option<Exit>, Failure> {
        self.report.approval_needed(approval);
        self.notify(conversation, Notice::ApprovalNeeded(approval)).await;
        let Some(mut keyboard) = Keyboard::open() else {
            approval::show(self.app, approval);
            return Ok(Some(Exit::NeedsApproval));
        };
        let (app, mut show) = (self.app, |event: Event<'_>| self.report.show(event));
        let is_decided =
            approval::settle(app, conversation, approval, &mut keyboard, &mut show).await?;
        Ok((!is_decided).then_some(Exit::Interrupted))
    }

    async fn until_interrupted(
        &mut self,
        conversation: &mut Conversation<'_>,
    ) -> Result<Exit, Failure> {
        let host = &self.app.host;
        let exit = tokio::select! {
            biased;
            exit = signals::ending() => exit?,
            // Without a terminal, SIGHUP is left to `nohup`.
            exit = signals::hangup(), if io::stderr().is_terminal() => exit?,
            exit = self.through_pauses(conversation) => exit?,
            Err(error) = host.keep_time() => return Err(error.into()),
        };
        Ok(exit)
    }

    async fn through_pauses(
        &mut self,
        conversation: &mut Conversation<'_>,
    ) -> Result<Exit, Failure> {
        let started = Timestamp::now();
        loop {
            match conversation.carry_on(&mut |event| self.report.show(event)).await? {
                Pause::Done => return Ok(conversation.conclusion().map(|()| Exit::Done)?),
                Pause::Ready => {}
                Pause::Parked => {
                    let parks = conversation.open_parks()?;
                    // What was due at the start gets its turn, or a loop of `wait` would never end.
                    let is_overdue = |park: &Park| {
                        (park.due_at <= started || park.awaits_start()) && conversation.is_owned()
                    };
                    // With none open, one has just ended and its wake is in the log.
                    if self.flags.no_wait && !parks.is_empty() && !parks.iter().any(is_overdue) {
                        parks.iter().for_each(|park| self.report.left_parked(park));
                        return Ok(Exit::Parked);
                    }
                    parks.iter().for_each(|park| self.report.show(Event::Parked(park)));
                    conversation.changed().await;
                }
                Pause::Blocked(approval) => {
                    if let Some(exit) = self.ask(conversation, &approval).await? {
                        return Ok(exit);
                    }
                }
            }
        }
    }
}

fn put_away(app: &App, conversation: &mut Conversation, exit: Option<Exit>) -> Result<(), Failure> {
    let saved = conversation.save_back();
    match exit {
        Some(Exit::Interrupted) if conversation.is_owned() => {
            app.host.hold(&[conversation.id().to_owned()])?;
            console::note("interrupted: the task and its parks are held");
        }
        Some(Exit::HungUp) => drop(detached::start_if_needed(app)?),
        Some(Exit::Done | Exit::Failed) | None => {
            app.host.journal.conversations().mark_seen(conversation.id())?
        }
        _ => {}
    }
    saved.map_err(|error| {
        let id = wording::short(conversation.id());
        let hint = match &error {
            agent::Error::Store(
                store::Error::SessionChanged(_)
                | store::Error::SessionExists(_)
                | store::Error::Flawed { .. }
                | store::Error::Locked { .. },
            ) => format!("`chatcli session fork {id} NAME` saves it under another name"),
            _ => format!("mend that, and `chatcli --continue={id} -p PROMPT` goes on and saves it"),
        };
        Failure::new(format!("the session was not saved: {error}"))
            .hint(format!("nothing is lost: {hint}"))
    })
}
