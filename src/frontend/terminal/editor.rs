//! The line editor. Reedline stays in this file and in `completion`, so that it can be replaced.

use std::{
    borrow::Cow,
    io, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use crossterm::event::Event;
use platform::text::strip_escapes;
use reedline::{
    Color, ColumnarMenu, EditCommand, EditMode, Emacs, FileBackedHistory, Highlighter, History,
    HistoryItem, KeyCode, KeyModifiers, MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline,
    ReedlineEvent, ReedlineMenu, ReedlineRawEvent, Signal, StyledText, ValidationResult, Validator,
};

use super::{
    completion::Vocabulary,
    input::{Queue, Read},
};
use crate::{
    messages::failure::Failure,
    tty::{
        console,
        keyboard::{Draft, IDLE_CHECK, Keyboard, LastKey, Reader, Shortcut, rest_of_paste},
    },
};

const MENU: &str = "completions";
const SUSPEND: &str = "suspend";
const UNFOLD: &str = "unfold";
const AGAIN: &str = "again";

pub struct Prompt {
    pub label: String,
    pub queue: Queue,
}

/// Each line gets a new editor: one that was broken off would paint over the wake's output.
pub async fn read(
    keyboard: &mut Keyboard,
    mut prompt: Prompt,
    history: &[String],
    vocabulary: Vocabulary,
    mut wake_is_due: impl AsyncFnMut(&Queue) -> Result<(), Failure>,
) -> Result<Read, Failure> {
    let stop = Arc::<AtomicBool>::default();
    let mut editor =
        build(history, vocabulary, keyboard.last_key.clone())?.with_break_signal(stop.clone());
    let draft = mem::take(&mut keyboard.draft);
    editor.run_edit_commands(&[
        EditCommand::InsertString(draft.text()),
        EditCommand::MoveToPosition { position: draft.before_cursor.len(), select: false },
    ]);
    prompt.queue.repaint = Some(editor.repaint_signal());
    let queue = prompt.queue.clone();
    let mut reader = Reader::start(stop.clone(), move || edit(editor, &prompt, &stop))?;
    let (signal, draft) = tokio::select! {
        biased;
        edited = reader.result() => edited?,
        due = wake_is_due(&queue) => {
            due?;
            reader.stop();
            reader.result().await?
        }
    };
    keyboard.draft = draft;
    keyboard.modes.reclaim();
    Ok(match signal {
        Signal::Success(line) => {
            Read::Line(strip_escapes(&line.replace("\\\n", "\n")).into_owned())
        }
        Signal::CtrlD => Read::End,
        Signal::ExternalBreak(_) => Read::Wake,
        Signal::HostCommand(name) if name == UNFOLD => Read::Shortcut(Shortcut::Unfold),
        Signal::HostCommand(name) if name == AGAIN => Read::Shortcut(Shortcut::AgainAsCoder),
        Signal::HostCommand(_) => {
            keyboard.modes.suspend()?;
            Read::Line(String::new())
        }
        Signal::CtrlC(line) => Read::cancelled(&line),
        _ => Read::Line(String::new()),
    })
}

/// A line that is broken off leaves the screen, and comes back as a draft.
fn edit(mut editor: Reedline, prompt: &Prompt, stop: &AtomicBool) -> io::Result<(Signal, Draft)> {
    let signal = editor.read_line(prompt)?;
    if !matches!(signal, Signal::ExternalBreak(_) | Signal::HostCommand(_)) {
        return Ok((signal, Draft::default()));
    }
    let text = editor.current_buffer_contents();
    let (before, after) =
        text.split_at_checked(editor.current_insertion_point()).unwrap_or((text, ""));
    let draft = Draft { before_cursor: before.to_owned(), after_cursor: after.to_owned() };
    // Only the editor knows how many rows the line takes, so it paints an empty one over them.
    editor.run_edit_commands(&[EditCommand::Clear]);
    stop.store(true, Ordering::Relaxed);
    editor.clear_menus().read_line(&Prompt { label: String::new(), queue: Queue::default() })?;
    console::draw("\r\x1b[J");
    Ok((signal, draft))
}

fn build(
    entries: &[String],
    vocabulary: Vocabulary,
    last_key: LastKey,
) -> Result<Reedline, Failure> {
    let mut history = FileBackedHistory::new(entries.len() + 1).map_err(Failure::new)?;
    for entry in entries {
        history.save(HistoryItem::from_command_line(strip_escapes(entry))).map_err(Failure::new)?;
    }
    let mut keys = reedline::default_emacs_keybindings();
    let complete = vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext];
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, ReedlineEvent::UntilFound(complete));
    keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
    for (key, name) in [('z', SUSPEND), ('o', UNFOLD), ('g', AGAIN)] {
        let event = ReedlineEvent::ExecuteHostCommand(name.to_owned());
        keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char(key), event);
    }
    let menu = ColumnarMenu::default()
        .with_name(MENU)
        .with_marker("> ")
        .with_text_style(Color::Default.normal())
        .with_description_text_style(Color::Default.dimmed());
    let keys = Keys { emacs: Emacs::new(keys), last_key };
    Ok(Reedline::create()
        .with_history(Box::new(history))
        .with_edit_mode(Box::new(keys))
        .with_completer(Box::new(vocabulary))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
        .with_poll_interval(IDLE_CHECK)
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_highlighter(Box::new(Syntax))
        .with_validator(Box::new(Syntax))
        .with_ansi_colors(console::has_colour(&io::stdout()))
        .use_bracketed_paste(true))
}

struct Keys {
    emacs: Emacs,
    /// So that a wake can wait for a pause.
    last_key: LastKey,
}

impl EditMode for Keys {
    fn parse_event(&mut self, event: ReedlineRawEvent) -> ReedlineEvent {
        let event = Event::from(event);
        if matches!(event, Event::Key(_) | Event::Paste(_)) {
            self.last_key.set(Some(Instant::now()));
        }
        let insert =
            |text: &str| ReedlineEvent::Edit(vec![EditCommand::InsertString(text.to_owned())]);
        // If the terminal has failed, the editor's own next read says so.
        if let Ok(Some(text)) = rest_of_paste(&event) {
            let text = strip_escapes(&text);
            // Nothing tells a last line break from the user's Enter.
            return match text.strip_suffix('\n') {
                Some(lines) => ReedlineEvent::Multiple(vec![insert(lines), ReedlineEvent::Enter]),
                None => insert(&text),
            };
        }
        match event {
            Event::Paste(text) => insert(&strip_escapes(&text)),
            event => {
                event.try_into().map_or(ReedlineEvent::None, |event| self.emacs.parse_event(event))
            }
        }
    }

    fn edit_mode(&self) -> PromptEditMode {
        self.emacs.edit_mode()
    }
}

/// Text is in the terminal's own colour, and a backslash at the end continues the line.
struct Syntax;

impl Highlighter for Syntax {
    fn highlight(&self, line: &str, _: usize) -> StyledText {
        let mut styled = StyledText::new();
        styled.push((Color::Default.normal(), line.to_owned()));
        styled
    }
}

impl Validator for Syntax {
    fn validate(&self, line: &str) -> ValidationResult {
        if line.ends_with('\\') { ValidationResult::Incomplete } else { ValidationResult::Complete }
    }
}

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        format!("{}{}", self.queue.badge(), self.label).into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "> ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "… ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!(" (search: {})> ", search.term).into()
    }

    fn get_prompt_color(&self) -> Color {
        Color::Cyan
    }

    fn get_prompt_multiline_color(&self) -> Color {
        Color::Cyan
    }

    fn get_indicator_color(&self) -> Color {
        Color::Cyan
    }
}
