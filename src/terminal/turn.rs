//! One turn on the screen, with its approvals.

use std::{cell::RefCell, future, time::Duration};

use agent::{Approval, Conversation, Event, Orders, Pause};
use render::style::DIM;

use super::{input::Input, screen, view::View};
use crate::{
    App, approval,
    console::{self, paint},
    failure::Failure,
    keyboard::Keyboard,
    wording::short,
};

const FRAME: Duration = Duration::from_millis(40);

/// Says `prompt`, if there is one, and carries the conversation on until it rests.
pub async fn run(
    app: &App,
    conversation: &mut Conversation<'_>,
    prompt: Option<(String, &Orders)>,
    input: &mut Input<'_>,
) -> Result<(), Failure> {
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
                    view.borrow_mut().settle();
                    let Some(keyboard) = input.keyboard() else {
                        leave_pending(app, conversation, &approval);
                        return Ok(None);
                    };
                    view.borrow_mut().has_shown_diff = approval.change.is_some();
                    if approval::settle(app, conversation, &approval, keyboard, &mut show).await? {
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
                Some(keyboard) => keyboard.type_ahead().await,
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

fn leave_pending(app: &App, conversation: &Conversation, approval: &Approval) {
    approval::show(app, approval);
    console::note(&format!(
        "piped input approves nothing: use --yes or --allow, or `chatcli wait {}` in a terminal",
        short(conversation.id())
    ));
}

fn typed_rows(keyboard: &Keyboard) -> Vec<String> {
    let flat = |text: &str| text.replace('\n', " ⏎ ");
    let queued = keyboard.queued.iter().map(|line| paint(DIM, &format!("next: {}", flat(line))));
    let draft = Some(keyboard.draft.text()).filter(|text| !text.is_empty());
    queued.chain(draft.map(|text| format!("{} {}", paint(DIM, ">"), flat(&text)))).collect()
}
