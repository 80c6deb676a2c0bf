//! When a wake gets the screen, and how one from another conversation is set apart.

use std::time::Duration;

use agent::{Conversation, Host};
use render::style::{ACCENT, DIM};
use store::ConversationRow;

use super::{
    Terminal, hints,
    input::{Queue, Read},
    screen, turn,
};
use crate::{
    console::paint,
    failure::Failure,
    wording::{self, short},
};

/// A wake does not take the screen from someone who has typed more lately than this.
const TYPING_GAP: Duration = Duration::from_secs(2);

impl Terminal<'_> {
    /// Waits for a line, or until it is a wake's turn.
    pub(super) async fn read(&mut self) -> Result<Read, Failure> {
        let (label, vocabulary) = (self.label(), self.vocabulary());
        let (host, conversation) = (&self.app.host, &mut self.conversation);
        let wake_is_due = async |queue: &Queue| {
            let mut changes = host.changes();
            loop {
                let ready = queued_wakes(host, conversation)?;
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

    pub(super) async fn wake_next(&mut self) -> Result<(), Failure> {
        match self.app.host.ready()?.first() {
            Some(row) => self.wake(row).await,
            None => Ok(()),
        }
    }

    pub(super) async fn wake(&mut self, row: &ConversationRow) -> Result<(), Failure> {
        if row.id == self.conversation.id() {
            return turn::run(self.app, &mut self.conversation, None, &mut self.input).await;
        }
        let (host, id) = (&self.app.host, short(&row.id));
        let mut other = host.open(row).inspect_err(|error| host.set_aside(&row.id, error))?;
        let mut heading =
            format!("another conversation, {id}: {}", wording::title(other.transcript()));
        if row.directory != self.app.directory {
            heading += &format!(" (in {})", row.directory.display());
        }
        screen::print(&[paint(ACCENT, &format!("┌─ {heading}"))]);
        if let Err(failure) = turn::run(self.app, &mut other, None, &mut self.input).await {
            hints::report(failure);
        }
        let way_in = paint(DIM, &format!("(/session open {id} continues it)"));
        screen::print(&[
            format!("{} {way_in}", paint(ACCENT, &format!("└─ end of {id}"))),
            String::new(),
        ]);
        Ok(host.release(&row.id)?)
    }
}

/// A conversation in the background counts as one, because its log is not at hand.
fn queued_wakes(host: &Host, on_screen: &mut Conversation) -> Result<usize, Failure> {
    let mut count = 0;
    for row in host.ready()? {
        count += if row.id == on_screen.id() {
            on_screen.catch_up(&mut |_| {})?;
            on_screen.transcript().queued_wakes().max(1)
        } else {
            1
        };
    }
    Ok(count)
}
