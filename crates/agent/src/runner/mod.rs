//! The one runner, which drives all of a host's conversations side by side.
//!
//! A front end lends it the conversation that the user is looking at, and is told of the turns that
//! it begins in the others. Either way it gets a [`Turn`], which takes commands and gives events.

mod driver;
mod notices;
mod schedules;
mod served;
mod timekeeper;
mod turn;

use std::{
    cell::{Cell, RefCell},
    collections::{HashSet, VecDeque},
    convert::Infallible,
    path::Path,
};

use futures_util::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use store::{ConversationRow, Park};
use tokio::sync::watch;

use self::{driver::Driver, notices::Delivery};
pub use self::{
    driver::{Command, Options, Stay},
    notices::{Notice, NoticeKind},
    turn::Turn,
};
use crate::{
    Result,
    conversation::{self, Conversation, Listener, Orders},
    event::Event,
    host::Host,
    model::Choice,
};

/// Conversations beyond these wait for a place.
const AT_ONCE: usize = 32;

pub struct Runner<'h> {
    host: &'h Host,
    options: Options,
    /// The conversation that the front end has in hand. It takes a turn only when it is lent.
    shown: RefCell<Option<String>>,
    /// Its listener, while it is lent.
    lent: RefCell<Option<Listener>>,
    /// The others that are in a turn, and the notices that are being sent outside one.
    driven: RefCell<HashSet<String>>,
    /// Work that has yet to begin. Each gives its name in `driven`.
    starting: RefCell<Vec<LocalBoxFuture<'h, String>>>,
    news: RefCell<VecDeque<News>>,
    updates: watch::Sender<()>,
    /// It fires the schedules' slots up to this time. Only a daemon has one.
    fires_until: Cell<Option<Timestamp>>,
}

