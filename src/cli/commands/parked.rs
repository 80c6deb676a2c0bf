//! `parked`: the list of open parks, and tidying up.

use std::path::{Path, PathBuf};

use agent::Listed;
use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde_json::{Value, json};
use store::{Park, UnreadablePark};

use super::damage;

use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{self, count, short},
    },
    tty::console,
};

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
    /// Remove parks older than this with their audit trail, cancelling the open ones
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
                    count(app.host.parks().prune_snapshots()?, "snapshot")
                ));
                damage::name_parks(&app.host.parks().damaged()?);
            }
            Some(Action::Gc { duration }) => {
                let now = app.host.now();
                let cutoff = now.timestamp().checked_sub(duration).unwrap_or(Timestamp::MIN);
                let (old, young): (Vec<_>, Vec<_>) = app
                    .host
                    .parks()
                    .damaged()?
                    .into_iter()
                    .partition(|park| park.created_at < cutoff);
                old.iter().try_for_each(|park| discard(app, &park.token))?;
                damage::name_parks(&young);
                let removed = app.host.parks().remove_before(cutoff)?;
                for park in removed.iter().filter(|park| park.ended.is_none()) {
                    let purpose = wording::purpose(park, &now);
                    console::say(&format!("cancelled {}: {purpose}", short(&park.token)));
                }
                console::say(&format!("removed {}", count(old.len() + removed.len(), "park")));
            }
        }
        Ok(())
    }
}

pub fn discard(app: &App, token: &str) -> Result<(), Failure> {
    app.host.parks().discard(token)?;
    console::say(&format!("removed {}, which was damaged", short(token)));
    Ok(())
}

fn list(app: &App, as_json: bool) -> Result<(), Failure> {
    let host = &app.host;
    let parks = host.parks().open()?;
    for listed in &parks {
        if let Err(error) = host.parks().mend_snapshot(listed) {
            console::warn(&format!(
                "park {} has no snapshot that can be read: {error}",
                short(&listed.park.token)
            ));
        }
    }
    let now = host.now();
    let unreadable = host.parks().unreadable_open()?;
    let foreign = foreign_parks(app)?;
    if as_json {
        let parks = parks.iter().map(|listed| to_json(listed, &now));
        let foreign = foreign.iter().map(|(path, park)| foreign_to_json(path, park, &now));
        console::say_json(
            &parks.chain(unreadable.iter().map(unreadable_to_json)).chain(foreign).collect(),
        );
        return Ok(());
    }
    let mut blocks: Vec<_> = parks.iter().map(|listed| describe(app, listed, &now)).collect();
    blocks.extend(unreadable.iter().map(|park| describe_unreadable(park, &now)));
    blocks.extend(foreign.iter().map(|(path, park)| describe_foreign(path, park, &now)));
    console::say(&if blocks.is_empty() { "no open parks".to_owned() } else { blocks.join("\n\n") });
    Ok(())
}

fn foreign_parks(app: &App) -> Result<Vec<(PathBuf, Park)>, Failure> {
    let mut parks = Vec::new();
    for (path, read) in app.host.parks().foreign_snapshots()? {
        match read {
            Ok(foreign) => parks.push((path, foreign.park)),
            Err(error) => console::warn(&format!("a snapshot is left out: {error}")),
        }
    }
    parks.sort_by_key(|(_, park)| park.created_at);
    Ok(parks)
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
    if conversation.served {
        facts.push("served to another agent".to_owned());
    }
    if !has_host {
        facts.push(format!("nothing carries it on: run `chatcli wait {token}`"));
    }
    block(park, &facts, now)
}

fn describe_foreign(path: &Path, park: &Park, now: &ZonedDateTime) -> String {
    let (created, token) = (wording::clock(park.created_at, now), short(&park.token));
    let facts = [
        format!("foreign, created {created}, in {}", path.display()),
        format!("it does nothing until you run `chatcli resume {token}`"),
    ];
    block(park, &facts, now)
}

fn block(park: &Park, facts: &[String], now: &ZonedDateTime) -> String {
    let (mode, purpose) = (park.plan.wait.mode(), wording::purpose(park, now));
    format!("{}  [{mode}] {purpose}\n  {}", short(&park.token), facts.join("\n  "))
}

fn to_json(listed: &Listed, now: &ZonedDateTime) -> Value {
    let mut json = park_to_json(&listed.park, listed.status(), now);
    json["directory"] = listed.conversation.directory.to_string_lossy().into();
    json["served"] = listed.conversation.served.into();
    json
}

fn foreign_to_json(path: &Path, park: &Park, now: &ZonedDateTime) -> Value {
    let mut json = park_to_json(park, "foreign", now);
    json["file"] = path.to_string_lossy().into();
    json
}

fn park_to_json(park: &Park, status: &str, now: &ZonedDateTime) -> Value {
    let wait = &park.plan.wait;
    json!({
        "token": park.token,
        "mode": wait.mode(),
        "description": wait.describe(now.time_zone()),
        "note": wait.note.as_deref().unwrap_or_default(),
        "status": status,
        "resume_at": wait.ends_by(),
        "created_at": park.created_at,
        "job_id": park.job_id,
        "conversation": park.conversation,
        "directory": "",
        "probes": park.probes,
        "last_probe": park.last_probe.as_ref().map(|probe| probe.summary()),
    })
}

/// Its status, and what to do about it.
pub fn why_unreadable(park: &UnreadablePark) -> (&'static str, String) {
    let Some(cause) = &park.damage else { return ("locked", wording::LOCKED.to_owned()) };
    ("damaged", format!("{cause}; `chatcli cancel-park {}` removes it", short(&park.token)))
}

fn describe_unreadable(park: &UnreadablePark, now: &ZonedDateTime) -> String {
    let (status, reason) = why_unreadable(park);
    format!(
        "{}  [{status}] {reason}\n  job {} {status}, created {}\n  in {}",
        short(&park.token),
        park.job_id,
        wording::clock(park.created_at, now),
        park.conversation.directory.display()
    )
}

fn unreadable_to_json(park: &UnreadablePark) -> Value {
    let (status, reason) = why_unreadable(park);
    json!({
        "token": park.token,
        "mode": "",
        "description": reason,
        "note": "",
        "status": status,
        "resume_at": null,
        "created_at": park.created_at,
        "job_id": park.job_id,
        "conversation": park.conversation.id,
        "directory": park.conversation.directory.to_string_lossy(),
    })
}

fn age(text: &str) -> Result<SignedDuration, String> {
    match platform::parse_duration(text) {
        Ok(age) if age.is_negative() => Err("an age cannot be negative".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}
