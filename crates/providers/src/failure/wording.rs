//! Reads a server's message, in lower case, by its sense, because each server words it anew.

use std::time::Duration;

const HISTORY: &[&str] = &["prompt", "input", "context", "messages", "conversation", "request"];
const TOO_MUCH: &[&str] = &["too long", "too large", "too big", "too many tokens"];
/// These say too much only together with a measure.
const BEYOND: &[&str] =
    &["exceed", "longer than", "greater than", "larger than", "more than", "reduce", "overflow"];
/// These demand all manner of things, so they count only beside a number as large as a window.
const DEMANDS: &[&str] = &["should be", "must be", "must have"];
const MEASURES: &[&str] = &["length", "token", "tokens", "window", "size"];
/// Too much of something else: time, load, a name or an id, or a field that is not wanted.
#[rustfmt::skip]
const OTHER_EXCESSES: &[&str] = &[
    "took too", "taking too", "deadline", "timeout", "timed out", "queue", "concurren", "quota",
    ".id'", "call_id'", "name'", "tools[", "extra inputs",
];
const RATES: &[&str] = &["rate limit", "per min", "per hour", "per day", "too many requests"];
const BEFORE_A_DELAY: &[&str] = &["again", "retry", "wait", "reset", "resets", "available"];
/// As in "in about 1 minute and 30 seconds".
const MOST_WORDS_IN_A_DELAY: usize = 7;

/// The prompt, input or context is too long, or exceeds a limit.
pub fn is_overflow(message: &str) -> bool {
    let words = || message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let has_word = |wanted: &[&str]| words().any(|word| wanted.contains(&word));
    let has_measure = has_word(MEASURES) || message.contains("context limit");
    let names_a_window = words().any(|word| word.parse().is_ok_and(|number: u64| number >= 100));
    let is_beyond = has(message, BEYOND) || has(message, DEMANDS) && names_a_window;
    let is_too_much = has_word(HISTORY) && (has(message, TOO_MUCH) || is_beyond && has_measure);
    (is_too_much || message.starts_with("too many tokens") && names_a_window)
        && !has(message, OTHER_EXCESSES)
}

pub fn is_rate_limit(message: &str) -> bool {
    has(message, RATES)
}

/// One request takes more tokens than a whole period allows, so no wait lets it through.
pub fn is_over_a_whole_allowance(message: &str) -> bool {
    let amounts = number_after(message, "limit").zip(number_after(message, "requested"));
    let is_over = amounts.is_some_and(|(limit, requested)| limit > 0 && requested > limit);
    message.contains("request too large") || is_over && message.contains("token")
}

pub fn speaks_of_images(message: &str) -> bool {
    has(message, &["image", " vision", "multimodal", "multi-modal"])
}

pub fn asks_for_responses(message: &str) -> bool {
    has(message, &["/responses", "responses api"])
}

/// As in "try again in 14.036s" and "retry after 2 minutes".
pub fn delay(message: &str) -> Option<Duration> {
    let words: Vec<_> = message.split([' ', '\n', '-']).filter(|word| !word.is_empty()).collect();
    let mut cues = (0..words.len()).filter(|&at| BEFORE_A_DELAY.contains(&words[at]));
    cues.find_map(|cue| {
        let next = words[cue + 1..].iter().copied().take(MOST_WORDS_IN_A_DELAY);
        let is_filler = |word: &&str| matches!(*word, "in" | "after" | "after:" | "for" | "about");
        let next: Vec<_> = next.skip_while(is_filler).collect();
        (1..=next.len()).rev().find_map(|count| duration(&next[..count].join(" ")))
    })
}

pub fn duration(text: &str) -> Option<Duration> {
    let text = text.trim_end_matches(|c: char| c.is_ascii_punctuation());
    platform::parse_duration(text).ok()?.try_into().ok()
}

/// The first whole number that comes right after `label`.
pub fn number_after(message: &str, label: &str) -> Option<u64> {
    message.split(label).skip(1).find_map(|rest| {
        let rest = rest.trim_start_matches([' ', ':', '=', '~']);
        let digits = rest.split(|c: char| !c.is_ascii_digit() && c != ',').next()?;
        digits.replace(',', "").parse().ok()
    })
}

fn has(message: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| message.contains(phrase))
}