/// What a lent conversation is to do.
pub enum Work<'a> {
    CarryOn,
    /// Carry on, from now on in this directory.
    MoveTo(&'a Path),
    Prompt(String, Vec<transcript::Image>, &'a Orders),
    Compact(&'a Choice, &'a str),
}

/// What the front end has yet to show.
pub enum News {
    Turn(Turn),
    Warning(String),
}

impl<'h> Runner<'h> {
    pub fn new(host: &'h Host, options: Options) -> Self {
        let (shown, lent, driven, starting, news, updates) = Default::default();
        Self {
            host,
            options,
            shown,
            lent,
            driven,
            starting,
            news,
            updates,
            fires_until: Cell::new(None),
        }
    }

    /// Keeps time and drives conversations until `front_end` returns. A turn that is still running
    /// then is cut off, which is as safe as a crash.
    pub async fn run<T>(&self, front_end: impl Future<Output = T>) -> Result<T> {
        let outcome = tokio::select! {
            biased;
            outcome = front_end => outcome,
            Err(error) = timekeeper::keep_time(self) => return Err(error),
            Err(error) = self.drive_others() => return Err(error),
        };
        self.host.ownership().give_back().map(|()| outcome)
    }

    /// Makes this the front end's conversation, and lets go of the one before. That one's parks go
    /// on in the background.
    pub fn show(&self, conversation: &mut Conversation<'h>) -> Result<()> {
        conversation.claim()?;
        let former = self.shown.replace(Some(conversation.id().to_owned()));
        self.host.changes.send_replace(());
        former.map_or(Ok(()), |id| self.host.ownership().release(&id))
    }

    /// Drives the front end's conversation through one turn, which `watch` shows. If another host
    /// is at work on it, the turn follows that host. A prompt that cannot be recorded is an error.
    pub async fn lend<T>(
        &self,
        conversation: &mut Conversation<'h>,
        work: Work<'_>,
        watch: impl AsyncFnOnce(Turn) -> T,
    ) -> Result<T> {
        let (turn, mut driver) =
            turn::open(conversation.id(), conversation.directory(), self.options);
        self.shown.replace(Some(turn.conversation.clone()));
        driver.listener.takes_pieces = true;
        conversation.listener = Some(driver.listener.clone());
        let (compaction, prompted) = match work {
            Work::CarryOn => (None, Ok(())),
            Work::MoveTo(directory) => (None, conversation::move_to(conversation, directory)),
            Work::Compact(choice, instruction) => (Some((choice, instruction)), Ok(())),
            Work::Prompt(text, images, orders) => {
                // The user who has just spoken at the terminal is still there.
                driver.sends_notices = self.options.stay != Stay::UntilPause;
                (None, conversation::prompt(conversation, text, images, orders))
            }
        };
        prompted.inspect_err(|_| conversation.listener = None)?;
        self.lent.replace(conversation.listener.clone());
        let was_halted = conversation.transcript().is_halted();
        let drive = async {
            // The front end starts to listen for signals before the first step.
            tokio::task::yield_now().await;
            driver.emit(Event::Ended(match compaction {
                Some((choice, instruction)) => {
                    driver.compact(conversation, choice, instruction).await
                }
                None => driver.drive(conversation).await,
            }));
        };
        let ((), watched) = tokio::join!(biased; drive, watch(turn));
        (conversation.listener, *self.lent.borrow_mut()) = (None, None);
        // Whoever stopped it from elsewhere looks for it in `status`.
        if was_halted || !conversation.transcript().is_halted() {
            // If the journal refuses this, the task is only listed as unseen once more.
            let _ = self.host.journal.conversations().mark_seen(conversation.id());
        }
        Ok(watched)
    }

    /// Begins a turn in a conversation that the front end does not have, unless it is in one.
    pub fn start(&self, row: ConversationRow) {
        if self.driven.borrow_mut().insert(row.id.clone()) {
            let (turn, driver) = turn::open(&row.id, &row.directory, self.options);
            self.news.borrow_mut().push_back(News::Turn(turn));
            self.starting.borrow_mut().push(driver.open_and_drive(self.host, row).boxed_local());
            self.host.changes.send_replace(());
        }
    }

    /// What a daemon does: takes over the conversations that no host has, and the notices that
    /// dead hosts owed. Says how many conversations.
    pub fn adopt_ownerless(&self) -> Result<usize> {
        let host = self.host;
        for owed in host.journal.notices().claim_ownerless(&host.lock)? {
            let row = host.journal.conversations().get(&owed.conversation)?;
            self.send_notice(&row, owed.id.to_string(), |_| {
                Delivery::of_dead_host(host, &row, owed)
            });
        }
        host.ownership().adopt_ownerless()
    }

    /// What a daemon does too. It leaves the slots that are later than `time`.
    pub fn fire_schedules_until(&self, time: Timestamp) {
        self.fires_until.set(Some(time));
    }

    /// Sends a notice that belongs to no turn. A background host logs how that went.
    fn send_notice(
        &self,
        row: &ConversationRow,
        id: String,
        delivery: impl FnOnce(&Driver) -> Option<Delivery>,
    ) {
        let (turn, driver) = turn::open(&row.id, &row.directory, self.options);
        let (host, name, delivery) = (self.host, format!("notice {id}"), delivery(&driver));
        self.driven.borrow_mut().insert(name.clone());
        if host.lock.role.is_background() {
            self.news.borrow_mut().push_back(News::Turn(turn));
        }
        let send = async move {
            driver.send(host, delivery).await;
            name
        };
        self.starting.borrow_mut().push(send.boxed_local());
        host.changes.send_replace(());
    }

    pub fn take_news(&self) -> Option<News> {
        self.news.borrow_mut().pop_front()
    }

    /// How much waits to be shown: the news, and the wakes of the front end's conversation.
    pub fn waiting(&self, shown: &mut Conversation) -> Result<usize> {
        let mut waiting = self.news.borrow().len();
        if self.host.ownership().ready()?.iter().any(|row| row.id == shown.id()) {
            shown.catch_up()?;
            waiting += shown.transcript().queued_wakes().max(1);
        }
        Ok(waiting)
    }

    /// No turn is running or due, and there is no news.
    pub fn is_idle(&self) -> Result<bool> {
        let is_quiet = self.driven.borrow().is_empty() && self.news.borrow().is_empty();
        Ok(is_quiet && self.host.ownership().ready()?.is_empty())
    }

    /// Changes whenever [`Self::waiting`] or [`Self::is_idle`] may give another answer.
    pub fn updates(&self) -> watch::Receiver<()> {
        self.updates.subscribe()
    }

    async fn drive_others(&self) -> Result<Infallible> {
        let (mut turns, mut changes) = (FuturesUnordered::new(), self.host.changes.subscribe());
        loop {
            for row in self.host.ownership().ready()? {
                let is_shown = self.shown.borrow().as_ref() == Some(&row.id);
                if !is_shown && self.driven.borrow().len() < AT_ONCE {
                    self.start(row);
                }
            }
            turns.extend(self.starting.take());
            self.updates.send_replace(());
            tokio::select! {
                Some(id) = turns.next() => {
                    self.driven.borrow_mut().remove(&id);
                    // It may have been a schedule's run, whose result is now due to be counted.
                    self.fires_until.get().inspect(|_| self.host.reschedule.notify_one());
                }
                _ = changes.changed() => {}
            }
        }
    }

    /// Also sends a notice, since nobody may be watching a wait.
    fn warn_of_refusals(&self, park: &Park, warning: String) -> Result<()> {
        let row = self.host.journal.conversations().get(&park.conversation)?;
        self.send_notice(&row, park.token.clone(), |driver| {
            driver.owe(self.host, &row.id, &row.directory, NoticeKind::Refused(&warning))
        });
        self.warn(warning);
        Ok(())
    }

    fn warn(&self, warning: String) {
        match &*self.lent.borrow() {
            Some(listener) => drop(listener.events.send(Event::Warning(warning))),
            None => self.news.borrow_mut().push_back(News::Warning(warning)),
        }
        self.updates.send_replace(());
    }
}
