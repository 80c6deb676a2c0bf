//! `/compact`.

use std::cell::RefCell;

use agent::Event;

use super::{Terminal, turn, view::View};
use crate::failure::Failure;

impl Terminal<'_> {
    pub(super) async fn compact(&mut self, instruction: &str) -> Result<(), Failure> {
        let view = RefCell::new(View::new(&self.app.host));
        let mut show = |event: Event<'_>| view.borrow_mut().show(event);
        let work = self.conversation.compact(&self.orders.choice, instruction, &mut show);
        let outcome = turn::watched(&view, self.input.keyboard(), work).await;
        view.into_inner().finish(match outcome {
            Ok(Some(false)) => Some("nothing to compact yet"),
            Ok(None) => {
                self.input.unqueue();
                Some("stopped; the history is unchanged")
            }
            Ok(Some(true)) | Err(_) => None,
        });
        outcome.map(drop)
    }
}
