//! `log`: what a task did, and with `-f` what it goes on to do.

use std::{collections::HashMap, mem, time::Duration};

use agent::{Dated, Record};
use clap::Args;
use jiff::{civil::Date, tz::TimeZone};
use scheduler::Observation;
use serde_json::{Value, json};
use store::{ConversationRow, Park, State};

use super::status::Item;
use crate::{
    app::App,
    messages::{
        failure::{Failure, Place},
        wording::{one_line, short},
    },
    tty::{
        console,
        keyboard::{Ahead, Keyboard},
    },
};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
/// Of a longer result the text shows this many lines at each end. JSON has all of it.
const END_LINES: usize = 10;

#[derive(Args)]
pub struct Log {
    /// A conversation's id, a park's token or a job's id [default: this directory's latest]
    id: Option<String>,
    /// Keep showing what happens, until the task ends
    #[arg(short, long)]
    follow: bool,
    /// Print one JSON event a line, with nothing left out
    #[arg(long)]
    json: bool,
}

impl Log {
    pub async fn run(
        &self,
        app: &App,
        place: Place,
        keyboard: Option<&mut Keyboard>,
    ) -> Result<(), Failure> {
        let conversations = app.host.conversations();
        let row = match &self.id {
            Some(id) => conversations.find(id)?,
            None => conversations.latest_in(&app.directory)?.ok_or_else(|| {
                Failure::new("this directory has no conversation")
                    .hint_with(|program| Some(format!("`{program}status` lists those of others")))
            })?,
        };
        tokio::select! {
            shown = self.show(app, place, &row.id) => shown,
            interrupted = interrupt(keyboard) => interrupted,
        }
    }

    async fn show(&self, app: &App, place: Place, id: &str) -> Result<(), Failure> {
        let mut account = app.host.conversations().account(id);
        let (mut shown_state, mut shown_probes) = (None, HashMap::new());
        let mut page =
            Page { zone: app.host.now().time_zone().clone(), day: None, follows_call: false };
        loop {
            let (records, row) = match account.read_on() {
                // With autosave off, a task leaves the disk when it ends.
                Err(agent::Error::Store(store::Error::Unknown { .. })) if shown_state.is_some() => {
                    return Ok(());
                }
                read => read?,
            };
            records.iter().for_each(|record| self.say(&json!(record), || page.text_of(record)));
            for park in app.host.parks().open_in(id)? {
                if let Some(seen) = app.host.parks().latest_of(&park) {
                    self.show_probe(&park, &seen, shown_probes.get(&park.token));
                    shown_probes.insert(park.token, seen);
                }
            }
            let (state, is_over) = (row.state, matches!(row.state, State::Done | State::Failed));
            if shown_state.replace(state) != Some(state)
                && !(self.follow && state == State::Running)
            {
                self.show_standing(app, place, row);
            }
            if is_over || !self.follow {
                return Ok(());
            }
            tokio::time::sleep(FOLLOW_INTERVAL).await;
        }
    }

    fn show_probe(&self, park: &Park, seen: &Observation, shown: Option<&Observation>) {
        if shown == Some(seen) {
            return;
        }
        let (token, summary, output) = (&park.token, seen.summary(), seen.output());
        let event = json!({"type": "probe", "token": token, "summary": summary, "output": output});
        self.say(&event, || match shown.filter(|it| it.summary() == summary) {
            Some(shown) => indented(lines_after(shown.output(), output)),
            None => {
                let rest = if summary.ends_with(output) { "" } else { output };
                headed(&format!("latest of {}: {summary}", short(token)), rest)
            }
        });
    }

    fn show_standing(&self, app: &App, place: Place, row: ConversationRow) {
        let (item, now) = (Item::of(app, row), app.host.now());
        let mut event = item.to_json(&now);
        event["type"] = "status".into();
        self.say(&event, || format!("\n{}", item.describe(app, place, &now)));
    }

    fn say(&self, event: &Value, text: impl FnOnce() -> String) {
        if self.json { console::say_event(event) } else { console::say(&text()) }
    }
}

/// In the shell there is no keyboard here, and Ctrl-C ends the process.
async fn interrupt(keyboard: Option<&mut Keyboard>) -> Result<(), Failure> {
    let Some(keyboard) = keyboard else { return std::future::pending().await };
    while keyboard.type_ahead(|| {}).await? != Ahead::Interrupt {}
    Ok(())
}

