//! One turn on the screen, with its questions.

use std::future;

use agent::{Command, End, Event, Turn};
use render::style::DIM;
use unicode_width::UnicodeWidthChar;

use super::{input::Input, screen, view::View};
use crate::{
    app::App,
    messages::{
        failure::{Exit, Failure},
        wording,
    },
    tty::{approval, console::paint, keyboard::Keyboard},
};

/// Shows a turn until it ends. `if_stopped` is what the user is told after Ctrl-C.
pub async fn watch(
    app: &App,
    mut turn: Turn,
    input: &mut Input<'_>,
    if_stopped: &str,
) -> Result<(), Failure> {
    platform::fault::point("turn");
    let mut view = View::new(&app.host);
    let end = loop {
        match (animate(&mut view, input.keyboard(), turn.next()).await?, input.keyboard()) {
            (None, _) => turn.send(Command::Stop),
            (Some(Event::Ended(end)), _) => break end,
            (Some(Event::Asked(asked)), None) => {
                turn.answer(&asked.call.id, None);
                view.flush();
                approval::show(&asked).await?;
            }
            (Some(Event::Asked(asked)), Some(keyboard)) => {
                view.has_shown_diff = asked.change.is_some();
                if let_typing_end(&mut view, keyboard).await? {
                    let home = &app.host.settings.home;
                    approval::ask_user(&mut turn, &asked, home, keyboard, Command::Stop).await?;
                } else {
                    turn.send(Command::Stop);
                }
            }
            (Some(event), _) => view.show(event),
        }
    };
    view.finish(match end {
        Ok(End::Interrupted) => Some(if_stopped),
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
    screen::print(&[String::new()]);
    Ok(())
}

/// A request that Ctrl-C can stop, which gives `None`.
pub async fn with_spinner<T>(
    app: &App,
    keyboard: Option<&mut Keyboard>,
    request: impl Future<Output = T>,
) -> Result<Option<T>, Failure> {
    let mut view = View::new(&app.host);
    view.activity = "asking the provider";
    animate(&mut view, keyboard, request).await
}

/// Redraws `view` and keeps type-ahead while `work` runs. `None` if the user pressed Ctrl-C.
async fn animate<T>(
    view: &mut View<'_>,
    mut keyboard: Option<&mut Keyboard>,
    work: impl Future<Output = T>,
) -> Result<Option<T>, Failure> {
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
            interrupted = key => if interrupted? { return Ok(None) },
            () = frame => view.redraw(),
            done = &mut work => return Ok(Some(done)),
        }
    }
}

/// Goes on showing what the user types until they pause. False if they pressed Ctrl-C.
async fn let_typing_end(view: &mut View<'_>, keyboard: &mut Keyboard) -> Result<bool, Failure> {
    view.activity = "a question waits until you pause";
    let last_key = keyboard.last_key.clone();
    let paused = animate(view, Some(keyboard), last_key.pause()).await?;
    view.flush();
    Ok(paused.is_some())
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
