//! `parked`, `resume` and `cancel-park`.

use agent::Listed;
use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use scheduler::Outcome;
use serde_json::{Value, json};
use store::{ConversationRow, LockedPark, State};

use crate::{
    App, console,
    failure::Failure,
    wording::{self, count, short},
};

/// A resume this soon after the wake was a race that the user lost, and needs no comment.
const JUST_WOKE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Parked {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Remove the snapshots of parks that have ended; the audit trail stays
    Prune,
    /// Remove parks older than this, cancelling the open ones
    Gc {
        /// Such as 24h or 7d
        #[arg(value_parser = age)]
        duration: SignedDuration,
    },
}

impl Parked {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        match self.action {
            None => list(app, self.json)?,
            Some(Action::Prune) => {
                console::say(&format!(
                    "removed {}",
                    count(app.host.prune_snapshots()?, "snapshot")
                ));
            }
            Some(Action::Gc { duration }) => {
                let now = app.host.now();
                let cutoff = now.timestamp().checked_sub(duration).unwrap_or(Timestamp::MIN);
                let removed = app.host.remove_parks_before(cutoff)?;
                for park in removed.iter().filter(|park| park.ended.is_none()) {
                    let purpose = wording::purpose(park, &now);
                    console::say(&format!("cancelled {}: {purpose}", short(&park.token)));
                }
                console::say(&format!("removed {}", count(removed.len(), "park")));
            }
        }
        Ok(())
    }
}

pub fn resume(
    app: &App,
    token: &str,
    message: Option<&str>,
) -> Result<Option<ConversationRow>, Failure> {
    let (host, journal) = (&app.host, &app.host.journal);
    let park = journal.find_park(token)?;
    if message.is_some() && park.ended.is_none() {
        journal.check_words_are_sealed(&park.conversation)?;
    }
    let remark = message.map(|words| format!("The user resumed it and said: {words}"));
    let won = host.end_park(&park, Outcome::Manual, remark.as_deref())?;
    let Listed { park, conversation, has_host } = host.listed(journal.find_park(&park.token)?)?;
    let (token, now) = (short(&park.token), host.now());
    let is_elsewhere = has_host && !host.owns(&conversation);
    match park.ended {
        _ if won && is_elsewhere => console::say(&format!("resumed {token}")),
        Some((outcome, at)) if !won => {
            let just_woke =
                outcome != Outcome::Cancelled && at.duration_until(now.timestamp()) < JUST_WOKE;
            if !just_woke {
                let when = wording::relative(at, &now);
                console::say(&format!("park {token} already ended: {outcome}, {when}"));
            }
            if message.is_some() {
                console::warn("the park had already ended, so the model did not get the message");
            }
        }
        _ => {}
    }
    let is_ready = won || matches!(conversation.state, State::Running | State::Failed);
    Ok((is_ready && !is_elsewhere).then_some(conversation))
}

pub fn cancel(app: &App, token: &str) -> Result<(), Failure> {
    let park = app.host.journal.find_park(token)?;
    let token = short(&park.token);
    app.host.end_park(&park, Outcome::Cancelled, None)?;
    console::say(&match app.host.journal.find_park(&park.token)?.ended {
        Some((Outcome::Cancelled, _)) | None => format!("cancelled {token}"),
        Some((outcome, _)) => format!("park {token} had already ended: {outcome}"),
    });
    Ok(())
}

fn list(app: &App, as_json: bool) -> Result<(), Failure> {
    let host = &app.host;
    let parks = host.journal.open_parks()?.into_iter().map(|park| host.listed(park));
    let parks = parks.collect::<Result<Vec<_>, _>>()?;
    for listed in &parks {
        if let Err(error) = host.mend_snapshot(listed) {
            console::warn(&format!("park {} has no snapshot: {error}", short(&listed.park.token)));
        }
    }
    let now = host.now();
    let mut locked = host.journal.locked_parks()?;
    locked.retain(|park| park.is_open);
    if as_json {
        let parks = parks.iter().map(|listed| to_json(listed, &now));
        console::say_json(&parks.chain(locked.iter().map(locked_to_json)).collect());
    } else if parks.is_empty() && locked.is_empty() {
        console::say("no open parks");
    } else {
        let blocks = parks.iter().map(|listed| describe(app, listed, &now));
        let blocks: Vec<_> =
            blocks.chain(locked.iter().map(|park| describe_locked(park, &now))).collect();
        console::say(&blocks.join("\n\n"));
    }
    Ok(())
}

fn describe(app: &App, listed: &Listed, now: &ZonedDateTime) -> String {
    let Listed { park, conversation, has_host } = listed;
    let token = short(&park.token);
    let mut facts = vec![wording::end_of(park, now)];
    if let Some(probe) = &park.last_probe {
        facts.push(format!(
            "last probe: {} ({})",
            probe.summary(),
            count(park.probes as usize, "probe")
        ));
    }
    let created = wording::clock(park.created_at, now);
    facts.push(format!("job {} {}, created {created}", park.job_id, listed.status()));
    if conversation.directory != app.directory {
        facts.push(format!("in {}", conversation.directory.display()));
    }
    if !has_host {
        facts.push(format!("nothing carries it on: run `chatcli wait {token}`"));
    }
    let (mode, purpose) = (park.plan.wait.mode(), wording::purpose(park, now));
    format!("{token}  [{mode}] {purpose}\n  {}", facts.join("\n  "))
}

fn to_json(listed: &Listed, now: &ZonedDateTime) -> Value {
    let Listed { park, conversation, .. } = listed;
    let wait = &park.plan.wait;
    json!({
        "token": park.token,
        "mode": wait.mode(),
        "description": wait.describe(now.time_zone()),
        "note": wait.note.as_deref().unwrap_or_default(),
        "status": listed.status(),
        "resume_at": wait.ends_by(),
        "created_at": park.created_at,
        "job_id": park.job_id,
        "conversation": conversation.id,
        "directory": conversation.directory.to_string_lossy(),
        "probes": park.probes,
        "last_probe": park.last_probe.as_ref().map(|probe| probe.summary()),
    })
}

fn describe_locked(park: &LockedPark, now: &ZonedDateTime) -> String {
    format!(
        "{}  [locked] {}\n  job {} locked, created {}\n  in {}",
        short(&park.token),
        wording::LOCKED,
        park.job_id,
        wording::clock(park.created_at, now),
        park.conversation.directory.display()
    )
}

fn locked_to_json(park: &LockedPark) -> Value {
    json!({
        "token": park.token,
        "status": "locked",
        "created_at": park.created_at,
        "job_id": park.job_id,
        "conversation": park.conversation.id,
        "directory": park.conversation.directory.to_string_lossy(),
    })
}

fn age(text: &str) -> Result<SignedDuration, String> {
    match scheduler::parse_duration(text) {
        Ok(age) if age.is_negative() => Err("an age cannot be negative".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}
