//! `schedule list` and `schedule show`. Scripts depend on the names in their JSON.

use agent::{Error, Schedule, SlotResult};
use jiff::Timestamp;
use scheduler::{Gate, Probe};
use serde_json::{Value, json};
use transcript::Terms;

use crate::{
    app::App,
    cli::commands::table,
    messages::{
        failure::Failure,
        wording::{self, one_line},
    },
    tty::console,
};

/// One that cannot be read hides no other.
pub fn list(app: &App, as_json: bool) -> Result<(), Failure> {
    let schedules = app.host.schedules();
    let all = schedules.names()?.into_iter().map(|name| (schedules.get(&name), name));
    if as_json {
        let item = |(schedule, name)| match schedule {
            Ok(schedule) => to_json(app, &schedule),
            Err(error) => json!({
                "name": name, "status": flaw(&error), "next_run": null, "last_result": null,
                "detail": error.to_string(),
            }),
        };
        console::say_json(&all.map(item).collect());
        return Ok(());
    }
    let row = |(schedule, name): (agent::Result<Schedule>, _)| match schedule {
        Ok(it) => {
            let next = it.next_run().map(|time| local(app, &it, time));
            let next = next.unwrap_or_else(|| status(&it).to_owned());
            [name, it.timing.to_string(), next, last_line(app, &it).unwrap_or_default()]
        }
        Err(error) => [name, String::new(), flaw(&error).to_owned(), String::new()],
    };
    let header = ["NAME", "WHEN", "NEXT RUN", "LAST RESULT"];
    table::say(header, all.map(row).collect(), "there are no schedules");
    Ok(())
}

pub fn show(app: &App, schedule: &Schedule, as_json: bool) {
    if as_json {
        return console::say_json(&to_json(app, schedule));
    }
    let Schedule { name, timing, gate, task, conversation, .. } = schedule;
    let Terms { mode, model, .. } = &task.terms;
    let rows = [
        ("name", Some(name.clone())),
        ("status", Some(status(schedule).to_owned())),
        ("when", Some(timing.to_string())),
        ("time zone", zone_name(schedule).map(str::to_owned)),
        ("next run", schedule.next_run().map(|time| local(app, schedule, time))),
        ("gate", gate.as_ref().map(gate_flags)),
        ("prompt", Some(format!("/{mode} {}", task.text))),
        ("directory", Some(task.directory().display().to_string())),
        ("model", Some(format!("{} {}", model.provider, model.id))),
        ("flags", Some(flags(&task.terms, task.worktree))),
        ("last result", last_line(app, schedule)),
        ("conversation", conversation.clone()),
    ];
    for (label, text) in rows {
        text.inspect(|text| console::say(&format!("{label:<13} {}", one_line(text))));
    }
}

/// In the schedule's own zone.
pub fn local(app: &App, schedule: &Schedule, time: Timestamp) -> String {
    let zone = schedule.zone.as_ref().unwrap_or(&app.host.zone);
    time.to_zoned_datetime(zone.clone()).strftime("%a %F %T %Z").to_string()
}

fn to_json(app: &App, schedule: &Schedule) -> Value {
    let (result, detail) = last_result(app, schedule).unzip();
    json!({
        "name": schedule.name,
        "status": status(schedule),
        "when": schedule.timing.to_string(),
        "time_zone": zone_name(schedule),
        "next_run": schedule.next_run(),
        "gate": schedule.gate.as_ref().map(gate_flags),
        "prompt": schedule.task.text,
        "directory": schedule.task.directory().to_string_lossy(),
        "last_result": result,
        "last_result_at": schedule.last.as_ref().map(|slot| slot.at),
        "detail": detail.flatten(),
        "failures": schedule.failures,
        "conversation": schedule.conversation,
    })
}

fn zone_name(schedule: &Schedule) -> Option<&str> {
    schedule.zone.as_ref()?.iana_name()
}

fn status(schedule: &Schedule) -> &'static str {
    match schedule.next_run() {
        Some(_) => "active",
        None if schedule.is_paused => "paused",
        None => "finished",
    }
}

fn flaw(error: &Error) -> &'static str {
    if matches!(error, Error::Store(store::Error::Locked { .. })) { "locked" } else { "damaged" }
}

/// Its name, and what more there is to say.
fn last_result<'s>(app: &App, schedule: &'s Schedule) -> Option<(&'static str, Option<&'s str>)> {
    Some(match &schedule.last.as_ref()?.result {
        SlotResult::Started => match app.host.schedules().unfinished_run(schedule) {
            Ok(Some(run)) => (wording::state(&app.host.conversations().overview(run)), None),
            _ => ("running", None),
        },
        SlotResult::Done => ("done", None),
        SlotResult::Stopped => ("stopped", None),
        SlotResult::Failed(cause) => ("failed", Some(cause)),
        SlotResult::Skipped => ("skipped", Some("the run before was unfinished")),
        SlotResult::NotMet(seen) => ("gate_not_met", Some(seen)),
    })
}

fn last_line(app: &App, schedule: &Schedule) -> Option<String> {
    let (result, detail) = last_result(app, schedule)?;
    let age = wording::age(schedule.last.as_ref()?.at, &app.host.now());
    let detail = detail.map(|detail| format!(": {}", one_line(detail))).unwrap_or_default();
    Some(format!("{} ({age}){detail}", result.replace('_', " ")))
}

fn gate_flags(Gate { probe, when }: &Gate) -> String {
    let probe = match probe {
        Probe::Url { url, .. } => format!("--if-url '{url}'"),
        Probe::Command(line) => format!("--if-cmd '{line}'"),
        Probe::Mcp(call) => call.to_string(),
    };
    when.as_slice().iter().fold(probe, |flags, matcher| format!("{flags} --when '{matcher}'"))
}

/// What each run is granted and held to, as the flags that say so.
fn flags(
    Terms { effort, yes, allow, scope, max_turns, caps, .. }: &Terms,
    worktree: bool,
) -> String {
    let mut flags = vec![format!("--access {}", scope.access)];
    flags.extend(yes.then(|| "--yes".to_owned()));
    flags.extend(worktree.then(|| "--worktree".to_owned()));
    flags.extend(allow.iter().map(|pattern| format!("--allow '{pattern}'")));
    flags.extend(scope.deny.iter().map(|pattern| format!("--deny '{pattern}'")));
    flags.extend(scope.writable.iter().map(|folder| format!("--writable '{}'", folder.display())));
    flags.extend(effort.map(|level| format!("--effort {level}")));
    flags.push(format!("--max-turns {max_turns}"));
    flags.extend(caps.max_cost.map(|cap| format!("--max-cost {}", f64::from(cap))));
    flags.extend(caps.max_tokens.map(|cap| format!("--max-tokens {cap}")));
    flags.extend(caps.timeout.map(|time| format!("--timeout {}s", time.as_secs_f64())));
    flags.extend(caps.check.iter().map(|command| format!("--check '{command}'")));
    flags.join(" ")
}
