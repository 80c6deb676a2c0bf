//! Where a conversation stands that the user has come back to.

use render::style::{BOLD, DIM};
use transcript::Message;

use super::{Terminal, screen, view};
use crate::{
    messages::wording::{count, one_line, short},
    tty::console::paint,
};

const EXCHANGES: usize = 3;

impl Terminal<'_, '_> {
    /// Shows the last prompts, each with the last that the model said to it.
    pub(super) fn recap(&mut self) {
        let transcript = self.conversation.transcript();
        let (mut exchanges, mut answer) = (Vec::new(), "");
        for message in transcript.messages().iter().rev() {
            match (message, message.words_of_user()) {
                _ if exchanges.len() == EXCHANGES => break,
                (Message::Round(round), _) if answer.is_empty() => answer = round.reply.text.trim(),
                (_, Some(prompt)) => exchanges.push((prompt, std::mem::take(&mut answer))),
                _ => {}
            }
        }
        if exchanges.is_empty() {
            return;
        }
        let (id, length) =
            (short(self.conversation.id()), count(transcript.message_count(), "message"));
        let mut rows = vec![paint(DIM, &format!("conversation {id}, {length}; last you said:"))];
        for (prompt, answer) in exchanges.into_iter().rev() {
            rows.push(paint(BOLD, &format!("> {}", one_line(agent::as_typed(prompt)))));
            rows.extend(view::folded(view::rendered(answer), &mut self.unfolded));
        }
        screen::print(&rows);
    }
}
