//! What a run tells its caller, in the format that was asked for.

use std::collections::HashSet;

use agent::{Approval, Event, Host};
use platform::Worktree;
use store::Park;
use transcript::Usage;

use super::{json, text::TextPrinter};
use crate::{
    cli::arguments::Format,
    messages::{
        failure::{Exit, Failure, Place},
        wording::short,
    },
    tty::console,
};

pub struct Report<'a> {
    host: &'a Host,
    json: bool,
    printer: TextPrinter<'a>,
    usage: Usage,
    /// The tokens of the parks that the user has been told of.
    announced: HashSet<String>,
    /// Where the work was left, if not in the directory.
    worktree: Option<Worktree>,
}

impl<'a> Report<'a> {
    pub fn new(host: &'a Host, format: Format) -> Self {
        Self {
            host,
            json: format == Format::Json,
            printer: TextPrinter::new(host),
            usage: Usage::default(),
            announced: HashSet::new(),
            worktree: None,
        }
    }

    pub fn show(&mut self, event: Event) {
        match &event {
            Event::Replied { usage, .. } | Event::Compacted { usage, .. } | Event::Spent(usage) => {
                self.usage += *usage
            }
            Event::LeftWorktree { worktree, is_kept: true } => {
                self.worktree = Some(worktree.clone())
            }
            Event::Parked(park) if !self.announced.insert(park.token.clone()) => {
                return self.end_line();
            }
            _ => {}
        }
        match event {
            Event::DecidedElsewhere
            | Event::QuestionOvertaken
            | Event::Warning(_)
            | Event::LeftWorktree { .. }
            | Event::Retrying { .. }
            | Event::Compacted { .. } => self.printer.show(event),
            _ if self.json => json::show(event, self.host),
            _ => self.printer.show(event),
        }
    }

    pub fn approval_needed(&self, approval: &Approval) {
        if self.json {
            json::approval_needed(approval);
        }
    }

    pub fn left_parked(&self, park: &Park) {
        if !self.json {
            console::say(&park.token);
        }
    }

    /// `detached` says that the user asked for this, and so needs the id.
    pub fn left_to_others(&self, conversation: &str, detached: bool) {
        if self.json {
            json::done(Ok("detached"), Some(conversation), self.usage, None);
            return;
        }
        if detached {
            console::say(conversation);
        }
        let id = short(conversation);
        console::note(&format!(
            "`chatcli log -f {id}` follows it, and `chatcli stop {id}` ends it"
        ));
    }

    pub fn end_line(&mut self) {
        self.printer.end_line();
    }

    /// The last words: what went wrong, if anything did, and the way on.
    pub fn end(&self, conversation: &str, outcome: &Result<Exit, Failure>, way_on: Option<String>) {
        if let Err(failure) = outcome {
            console::report(failure, Place::Shell);
            if self.json {
                json::error(failure);
            }
        }
        if let Some(way_on) = way_on {
            console::note(&way_on);
        }
        if self.json {
            let status = outcome.as_ref().map(|exit| exit.status());
            json::done(status, Some(conversation), self.usage, self.worktree.as_ref());
        }
    }
}
