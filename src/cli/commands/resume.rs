//! `resume` and `cancel-park`, for this journal's parks and for foreign snapshots.

use std::path::PathBuf;

use agent::{Found, Listed, Orders};
use clap::Args;
use jiff::SignedDuration;
use scheduler::Outcome;
use store::{Park, State};

use super::{Caller, ToContinue};
use crate::{
    app::App,
    cli::arguments::{Format, TaskFlags},
    messages::{
        failure::Failure,
        wording::{self, short},
    },
    tty::console,
};

/// A resume this soon after the wake was a race that the user lost, and needs no comment.
const JUST_WOKE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Args)]
pub struct Resume {
    /// A token, a unique prefix of one, or a job's id
    #[arg(required_unless_present = "file")]
    token: Option<String>,
    /// Take over the park in this snapshot file
    #[arg(long, value_name = "PATH", conflicts_with = "token")]
    file: Option<PathBuf>,
    /// Words for the model, sent with the wake
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    #[command(flatten, next_help_heading = "For a foreign snapshot, from the shell")]
    flags: Box<TaskFlags>,
}

impl Resume {
    pub async fn run(&self, app: &App, caller: Caller<'_>) -> Result<ToContinue, Failure> {
        let host = &app.host;
        let flags = match (caller, self.flags.first_given()) {
            (Caller::Shell(before), _) => self.flags.over(&before.task),
            (Caller::Terminal(_), None) => (*self.flags).clone(),
            (Caller::Terminal(_), Some(flag)) => {
                return Err(Failure::usage(format!("{flag} goes with `chatcli resume` only"))
                    .hint("/resume uses this terminal's model and permissions"));
            }
        };
        let found = match &self.file {
            Some(file) => host.parks().find_in_file(&app.directory.join(file))?,
            None => host.parks().find(self.token.as_deref().unwrap_or_default())?,
        };
        let words = self.message.as_deref().filter(|words| !words.trim().is_empty());
        let (token, won) = match found {
            Found::Known(park) => {
                self.check_known(&park, &flags)?;
                let words = words.filter(|_| park.ended.is_none());
                (park.token.clone(), end(app, &park, || host.parks().resume(&park, words))?)
            }
            Found::Foreign(foreign) => {
                let (token, mode) = (foreign.park.token.clone(), foreign.park.plan.mode);
                let orders: Orders = match caller {
                    Caller::Shell(_) => flags.orders(app, flags.choose_model(app).await?, mode),
                    Caller::Terminal(orders) => orders.clone(),
                };
                let conversations = host.conversations();
                (
                    token,
                    conversations.adopt(
                        foreign,
                        &app.directory,
                        Some(&orders),
                        words,
                        console::warn,
                    )?,
                )
            }
        };
        self.conclude(app, &token, won, caller)
    }

    fn check_known(&self, park: &Park, flags: &TaskFlags) -> Result<(), Failure> {
        if park.ended.is_some() {
            return Ok(());
        }
        let Some(flag) = flags.first_given() else { return Ok(()) };
        let cause = format!("{flag} is only for a foreign snapshot");
        let reason = "a park from here keeps what its prompt gave it";
        if self.file.is_none() {
            return Err(Failure::usage(cause).hint(reason));
        }
        // A script cannot know whether it runs on the machine that made the file.
        console::warn(&format!("{cause}: {reason}"));
        Ok(())
    }

    /// Says how it went.
    fn conclude(
        &self,
        app: &App,
        token: &str,
        won: bool,
        caller: Caller<'_>,
    ) -> Result<ToContinue, Failure> {
        let host = &app.host;
        let Listed { park, conversation, .. } = host.parks().get(token)?;
        let (token, now) = (short(token), host.now());
        let is_elsewhere = host.ownership().is_elsewhere(&conversation);
        let tell = match caller {
            Caller::Shell(arguments)
                if arguments.run.detach || arguments.run.output == Format::Json =>
            {
                console::note
            }
            _ => console::say,
        };
        match park.ended {
            Some((Outcome::Cancelled, at)) => {
                let when = wording::clock(at, &now);
                return Err(Failure::new(format!(
                    "park {token} was cancelled at {when}, and cannot be resumed"
                )));
            }
            _ if won && is_elsewhere => tell(&format!("resumed {token}")),
            Some((outcome, at)) if !won => {
                let just_woke = at.duration_until(now.timestamp()) < JUST_WOKE;
                if !just_woke {
                    let when = wording::relative(at, &now);
                    tell(&format!("park {token} already ended: {outcome}, {when}"));
                }
                if self.message.is_some() {
                    console::warn(
                        "the park had already ended, so the model did not get the message",
                    );
                }
            }
            _ => {}
        }
        let is_ready = won || matches!(conversation.state, State::Running | State::Failed);
        Ok(ToContinue { conversation, needs_this_host: is_ready && !is_elsewhere })
    }
}

pub fn cancel(app: &App, name: &str) -> Result<(), Failure> {
    let host = &app.host;
    let found = host.parks().find(name);
    if let Err(agent::Error::Store(store::Error::DamagedPark { token, .. })) = &found {
        return super::parked::discard(app, token);
    }
    let token = match found? {
        Found::Known(park) => {
            end(app, &park, || host.parks().end(&park, Outcome::Cancelled, None))?;
            park.token
        }
        Found::Foreign(foreign) => {
            let token = foreign.park.token.clone();
            host.conversations().adopt(foreign, &app.directory, None, None, console::warn)?;
            token
        }
    };
    console::say(&match host.parks().get(&token)?.park.ended {
        Some((Outcome::Cancelled, _)) | None => format!("cancelled {}", short(&token)),
        Some((outcome, _)) => format!("park {} had already ended: {outcome}", short(&token)),
    });
    Ok(())
}

/// Ends a park, and says what that means for its command if it has one.
fn end(app: &App, park: &Park, how: impl FnOnce() -> agent::Result<bool>) -> Result<bool, Failure> {
    let fate = app.host.parks().fate_of_command(park);
    let won = how()?;
    if let Some(fate) = fate.filter(|_| won) {
        console::note(&format!("the command: {}", fate.summary()));
    }
    Ok(won)
}
