//! One turn on the screen, with its approvals.

use std::{cell::RefCell, future, time::Duration};

use agent::{Approval, Conversation, Event, Orders, Pause};
use render::style::DIM;
use unicode_width::UnicodeWidthChar;

use super::{input::Input, screen, view::View};
use crate::{
    App, approval,
    commands::answer,
    console::paint,
    failure::{Exit, Failure},
    keyboard::Keyboard,
    notice::Notice,
};

const FRAME: Duration = Duration::from_millis(40);

/// Says `prompt`, if there is one, and carries the conversation on until it rests.
pub async fn run(
    app: &App,
    conversation: &mut Conversation<'_>,
    prompt: Option<(String, &Orders)>,
    input: &mut Input<'_>,
) -> Result<(), Failure> {
    // The user may have walked away from a task that waited.
    let is_wake = prompt.is_none();
    let view = RefCell::new(View::new(&app.host));
    let mut show = |event: Event<'_>| view.borrow_mut().show(event);
    let steps = async {
        if let Some((text, orders)) = prompt {
            conversation.prompt(text, orders, &mut show)?;
        }
        platform::fault::point("turn");
        loop {
            match watched(&view, input.keyboard(), conversation.carry_on(&mut show)).await? {
                Some(Pause::Done | Pause::Parked | Pause::Ready) => return Ok(None),
                Some(Pause::Blocked(approval)) => {
                    let Some(keyboard) = input.keyboard() else {
                        view.borrow_mut().settle();
                        return Err(leave_pending(app, conversation, &approval));
                    };
                    if is_wake {
                        let notice = Notice::ApprovalNeeded(&approval);
                        notify(app, &view, Some(keyboard), conversation, notice).await?;
                    }
                    view.borrow_mut().has_shown_diff = approval.change.is_some();
                    if let_typing_end(&view, keyboard).await?
                        && approval::settle(app, conversation, &approval, keyboard, &mut show)
                            .await?
                    {
                        continue;
                    }
                }
                None => {}
            }
            conversation.stop(&mut show)?;
            input.unqueue();
            return Ok(Some("stopped; the conversation is kept"));
        }
    };
    let outcome: Result<_, Failure> = steps.await;
    let notice = match &outcome {
        Ok(None) if conversation.is_finished() && conversation.conclusion().is_ok() => {
            Some(Notice::finished(conversation))
        }
        Err(failure) if failure.exit != Exit::NeedsApproval => {
            Some(Notice::Failed { reason: &failure.message })
        }
        _ => None,
    };
    if let Some(notice) = notice.filter(|_| is_wake) {
        notify(app, &view, input.keyboard(), conversation, notice).await?;
    }
    view.into_inner().finish(*outcome.as_ref().unwrap_or(&None));
    outcome.map(|_| screen::print(&[String::new()]))
}

/// Animates `view` and keeps type-ahead while `work` runs. `None` if the user pressed Ctrl-C.
pub async fn watched<T>(
    view: &RefCell<View<'_>>,
    mut keyboard: Option<&mut Keyboard>,
    work: impl Future<Output = agent::Result<T>>,
) -> Result<Option<T>, Failure> {
    let mut work = std::pin::pin!(work);
    let mut frames = tokio::time::interval(FRAME);
    frames.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        view.borrow_mut().typed = keyboard.as_deref().map(typed_rows).unwrap_or_default();
        let key = async {
            match &mut keyboard {
                Some(keyboard) => keyboard.type_ahead(|| view.borrow_mut().hide()).await,
                None => future::pending().await,
            }
        };
        tokio::select! {
            biased;
            interrupted = key => if interrupted? { return Ok(None) },
            _ = frames.tick() => view.borrow_mut().redraw(),
            done = &mut work => return Ok(Some(done?)),
        }
    }
}

/// A request that Ctrl-C can stop, which gives `None`.
pub async fn errand<T>(
    app: &App,
    keyboard: Option<&mut Keyboard>,
    request: impl Future<Output = T>,
) -> Result<Option<T>, Failure> {
    let mut view = View::new(&app.host);
    view.activity = "asking the provider";
    watched(&RefCell::new(view), keyboard, async { Ok(request.await) }).await
}

async fn notify(
    app: &App,
    view: &RefCell<View<'_>>,
    keyboard: Option<&mut Keyboard>,
    conversation: &Conversation<'_>,
    notice: Notice<'_>,
) -> Result<(), Failure> {
    view.borrow_mut().activity = "notifying";
    let send = async {
        notice.send(app, conversation.id(), conversation.directory()).await;
        Ok(())
    };
    watched(view, keyboard, send).await.map(drop)
}

/// Goes on showing what the user types until they pause. False if they pressed Ctrl-C.
async fn let_typing_end(
    view: &RefCell<View<'_>>,
    keyboard: &mut Keyboard,
) -> Result<bool, Failure> {
    view.borrow_mut().activity = "a question waits until you pause";
    let last_key = keyboard.last_key.clone();
    let pause = async {
        last_key.pause().await;
        Ok(())
    };
    let paused = watched(view, Some(keyboard), pause).await?;
    view.borrow_mut().settle();
    Ok(paused.is_some())
}

fn leave_pending(app: &App, conversation: &Conversation, approval: &Approval) -> Failure {
    approval::show(app, approval);
    let call = answer::naming(conversation.id(), &approval.call);
    Failure {
        exit: Exit::NeedsApproval,
        ..Failure::new(format!(
            "piped input approves nothing: use --yes or --allow, or `chatcli approve {call}`"
        ))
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
