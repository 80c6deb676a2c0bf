//! When a turn gets the screen, and how one from another conversation is set apart.

use std::time::Duration;

use agent::{News, Turn, Work};
use render::style::{ACCENT, DIM};
use store::ConversationRow;
use transcript::Mode;

use super::{
    Terminal,
    input::{Queue, Read},
    screen,
    turn::{self, Kind},
};
use crate::{
    messages::{
        failure::{Failure, Place},
        wording::{self, short},
    },
    tty::console::{self, paint},
};

/// A wake does not take the screen from someone who has typed more lately than this.
const TYPING_GAP: Duration = Duration::from_secs(2);

impl Terminal<'_, '_> {
    /// Waits for a line, or until it is a wake's turn.
    pub(super) async fn read(&mut self) -> Result<Read, Failure> {
        let (label, vocabulary) = (self.label(), self.vocabulary());
        let (runner, conversation) = (self.runner, &mut self.conversation);
        let wake_is_due = async |queue: &Queue| {
            let mut changes = runner.updates();
            loop {
                let ready = runner.waiting(conversation)?;
                let wait = queue.last_key.until_quiet(TYPING_GAP);
                if ready > 0 && wait.is_zero() {
                    return Ok(());
                }
                queue.show(ready);
                tokio::select! {
                    _ = changes.changed() => {}
                    () = tokio::time::sleep(wait), if ready > 0 => {}
                }
            }
        };
        self.input.read(&label, vocabulary, wake_is_due).await
    }

    /// Gives the conversation on the screen a turn.
    pub(super) async fn take_turn(&mut self, work: Work<'_>) -> Result<(), Failure> {
        let kind = if matches!(work, Work::Compact(..)) { Kind::Compaction } else { Kind::Own };
        let watch = async |turn| {
            turn::watch(self.app, turn, &mut self.input, &mut self.unfolded, kind).await
        };
        self.runner.lend(&mut self.conversation, work, watch).await??;
        screen::print(&[paint(DIM, &self.standing(kind)), String::new()]);
        Ok(())
    }

    /// How full the context is, and what the whole conversation has cost.
    fn standing(&self, kind: Kind) -> String {
        let (transcript, (used, window)) =
            (self.conversation.transcript(), self.conversation.context_used());
        let share = window.and_then(|window| {
            let percent = used.saturating_mul(100).checked_div(window)?;
            Some(format!(" of {} ({percent}%)", wording::rounded(window)))
        });
        let mut facts =
            vec![format!("context {}{}", wording::rounded(used), share.unwrap_or_default())];
        facts.extend(transcript.usage().cost_usd.map(|cost| format!("{cost} so far")));
        let was_chat = transcript.active_terms().is_some_and(|terms| terms.mode == Mode::Chat);
        if was_chat && kind == Kind::Own && screen::has_shortcuts() {
            facts.push("Ctrl-G sends that again as /coder".to_owned());
        }
        facts.join(" · ")
    }

    pub(super) async fn wake_next(&mut self) -> Result<(), Failure> {
        if !self.show_news().await && self.runner.waiting(&mut self.conversation)? > 0 {
            self.take_turn(Work::CarryOn).await?;
        }
        Ok(())
    }

    /// Carries on a conversation, which may be the one on the screen.
    pub(super) async fn wake(&mut self, row: ConversationRow) -> Result<(), Failure> {
        if row.id == self.conversation.id() {
            return self.take_turn(Work::CarryOn).await;
        }
        self.runner.start(row);
        self.show_all_news().await;
        Ok(())
    }

    /// Afterwards no other conversation is in a turn.
    pub(super) async fn show_all_news(&mut self) {
        while self.show_news().await {}
    }

    /// False if there is none.
    async fn show_news(&mut self) -> bool {
        match self.runner.take_news() {
            Some(News::Turn(turn)) => self.show_other(turn).await,
            Some(News::Warning(warning)) => console::warn(&warning),
            None => return false,
        }
        true
    }

    async fn show_other(&mut self, turn: Turn) {
        let (id, conversations) =
            (short(&turn.conversation).to_owned(), self.app.host.conversations());
        let title =
            conversations.find(&turn.conversation).map(|row| conversations.overview(row).title);
        let title = wording::first_words(&title.ok().and_then(Result::ok).unwrap_or_default());
        let mut heading = format!("another conversation, {id}: {title}");
        if turn.directory != self.app.directory {
            heading += &format!(" (in {})", turn.directory.display());
        }
        screen::print(&[paint(ACCENT, &format!("┌─ {heading}"))]);
        let whole_id = turn.conversation.clone();
        let watched =
            turn::watch(self.app, turn, &mut self.input, &mut self.unfolded, Kind::Other).await;
        let seen = conversations.mark_seen(&whole_id).map_err(Failure::from);
        if let Err(failure) = watched.and(seen) {
            console::report(&failure, Place::Terminal);
        }
        let way_in = paint(DIM, &format!("(/session open {id} continues it)"));
        let footer = format!("{} {way_in}", paint(ACCENT, &format!("└─ end of {id}")));
        screen::print(&[footer, String::new()]);
    }
}