/// What the text of a record depends on, besides the record.
struct Page {
    zone: TimeZone,
    day: Option<Date>,
    follows_call: bool,
}

impl Page {
    fn text_of(&mut self, Dated { record, time }: &Dated) -> String {
        let is_call = matches!(record, Record::ToolCall { .. });
        let text = match (record, mem::replace(&mut self.follows_call, is_call)) {
            (Record::ToolResult { .. }, true) => return text_of(record),
            // Without a head it would seem to belong to what came between the call and itself.
            (Record::ToolResult { .. }, false) => format!("result:\n{}", text_of(record)),
            _ => text_of(record),
        };
        let Some(time) = time.map(|it| self.zone.to_datetime(it)) else { return text };
        let is_new_day = self.day.replace(time.date()) != Some(time.date());
        let heading = if is_new_day { format!("{}\n", time.date()) } else { String::new() };
        format!("{heading}{} {text}", time.strftime("%T"))
    }
}

/// Only chatcli's own words begin a line, so that no output can pass for an event.
fn text_of(record: &Record) -> String {
    match record {
        Record::Prompt { text, mode, access } => {
            headed(&format!("you ({mode}, access {access}):"), &ends_of(text))
        }
        Record::Told { text } => headed("you:", &ends_of(text)),
        Record::Text { text } => headed("model:", text),
        Record::ApprovalNeeded { title, reason, .. } => {
            format!("asked: {} ({})", one_line(title), one_line(reason))
        }
        Record::ToolCall { title, approved_by, .. } => {
            let fate = approved_by
                .as_ref()
                .map_or("not run".to_owned(), |by| format!("approved by {}", one_line(by)));
            let (first, rest) = title.split_once('\n').unwrap_or((title, ""));
            headed(&format!("> {}  [{fate}]", platform::text::reveal_controls(first)), rest)
        }
        Record::ToolResult { output, diff, .. } => {
            headed(&indented(&ends_of(output)), diff.as_deref().unwrap_or_default())
        }
        Record::Parked { token, description, note } => {
            let purpose: Vec<_> = description.iter().chain(note).map(|it| one_line(it)).collect();
            format!("parked {}: {}", short(token), purpose.join(" — "))
        }
        Record::Woke { token, outcome, report } => {
            headed(&format!("woke {}: {outcome}", short(token)), &ends_of(report))
        }
        Record::Check { output, is_error } => {
            headed(if *is_error { "check failed:" } else { "check passed:" }, &ends_of(output))
        }
        Record::Note { text } => format!("chatcli: {}", indented(text).trim_start()),
    }
}

fn headed(head: &str, body: &str) -> String {
    if body.trim().is_empty() { head.to_owned() } else { format!("{head}\n{}", indented(body)) }
}

fn indented(text: &str) -> String {
    let line = |line| format!("    {}", platform::text::reveal_controls(line));
    text.trim_end().lines().map(line).collect::<Vec<_>>().join("\n")
}

fn ends_of(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.len().checked_sub(2 * END_LINES) {
        None | Some(..END_LINES) => text.to_owned(),
        Some(left_out) => format!(
            "{}\n[{left_out} more lines; --json has them]\n{}",
            lines[..END_LINES].join("\n"),
            lines[END_LINES + left_out..].join("\n")
        ),
    }
}

/// What `now` adds to `before`, where each is the end of a growing output.
fn lines_after<'n>(before: &str, now: &'n str) -> &'n str {
    let ends = now.rmatch_indices('\n').map(|(at, _)| at);
    let mut overlaps = ends.filter(|&end| before.ends_with(&now[..end]));
    overlaps.next().map_or(now, |end| &now[end + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_lines_of_a_growing_output_are_shown() {
        for (before, now, new) in [
            ("", "a\nb", "a\nb"),
            ("a\nb", "a\nb\nc", "c"),
            ("one\ntwo", "ne\ntwo\nthree\nfour", "three\nfour"),
            ("a\na", "a\na\na", "a"),
            ("a\nb", "x\ny", "x\ny"),
        ] {
            assert_eq!(lines_after(before, now), new, "{before:?} to {now:?}");
        }
    }
}
