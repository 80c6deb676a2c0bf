//! Showing one turn until it ends, and making an exit code of how it did.

use std::io::{self, IsTerminal};

use agent::{Command, Conversation, End, Event, Stay, Turn, Work};
use store::State;

use super::report::Report;
use crate::{
    app::App,
    cli::arguments::{RunFlags, way_past},
    messages::{
        failure::{Exit, Failure},
        wording,
    },
    tty::{approval, console, keyboard::Keyboard, signals},
};

pub async fn run<'a>(
    app: &'a App,
    flags: &RunFlags,
    mut report: Report<'_>,
    mut conversation: Conversation<'a>,
    work: Work<'_>,
) -> Result<Exit, Failure> {
    let runner = app.runner(match flags {
        RunFlags { detach: true, .. } => Stay::UntilDetached,
        RunFlags { no_wait: true, .. } => Stay::UntilParked,
        _ => Stay::UntilDone,
    });
    // Ctrl-C at a question comes as a key, and not as a signal.
    let mut interruption = Exit::Interrupted;
    let watch = async |turn| watch(app, turn, &mut report, &mut interruption).await;
    let end = match runner.run(runner.lend(&mut conversation, work, watch)).await {
        Ok(lent) => lent?,
        Err(error) => Err(error.into()),
    };
    report.end_line();
    let outcome = match end {
        Ok(End::Detached) => {
            report.left_to_others(conversation.id(), true);
            return Ok(Exit::Done);
        }
        Ok(End::Done | End::NothingToCompact) => Ok(Exit::Done),
        Ok(End::Pending(_)) => Ok(Exit::NeedsApproval),
        Ok(End::Paused(parks)) => {
            parks.iter().for_each(|park| report.left_parked(park));
            Ok(Exit::Parked)
        }
        Ok(End::Interrupted) => after(interruption, app, &conversation),
        Err(failure) => Err(failure),
    };
    report.end(conversation.id(), &outcome, way_on(&conversation, &outcome));
    Ok(outcome.unwrap_or_else(|failure| failure.exit))
}

async fn watch(
    app: &App,
    mut turn: Turn,
    report: &mut Report<'_>,
    interruption: &mut Exit,
) -> Result<End, Failure> {
    *interruption = tokio::select! {
        biased;
        exit = signals::ending() => exit?,
        // Without a terminal, SIGHUP is left to `nohup`.
        exit = signals::hangup(), if io::stderr().is_terminal() => exit?,
        end = show(app, &mut turn, report) => return end,
    };
    turn.send(if *interruption == Exit::Interrupted { Command::Hold } else { Command::Leave });
    loop {
        match turn.next().await {
            Event::Ended(end) => return Ok(end?),
            event => report.show(event),
        }
    }
}

async fn show(app: &App, turn: &mut Turn, report: &mut Report<'_>) -> Result<End, Failure> {
    loop {
        match turn.next().await {
            Event::Ended(end) => return Ok(end?),
            Event::Asked(asked) => {
                report.approval_needed(&asked);
                if let Some(mut keyboard) = Keyboard::open() {
                    let home = &app.host.settings.home;
                    approval::ask_user(turn, &asked, home, &mut keyboard, Command::Hold).await?;
                } else {
                    turn.answer(&asked.call.id, None);
                    approval::show(&asked).await?;
                }
            }
            event => report.show(event),
        }
    }
}

fn after(interruption: Exit, app: &App, conversation: &Conversation) -> Result<Exit, Failure> {
    let ownership = app.host.ownership();
    match interruption {
        Exit::HungUp => ownership.detach(&ownership.unattended()?)?,
        Exit::Interrupted if conversation.is_owned() => {
            console::note("interrupted: the task and its parks are held")
        }
        _ => {}
    }
    Ok(interruption)
}

fn way_on(conversation: &Conversation, outcome: &Result<Exit, Failure>) -> Option<String> {
    let id = wording::short(conversation.id());
    Some(match outcome {
        Ok(Exit::Done) | Err(Failure { is_cancelled: true, .. }) => return None,
        _ if !conversation.is_on_disk() => return None,
        Ok(Exit::NeedsApproval) => {
            let call = wording::naming_call(id, &conversation.transcript().open_call()?.0.id);
            format!(
                "the call is pending: `chatcli approve {call}` or `chatcli deny {call}` answers \
                 it. --yes or --allow approves beforehand"
            )
        }
        _ if let Some(cap) = conversation.transcript().ended_at_cap() => way_past(cap, id),
        _ if conversation.state() == State::Done => {
            format!("continue with `chatcli --continue={id} -p PROMPT`")
        }
        _ => format!("carry on with `chatcli wait {id}`"),
    })
}
