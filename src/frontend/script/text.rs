//! `--output text`: the answer on stdout, and all else on stderr.

use std::io::{self, IsTerminal};

use agent::{Event, Host};

use crate::{messages::wording, tty::console};

pub struct TextPrinter<'a> {
    host: &'a Host,
    /// A pipe gets whole answers only, because half a reply cannot be taken back on a retry.
    streams: bool,
    streamed: bool,
    in_mid_line: bool,
    /// It waits for the next event, because one that fails the task's check is no answer.
    answer: Option<String>,
}

impl<'a> TextPrinter<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self {
            host,
            streams: io::stdout().is_terminal(),
            streamed: false,
            in_mid_line: false,
            answer: None,
        }
    }

    pub fn show(&mut self, event: Event) {
        match &event {
            Event::Checking(_) | Event::OutputPiece(_) => {}
            Event::Checked(output) if output.is_error => {
                self.answer.take().inspect(|answer| console::note(answer));
            }
            _ => self.say_answer(),
        }
        match &event {
            Event::TextPiece(piece) if self.streams && !piece.is_empty() => {
                console::say_piece(piece);
                (self.streamed, self.in_mid_line) = (true, !piece.ends_with('\n'));
            }
            Event::Retrying { cause, delay } => {
                self.end_line();
                console::warn(&wording::retrying(cause, *delay));
            }
            Event::Replied { text, .. } if self.streamed || text.trim().is_empty() => {
                self.end_line()
            }
            Event::Replied { text, is_answer: true, is_botched_call: false, .. } => {
                self.answer = Some(text.trim_end().to_owned())
            }
            Event::Replied { text, .. } => console::note(text.trim_end()),
            Event::Calling { label, .. } => {
                console::note(&format!("> {}", wording::one_line(&label.to_string())))
            }
            Event::QuestionOvertaken => console::note(wording::QUESTION_OVERTAKEN),
            Event::DecidedElsewhere => console::note(wording::DECIDED_ELSEWHERE),
            Event::Checking(command) => {
                console::note(&format!("> check {}", wording::one_line(command)))
            }
            Event::Checked(output) if output.is_error => console::note(&output.text),
            Event::Answered { output, .. } => {
                if let Some(problem) = wording::problem_line(output) {
                    console::note(&format!("  {problem}"));
                }
            }
            Event::Parked(park) => {
                let (token, now) = (wording::short(&park.token), self.host.now());
                let (purpose, end) = (wording::purpose(park, &now), wording::end_of(park, &now));
                console::note(&format!("parked {token}: {purpose}\n  {end}"));
            }
            Event::Woke(wake) => console::note(&format!("woke: {}", wording::wake_line(wake))),
            Event::Compacting => self.end_line(),
            Event::Compacted { before, after, .. } => {
                console::note(&wording::compacted(*before, *after))
            }
            Event::LeftWorktree { worktree, is_kept } => {
                self.end_line();
                console::note(&wording::left_worktree(worktree, *is_kept));
            }
            Event::Warning(text) => console::warn(text),
            _ => {}
        }
    }

    fn say_answer(&mut self) {
        self.answer.take().inspect(|answer| console::say(answer));
    }

    pub fn end_line(&mut self) {
        self.say_answer();
        if self.in_mid_line {
            console::say("");
        }
        (self.streamed, self.in_mid_line) = (false, false);
    }
}
