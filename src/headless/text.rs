//! `--output text`: the answer on stdout, and all else on stderr.

use std::io::{self, IsTerminal};

use agent::{Event, Host};
use transcript::Ending;

use crate::{console, wording};

pub struct TextPrinter<'a> {
    host: &'a Host,
    /// A pipe gets whole answers only, because half a reply cannot be taken back on a retry.
    streams: bool,
    streamed: bool,
    in_mid_line: bool,
}

impl<'a> TextPrinter<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, streams: io::stdout().is_terminal(), streamed: false, in_mid_line: false }
    }

    pub fn show(&mut self, event: Event<'_>) {
        match event {
            Event::TextPiece(piece) if self.streams && !piece.is_empty() => {
                console::say_piece(piece);
                (self.streamed, self.in_mid_line) = (true, !piece.ends_with('\n'));
            }
            Event::Retrying { cause, delay } => {
                self.end_line();
                console::warn(&wording::retrying(cause, delay));
            }
            Event::Replied(reply) if self.streamed || reply.text.trim().is_empty() => {
                self.end_line()
            }
            Event::Replied(reply)
                if reply.calls.is_empty() && reply.ending != Ending::BotchedCall =>
            {
                console::say(reply.text.trim_end())
            }
            Event::Replied(reply) => console::note(reply.text.trim_end()),
            Event::Calling(call) => {
                console::note(&format!("> {}", wording::call_line(call, &self.host.now())));
            }
            Event::Answered { output, .. } => {
                if let Some(problem) = wording::problem_line(output) {
                    console::note(&format!("  {problem}"));
                }
            }
            Event::Parked(park) => {
                let (token, now) = (wording::short(&park.token), self.host.now());
                let (purpose, end) = (wording::purpose(park, &now), wording::end_of(park, &now));
                console::note(&format!("parked {token}: {purpose}; {end}"));
            }
            Event::Woke(wake) => console::note(&format!("woke: {}", wording::wake_line(wake))),
            Event::Compacting => self.end_line(),
            Event::Compacted { before, after, .. } => {
                console::note(&wording::compacted(before, after))
            }
            Event::Warning(text) => console::warn(text),
            _ => {}
        }
    }

    pub fn end_line(&mut self) {
        if self.in_mid_line {
            console::say("");
        }
        (self.streamed, self.in_mid_line) = (false, false);
    }
}
