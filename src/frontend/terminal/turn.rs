//! One turn on the screen, with its questions.

use std::future;

use agent::{Approval, Attachments, Command, End, Event, Turn};
use render::style::DIM;
use unicode_width::UnicodeWidthChar;

use super::{
    input::Input,
    screen,
    slash::{self, Line},
    view::View,
};
use crate::{
    app::App,
    messages::{
        failure::{Exit, Failure},
        wording,
    },
    tty::{
        approval,
        console::paint,
        keyboard::{Ahead, Keyboard},
    },
};

/// Whose turn it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A task in the conversation on the screen.
    Own,
    /// A task in another conversation, which the user's next line is not meant for.
    Other,
    Compaction,
}

/// What ends a wait for work.
pub enum Happened<T> {
    Done(T),
    Interrupt,
    /// The user entered a line, which is now the last in the queue.
    Line,
}

/// Shows a turn until it ends.
pub async fn watch(
    app: &App,
    mut turn: Turn,
    input: &mut Input<'_>,
    unfolded: &mut Vec<String>,
    kind: Kind,
) -> Result<(), Failure> {
    platform::fault::point("turn");
    let mut view = View::new(&app.host, unfolded);
    let mut has_asked = false;
    let end = loop {
        let event = match animate(&mut view, input.keyboard(), turn.next()).await? {
            Happened::Done(event) => event,
            Happened::Interrupt => {
                turn.send(Command::Stop);
                continue;
            }
            Happened::Line => {
                steer(app, &turn, input, &mut view, kind);
                continue;
            }
        };
        match event {
            Event::Ended(end) => break end,
            Event::Asked(asked) => {
                view.has_shown_diff = asked.change.is_some();
                has_asked = ask(app, &mut turn, &asked, input, &mut view, kind).await?;
            }
            Event::DecidedElsewhere | Event::QuestionOvertaken if !has_asked => {
                view.has_shown_diff = false
            }
            event => view.show(event),
        }
    };
    view.finish(match end {
        Ok(End::Interrupted) if kind == Kind::Compaction => {
            Some("stopped; the history is unchanged")
        }
        Ok(End::Interrupted) => Some("stopped; the conversation is kept"),
        Ok(End::NothingToCompact) => Some("nothing to compact yet"),
        _ => None,
    });
    match end? {
        End::Interrupted => input.unqueue(),
        End::Pending(call) => {
            let call = wording::naming_call(&turn.conversation, &call);
            let ways = format!("use --yes or --allow, or `chatcli approve {call}`");
            return Err(Failure::new(format!("piped input approves nothing: {ways}"))
                .exit(Exit::NeedsApproval));
        }
        _ => {}
    }
    Ok(())
}

/// Puts a question once the user has paused in their typing. False if it never came to that.
async fn ask(
    app: &App,
    turn: &mut Turn,
    asked: &Approval,
    input: &mut Input<'_>,
    view: &mut View<'_>,
    kind: Kind,
) -> Result<bool, Failure> {
    view.activity = "a question waits until you pause";
    while let Some(keyboard) = input.keyboard() {
        let last_key = keyboard.last_key.clone();
        let is_still_open = async {
            tokio::select! {
                biased;
                () = turn.question_closed() => false,
                () = last_key.pause() => true,
            }
        };
        match animate(view, Some(keyboard), is_still_open).await? {
            Happened::Line => steer(app, turn, input, view, kind),
            Happened::Done(false) => return Ok(false),
            Happened::Interrupt => {
                turn.send(Command::Stop);
                return Ok(false);
            }
            Happened::Done(true) => {
                view.flush();
                let home = &app.host.settings.home;
                approval::ask_user(turn, asked, home, keyboard, Command::Stop).await?;
                return Ok(true);
            }
        }
    }
    turn.answer(&asked.call.id, None);
    view.flush();
    approval::show(asked).await.map(|()| true)
}

/// Gives the task the line that was just entered. A command stays in the queue, and so does a line
/// behind one, since it may be meant for another conversation or mode.
fn steer(app: &App, turn: &Turn, input: &mut Input<'_>, view: &mut View<'_>, kind: Kind) {
    let is_words = |line: &str| matches!(slash::read(app, line), Ok(Line::Prompt(None, _)));
    let Some(line) = input.sole_queued().filter(|line| kind == Kind::Own && is_words(line)) else {
        return;
    };
    let told = Attachments::of(line, &app.directory).and_then(|attached| {
        Ok(attached.images.is_empty()
            && turn.tell(&app.host, &format!("{line}{}", attached.text))?)
    });
    match told {
        Ok(true) => {
            view.told(line);
            input.drop_queued();
        }
        // The task has just ended, or only a prompt can carry its images, so the line is the next prompt.
        Ok(false) => {}
        Err(error) => {
            view.show(Event::Warning(format!("the line was not sent: {error}")));
            input.unqueue();
        }
    }
}

/// A request that Ctrl-C can stop, which gives `None`.
pub async fn with_spinner<T>(
    app: &App,
    mut keyboard: Option<&mut Keyboard>,
    request: impl Future<Output = T>,
) -> Result<Option<T>, Failure> {
    let mut unfolded = Vec::new();
    let mut view = View::new(&app.host, &mut unfolded);
    view.activity = "asking the provider";
    let mut request = std::pin::pin!(request);
    loop {
        match animate(&mut view, keyboard.as_deref_mut(), &mut request).await? {
            Happened::Done(answer) => return Ok(Some(answer)),
            Happened::Interrupt => return Ok(None),
            Happened::Line => {}
        }
    }
}

/// Redraws `view` and keeps type-ahead while `work` runs.
pub async fn animate<T>(
    view: &mut View<'_>,
    mut keyboard: Option<&mut Keyboard>,
    work: impl Future<Output = T>,
) -> Result<Happened<T>, Failure> {
    let mut work = std::pin::pin!(work);
    loop {
        view.typed = keyboard.as_deref().map(typed_rows).unwrap_or_default();
        let frame = tokio::time::sleep_until(view.next_frame);
        let key = async {
            match &mut keyboard {
                Some(keyboard) => keyboard.type_ahead(|| view.hide()).await,
                None => future::pending().await,
            }
        };
        tokio::select! {
            biased;
            key = key => match key? {
                Ahead::Interrupt => return Ok(Happened::Interrupt),
                Ahead::Queued => return Ok(Happened::Line),
                Ahead::Unfold => view.unfold(),
                Ahead::Kept => {}
            },
            () = frame => view.redraw(),
            done = &mut work => return Ok(Happened::Done(done)),
        }
    }
}

fn typed_rows(keyboard: &Keyboard) -> Vec<String> {
    let flat = |text: &str| text.replace('\n', " ⏎ ");
    let queued = keyboard.queued.iter().map(|line| paint(DIM, &format!("next: {}", flat(line))));
    let draft = Some(keyboard.draft.text()).filter(|text| !text.is_empty());
    let draft = draft.map(|text| format!("{} {}", paint(DIM, ">"), end_of(&flat(&text))));
    let end = keyboard.has_ended.then(|| paint(DIM, "next: leave (typing takes that back)"));
    queued.chain(draft).chain(end).collect()
}

/// As much as fits in a row after the `>`.
fn end_of(draft: &str) -> &str {
    let (room, mut width) = (screen::size().0.saturating_sub(3), 0);
    let fitting = draft.char_indices().rev().take_while(|(_, character)| {
        width += character.width().unwrap_or(1);
        width <= room
    });
    fitting.last().map_or("", |(start, _)| &draft[start..])
}
