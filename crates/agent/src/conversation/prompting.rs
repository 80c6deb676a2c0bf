//! Beginning a task.

use policy::Pattern;
use transcript::{Entry, Mode, Prefix, Prompt, Terms};

use super::Conversation;
use crate::{
    Error, Result,
    event::Event,
    model::Choice,
    prompt::{self, Briefing, PROMPT_LIMIT, Protocol},
};

/// How a prompt is to be carried out.
#[derive(Clone)]
pub struct Orders {
    pub mode: Mode,
    pub choice: Choice,
    pub yes: bool,
    pub allow: Vec<Pattern>,
    pub max_turns: u32,
    /// `None` keeps the conversation's.
    pub protocol: Option<Protocol>,
}

pub(crate) fn prompt(conversation: &mut Conversation, text: String, orders: &Orders) -> Result<()> {
    if text.len() as u64 > PROMPT_LIMIT {
        return Err(Error::PromptTooLarge);
    }
    conversation.claim()?;
    let (prefix, warnings) = prefix_for(conversation, orders);
    warnings.into_iter().for_each(|warning| conversation.emit(Event::Warning(warning)));
    // It may hold attached files, or a log that was piped in.
    let text = conversation.secrets().hide(&text).into_owned();
    let instructions = prompt::instructions(orders.mode, &conversation.host.now());
    let prompt =
        Entry::Prompt(Prompt { text, instructions, terms: terms_for(conversation, orders)? });
    conversation.record(prefix.map(Entry::Prefix).into_iter().chain([prompt]).collect())
}

/// The prefix of a new task if that differs from the present one, and what had to be left out.
pub(super) fn prefix_for(
    conversation: &Conversation,
    orders: &Orders,
) -> (Option<Prefix>, Vec<String>) {
    let (current, directory) = (conversation.transcript.prefix(), &conversation.directory);
    let protocol = orders.protocol.unwrap_or_else(|| Protocol::of(current));
    let Briefing { mut text, warnings } =
        Briefing::read(conversation.host, directory, conversation.attached_contexts());
    if !text.is_empty() {
        text = conversation.secrets().hide(&text).into_owned();
    }
    (Some(prompt::prefix(protocol, directory, &text)).filter(|new| new != current), warnings)
}

pub(super) fn terms_for(conversation: &Conversation, orders: &Orders) -> Result<Terms> {
    Ok(Terms {
        mode: orders.mode,
        model: orders.choice.stored(&conversation.environment)?,
        yes: orders.yes,
        allow: orders.allow.iter().map(Pattern::to_string).collect(),
        max_turns: orders.max_turns,
    })
}
