//! Beginning a task.

use std::path::{Path, PathBuf};

use policy::Pattern;
use store::SessionName;
use transcript::{
    Caps, CutShort, Effort, Entry, Image, Mode, Prefix, Prompt, Scope, Step, Terms, Usage,
};

use super::Conversation;
use crate::{
    Error, Result,
    event::Event,
    model::Choice,
    prompt::{self, Briefing, PROMPT_LIMIT, Protocol},
    settings::Servers,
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
    pub effort: Option<Effort>,
    pub yes: bool,
    pub allow: Vec<Pattern>,
    pub scope: Scope,
    /// Whether the conversation gets a git worktree, if it has none.
    pub worktree: bool,
    pub max_turns: u32,
    pub caps: Caps,
    /// `None` keeps the conversation's.
    pub protocol: Option<Protocol>,
}

pub(crate) fn prompt(
    conversation: &mut Conversation,
    text: String,
    images: Vec<Image>,
    orders: &Orders,
) -> Result<()> {
    if text.len() as u64 > PROMPT_LIMIT {
        return Err(Error::PromptTooLarge);
    }
    conversation.refuse_if_served()?;
    conversation.claim()?;
    if conversation.head.is_some() {
        conversation.catch_up_with_clock()?;
    }
    take_up_shell(conversation, orders)?;
    let (prefix, warnings) = prefix_for(conversation, orders.protocol, &orders.scope);
    warnings.into_iter().for_each(|warning| conversation.emit(Event::Warning(warning)));
    // It may hold attached files, or a log that was piped in.
    let text = conversation.secrets().hide(&text).into_owned();
    let terms = checked_terms(conversation, orders)?;
    let instructions = conversation.instructions(&terms);
    let prompt = Entry::Prompt(Prompt { text, images, instructions, terms });
    let stopped = notice_of_stop(conversation);
    let entries =
        [stopped, prefix.map(Entry::Prefix), Some(prompt)].into_iter().flatten().collect();
    conversation.record_with(entries, |it| it.journal.conversations().forget_loss(&it.id))
}

/// What the model is told before a new prompt, if the task before that did not finish.
pub(super) fn notice_of_stop(Conversation { transcript, .. }: &Conversation) -> Option<Entry> {
    let was_stopped = transcript.is_halted()
        || transcript.cut_short() == Some(CutShort::Stopped)
        || matches!(transcript.next_step(), Step::AskModel(_));
    was_stopped.then(|| Entry::Notice(STOPPED.to_owned()))
}

/// A prompt runs where it was typed, with that shell's variables. Parked tasks keep their own.
pub(super) fn take_up_shell(conversation: &mut Conversation, orders: &Orders) -> Result<()> {
    let directory = &*orders.directory;
    let worktree = conversation.directory_in_worktree(directory, orders.worktree)?;
    let needed: Vec<_> = conversation.transcript.awaiting_terms().map(|it| it.shell).collect();
    let former = Some(conversation.directory.clone()).filter(|former| former != directory);
    if let (Some(former), Some(session)) = (&former, session_left_behind(conversation, directory)) {
        if !needed.is_empty() {
            return Err(Error::SessionElsewhere {
                name: session.clone(),
                directory: former.clone(),
            });
        }
        conversation.emit(Event::Warning(format!("the session {session} stays as it was saved")));
    }
    let before = conversation.environment.shell;
    conversation.environment.renew(
        &conversation.host.settings,
        &needed,
        former.as_deref(),
        worktree.as_deref(),
    );
    if let Some(former) = &former {
        let warning = format!("the conversation was in {}, and goes on here", former.display());
        conversation.emit(Event::Warning(warning));
    }
    let has_masks =
        conversation.environment.mask_for_servers(&conversation.host.settings, directory);
    if conversation.environment.shell == before && !has_masks {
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

/// A session belongs to its folder, so it comes along only if that was renamed.
fn session_left_behind<'c>(
    conversation: &'c Conversation,
    directory: &Path,
) -> Option<&'c SessionName> {
    let former = &conversation.directory;
    conversation.session_name().filter(|_| former != directory && former.is_dir())
}

fn store_shell(conversation: &mut Conversation, directory: &Path) -> Result<()> {
    let Conversation { journal, id, .. } = &*conversation;
    let leaves_session = session_left_behind(conversation, directory).is_some();
    if conversation.head.is_some() {
        journal.commit(|| {
            if leaves_session {
                journal.links().unlink(id)?;
            }
            journal.conversations().set_directory(id, directory)?;
            journal.conversations().set_environment(id, &conversation.environment)
        })?;
    }
    conversation.session.take_if(|_| leaves_session);
    conversation.directory = directory.to_owned();
    Ok(())
}

/// The prefix of a new task if that differs from the present one, and what had to be left out.
pub(super) fn prefix_for(
    conversation: &Conversation,
    protocol: Option<Protocol>,
    scope: &Scope,
) -> (Option<Prefix>, Vec<String>) {
    let (current, directory) = (conversation.transcript.prefix(), &conversation.directory);
    let protocol = protocol.unwrap_or_else(|| Protocol::of(current));
    let Briefing { mut text, mut warnings } =
        Briefing::read(conversation.host, directory, conversation.attached_contexts(), &scope.deny);
    if !text.is_empty() {
        text = conversation.secrets().hide(&text).into_owned();
    }
    let servers = Servers::load(&conversation.host.settings.home, directory);
    let prefix =
        prompt::prefix(protocol, &conversation.working_directory(), &text, &servers.names());
    let prefix = Some(prefix).filter(|new| new != current);
    if prefix.is_some() {
        warnings.extend(servers.warnings());
    }
    (prefix, warnings)
}

/// Refuses a check that could not run.
pub(super) fn checked_terms(conversation: &Conversation, orders: &Orders) -> Result<Terms> {
    let terms = terms_for(conversation, orders)?;
    if let Some(check) = &terms.caps.check {
        conversation.bounds(&terms).judge_check(check, &conversation.workplace(&terms))?;
    }
    Ok(terms)
}

pub(super) fn terms_for(conversation: &Conversation, orders: &Orders) -> Result<Terms> {
    let terms = Terms {
        mode: orders.mode,
        model: orders.choice.stored(&conversation.environment)?,
        effort: orders.effort,
        yes: orders.yes,
        allow: orders.allow.iter().map(Pattern::to_string).collect(),
        scope: orders.scope.clone(),
        max_turns: orders.max_turns,
        caps: conversation.host.settings.caps_for(&orders.caps, orders.mode)?,
        shell: conversation.environment.shell,
        began_at: Some(conversation.host.clock.now()),
    };
    // A cap that cannot be kept is refused before the prompt is recorded.
    conversation.capped_client(&terms, Usage::default())?;
    Ok(terms)
}
