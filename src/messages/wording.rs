//! Phrases that more than one command or front end uses.

use std::time::Duration;

use agent::Overview;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use scheduler::Work;
use store::{Park, Quarantined, State};
use transcript::{Output, Size, Usage, Wake};

pub const LOCKED: &str = "needs the CHATCLI_ENCRYPTION_KEY that it was written with";

pub const QUESTION_OVERTAKEN: &str = "no longer asked, because another wait has ended";
pub const DECIDED_ELSEWHERE: &str = "answered from another terminal, and that answer stands";
const LONGEST_SUMMARY: usize = 160;
const MOST_NAMED: usize = 10;
const TITLE_WIDTH: usize = 48;

/// The part of a token or an id that lists show.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of<'a>(mut names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let named: Vec<_> = names.by_ref().take(MOST_NAMED).map(|name| one_line(name)).collect();
    match names.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// The time of day, with the date unless that is today's.
pub fn clock(time: Timestamp, now: &ZonedDateTime) -> String {
    let local = time.to_zoned_datetime(now.time_zone().clone());
    local
        .strftime(if local.date() == now.date() { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" })
        .to_string()
}

/// `in 5m` or `5m ago`, rounded to the two largest units.
pub fn relative(time: Timestamp, now: &ZonedDateTime) -> String {
    let seconds = now.timestamp().duration_until(time).as_secs_f64().round() as i64;
    let unit = match seconds.abs() {
        ..3600 => 1,
        3600..86_400 => 60,
        _ => 3600,
    };
    let rounded = (seconds.abs() + unit / 2) / unit * unit;
    let distance = platform::format_duration(SignedDuration::from_secs(rounded));
    match seconds {
        0 => "now".to_owned(),
        1.. => format!("in {distance}"),
        _ => format!("{distance} ago"),
    }
}

/// A conversation's state as lists name it.
pub fn state(Overview { row, host, .. }: &Overview) -> &'static str {
    match row.state {
        _ if row.locked => "locked",
        State::Running | State::Parked if row.held => "held",
        State::Running if host.is_none() => "cut_off",
        State::Blocked => "needs_approval",
        state => state.name(),
    }
}

/// What a park waits for, with its note.
pub fn purpose(park: &Park, now: &ZonedDateTime) -> String {
    let wait = &park.plan.wait;
    let description = wait.describe(now.time_zone());
    wait.note.as_ref().map_or(description.clone(), |note| format!("{description} — {note}"))
}

/// When a timer ends, or a poll gives up.
pub fn end_of(park: &Park, now: &ZonedDateTime) -> String {
    let wait = &park.plan.wait;
    let verb = match wait.work() {
        Work::Timer => "resumes",
        Work::Poll(poll) if poll.defaulted.deadline => "default deadline",
        Work::Command(command) if command.defaulted.deadline => "default deadline",
        Work::Signal(listener) if listener.defaulted.deadline => "default deadline",
        Work::Poll(_) | Work::Command(_) | Work::Signal(_) => "deadline",
    };
    let end = format!("{verb} {} ({})", clock(wait.ends_by(), now), relative(wait.ends_by(), now));
    match wait.timer_deadline() {
        Some(deadline) => format!("{end}, deadline {}", clock(deadline, now)),
        None => end,
    }
}

/// A park's token, what it waits for and when it ends.
pub fn park_line(park: &Park, now: &ZonedDateTime) -> String {
    format!("{}: {}; {}", short(&park.token), one_line(&purpose(park, now)), end_of(park, now))
}

pub fn wake_line(wake: &Wake) -> String {
    format!("token={} outcome={}", short(&wake.token), wake.outcome)
}

pub fn retrying(cause: &str, delay: Duration) -> String {
    format!("{cause}; trying again in {:.1}s", delay.as_secs_f64())
}

/// The arguments of `approve` and `deny` that mean this call, and no later one.
pub fn naming_call(conversation: &str, call: &str) -> String {
    format!("{} --call {}", short(conversation), call_mark(call))
}

/// A call's id is the provider's text, and may be neither short nor safe to paste into a shell.
pub fn call_mark(call: &str) -> String {
    short(&tools::fingerprint(call.as_bytes())).to_owned()
}

pub fn quarantined(quarantined: &Quarantined) -> String {
    match quarantined {
        Quarantined::Journal { path, cause } => format!(
            "the journal was damaged ({cause}), so a fresh one takes its place. What was left is \
             kept as {}. Saved sessions are unharmed. Open parks no longer wake by themselves: \
             `chatcli parked` lists them as foreign, and `chatcli resume TOKEN` carries one on",
            path.display()
        ),
        Quarantined::Log { path } => format!(
            "the journal's write-ahead log was damaged, and its latest steps are lost. A copy is \
             kept as {}. Unfinished tasks may be at an earlier step, so they now ask before each \
             command or change. `chatcli parked` lists a park that went missing as foreign",
            path.display()
        ),
    }
}

pub fn problem_line(output: &Output) -> Option<String> {
    output.is_error.then(|| one_line(output.text.lines().next().unwrap_or_default()))
}

pub fn first_words(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(TITLE_WIDTH).collect();
    render::fit(&one_line(&words.join(" ")), TITLE_WIDTH)
}

/// How long ago, in the largest unit only.
pub fn age(time: Timestamp, now: &ZonedDateTime) -> String {
    match time.duration_until(now.timestamp()).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

/// Such as `12.3k in (85% cached), 240 out`.
pub fn tokens(usage: Usage) -> String {
    let cached = match usage.cache_read_tokens.saturating_mul(100).checked_div(usage.input_tokens) {
        None | Some(0) => String::new(),
        Some(percent) => format!(" ({percent}% cached)"),
    };
    format!("{} in{cached}, {} out", rounded(usage.input_tokens), rounded(usage.output_tokens))
}

pub fn compacted(before: Size, after: Size) -> String {
    let size = |Size { messages, tokens }| {
        format!("{} (about {} tokens)", count(messages, "message"), rounded(tokens))
    };
    format!("compacted: {} to {}", size(before), size(after))
}

pub fn rounded(tokens: u64) -> String {
    match tokens {
        ..1_000 => tokens.to_string(),
        1_000..1_000_000 => format!("{:.1}k", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    }
}

pub fn one_line(text: &str) -> String {
    let mut shown: String = text.chars().take(LONGEST_SUMMARY).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    platform::text::reveal_controls(&shown).replace('\n', " ⏎ ")
}

pub fn left_worktree(worktree: &platform::Worktree, is_kept: bool) -> String {
    let (branch, folder) = (worktree.branch(), worktree.root.display());
    if is_kept {
        format!("the work is on the branch {branch}, in {folder}")
    } else {
        format!("nothing changed, so the branch {branch} and its worktree were removed")
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    #[test]
    fn a_distance_has_two_units_at_most() {
        let now = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
        for (seconds, shown) in [
            (0, "now"),
            (-90, "1m30s ago"),
            (3599, "in 59m59s"),
            (7198, "in 2h"),
            (47_047, "in 13h4m"),
            (14 * 86_400 - 3, "in 14d"),
        ] {
            assert_eq!(relative(Timestamp::from_second(seconds).unwrap(), &now), shown);
        }
    }
}
