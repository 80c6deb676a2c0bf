//! Beginning a task.

use std::path::{Path, PathBuf};

use policy::Pattern;
use transcript::{CutShort, Entry, Mode, Prefix, Prompt, Step, Terms};

use super::Conversation;
use crate::{
    Error, Result,
    event::Event,
    model::Choice,
    prompt::{self, Briefing, PROMPT_LIMIT, Protocol},
};

const STOPPED: &str = "The task above was stopped before it was finished. Carry it on only if \
    the user asks for that.";

/// How a prompt is to be carried out.
#[derive(Clone)]
pub struct Orders {
    /// Where it was typed.
    pub directory: PathBuf,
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
    take_up_shell(conversation, &orders.directory)?;
    let (prefix, warnings) = prefix_for(conversation, orders);
    warnings.into_iter().for_each(|warning| conversation.emit(Event::Warning(warning)));
    // It may hold attached files, or a log that was piped in.
    let text = conversation.secrets().hide(&text).into_owned();
    let instructions = prompt::instructions(orders.mode, &conversation.host.now());
    let prompt =
        Entry::Prompt(Prompt { text, instructions, terms: terms_for(conversation, orders)? });
    let transcript = &conversation.transcript;
    let was_stopped = transcript.cut_short() == Some(CutShort::Stopped)
        || matches!(transcript.next_step(), Step::AskModel(_));
    let stopped = was_stopped.then(|| Entry::Notice(STOPPED.to_owned()));
    let entries =
        [stopped, prefix.map(Entry::Prefix), Some(prompt)].into_iter().flatten().collect();
    conversation.record_with(entries, |it| it.journal.conversations().forget_loss(&it.id))
}

/// A prompt runs where it was typed, with that shell's variables. Parked tasks keep their own.
fn take_up_shell(conversation: &mut Conversation, directory: &Path) -> Result<()> {
    let needed: Vec<_> = conversation.transcript.awaiting_terms().map(|it| it.shell).collect();
    let former = Some(conversation.directory.clone()).filter(|former| former != directory);
    let before = conversation.environment.shell;
    conversation.environment.renew(&conversation.host.settings, &needed, former.as_deref());
    if let Some(former) = &former {
        let warning = format!("the conversation was in {}, and goes on here", former.display());
        conversation.emit(Event::Warning(warning));
    }
    if conversation.environment.shell == before {
        Ok(())
    } else {
        store_shell(conversation, directory)
    }
}

/// Has all of a conversation's tasks go on in `directory`, as after their folder was renamed.
pub(crate) fn move_to(conversation: &mut Conversation, directory: &Path) -> Result<()> {
    conversation.claim()?;
    conversation.environment.forget_directories();
    store_shell(conversation, directory)?;
    let notice = format!("The working directory is now {}.", directory.display());
    conversation.record(vec![Entry::Notice(notice)])
}

fn store_shell(conversation: &mut Conversation, directory: &Path) -> Result<()> {
    let (Conversation { journal, id, .. }, moves) =
        (&*conversation, conversation.directory != directory);
    if conversation.head.is_some() {
        journal.commit(|| {
            if moves {
                journal.conversations().set_directory(id, directory)?;
            }
            journal.conversations().set_environment(id, &conversation.environment)
        })?;
    }
    if moves {
        (conversation.directory, conversation.session) = (directory.to_owned(), None);
    }
    Ok(())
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
        shell: conversation.environment.shell,
    })
}
