//! How the events of a turn look.

use std::{mem, time::Duration};

use agent::{Event, Host, Label};
use platform::text::strip_escapes;
use render::{
    Markdown,
    style::{ACCENT, BAD, BOLD, DIM, WARN},
};
use tokio::time::Instant;
use transcript::{Output, Usage, Wake};

use super::{
    banner,
    screen::{self, Screen},
};
use crate::{
    messages::wording::{self, count, short},
    tty::console::{self, paint},
};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const OUTPUT_ROWS: usize = 4;
const FRAME: Duration = Duration::from_millis(40);
const FOLDED_ROWS: usize = 24;
/// Comparing more would hold up keys and timers, for the sake of a few folded rows.
const DIFFED_BYTES: usize = 1 << 20;
/// Prose in longer lines is hard to read.
const WIDEST_TEXT: usize = 110;

pub struct View<'a> {
    host: &'a Host,
    screen: Screen,
    done: Vec<String>,
    /// All the rows of what was last folded.
    unfolded: &'a mut Vec<String>,
    /// What is folded dates from an earlier turn, so thinking replaces it and does not add to it.
    is_fold_old: bool,
    /// What the model has thought since the last row.
    thought: String,
    reply: Option<Markdown>,
    /// The end of what the running command has written.
    output: Vec<u8>,
    pub activity: &'static str,
    /// What the user has typed ahead, as rows.
    pub typed: Vec<String>,
    /// The diff on the screen is that of the call that comes next.
    pub has_shown_diff: bool,
    /// The result of the call that is running is for the user too.
    shows_output: bool,
    pub next_frame: Instant,
    started: Instant,
    usage: Option<Usage>,
}

impl<'a> View<'a> {
    pub fn new(host: &'a Host, unfolded: &'a mut Vec<String>) -> Self {
        Self {
            host,
            unfolded,
            screen: Screen::default(),
            done: Vec::new(),
            is_fold_old: true,
            thought: String::new(),
            reply: None,
            output: Vec::new(),
            activity: "working",
            typed: Vec::new(),
            has_shown_diff: false,
            shows_output: false,
            next_frame: Instant::now(),
            started: Instant::now(),
            usage: None,
        }
    }

    /// Streamed pieces wait for the next [`Self::redraw`]; all else is drawn at once.
    pub fn show(&mut self, event: Event) {
        match event {
            Event::TextPiece(piece) => return self.write(&piece),
            Event::ThoughtPiece(piece) => {
                self.activity = "thinking";
                return self.thought.push_str(&piece);
            }
            Event::OutputPiece(piece) => {
                self.output.extend(piece);
                self.output.drain(..self.output.len().saturating_sub(Event::LONGEST_OUTPUT_PIECE));
                return;
            }
            Event::Asked(_) | Event::Ended(_) => return,
            Event::Notifying => self.activity = "notifying",
            Event::QuestionOvertaken => self.done.push(wording::QUESTION_OVERTAKEN.to_owned()),
            Event::DecidedElsewhere => self.done.push(wording::DECIDED_ELSEWHERE.to_owned()),
            Event::Requesting => {
                (self.activity, self.has_shown_diff) = ("waiting for the model", false)
            }
            Event::Retrying { cause, delay } => {
                self.end_reply();
                self.warn(&wording::retrying(&cause, delay));
            }
            Event::Replied { text, usage, .. } => {
                if self.reply.is_none() {
                    self.write(&text);
                }
                self.end_reply();
                *self.usage.get_or_insert_default() += usage;
            }
            Event::Calling { label, .. } => self.calling(label),
            Event::Spent(usage) => *self.usage.get_or_insert_default() += usage,
            Event::Checking(subject) => {
                self.calling(Label { tool: "check".to_owned(), subject, shows_output: true })
            }
            Event::Answered { output, .. } | Event::Checked(output) => self.answered(&output),
            Event::Changed(_) if mem::take(&mut self.has_shown_diff) => {}
            Event::Changed(change) => {
                let before = change.before.as_deref().unwrap_or_default();
                self.done.extend(brief_diff(before, &change.after, self.unfolded));
            }
            Event::Parked(park) => {
                let now = self.host.now();
                let parked = paint(ACCENT, &format!("parked {}:", short(&park.token)));
                let purpose = wording::one_line(&wording::purpose(&park, &now));
                self.done.push(format!("  {parked} {purpose}"));
                self.done.push(paint(DIM, &format!("  {}", wording::end_of(&park, &now))));
            }
            Event::Woke(wake) => self.woke(&wake),
            Event::Compacting => {
                self.end_reply();
                self.activity = "summarising the history";
            }
            Event::Compacted { before, after, usage } => {
                self.done.push(paint(DIM, &wording::compacted(before, after)));
                *self.usage.get_or_insert_default() += usage;
            }
            Event::LeftWorktree { worktree, is_kept } => {
                self.done.push(paint(DIM, &wording::left_worktree(&worktree, is_kept)));
            }
            Event::Warning(text) => self.warn(&text),
        }
        self.redraw();
    }

    pub fn redraw(&mut self) {
        self.next_frame = Instant::now() + FRAME;
        let mut live = self.reply.as_ref().map(Markdown::preview).unwrap_or_default();
        live.extend(last_rows(&output_rows(&String::from_utf8_lossy(&self.output))));
        let elapsed = self.started.elapsed();
        let spinner = SPINNER[elapsed.as_millis() as usize / 80 % SPINNER.len()];
        let status = format!("{spinner} {} · {}s · Ctrl-C stops", self.activity, elapsed.as_secs());
        live.push(paint(DIM, &status));
        live.extend(self.typed.iter().cloned());
        self.screen.update(&mem::take(&mut self.done), live);
    }

    /// Words with which the user steered the task.
    pub fn told(&mut self, words: &str) {
        self.done.push(paint(BOLD, &format!("> {}", wording::one_line(words))));
    }

    pub fn unfold(&mut self) {
        self.end_thought();
        self.done.extend(unfold(self.unfolded));
    }

    /// Ends the view of a command that the user ran in order to read its output.
    pub fn show_whole(mut self, output: &Output) {
        self.done.extend(output_rows(written(output)));
        self.show_problem(output);
        self.flush();
    }

    /// Clears the live rows, so that something else can write.
    pub fn flush(&mut self) {
        self.end_reply();
        self.output.clear();
        self.hide();
    }

    /// Takes the live rows away until the next [`Self::redraw`].
    pub fn hide(&mut self) {
        self.screen.update(&mem::take(&mut self.done), Vec::new());
    }

    pub fn finish(mut self, remark: Option<&str>) {
        self.end_reply();
        self.done.extend(remark.map(|remark| paint(WARN, remark)));
        if let Some(usage) = self.usage {
            let seconds = self.started.elapsed().as_secs_f64();
            self.done.push(paint(DIM, &format!("{} · {seconds:.1}s", spent(usage))));
        }
        self.flush();
    }

    fn write(&mut self, piece: &str) {
        self.end_thought();
        self.activity = "writing";
        self.done.extend(self.reply.get_or_insert_with(markdown).push(piece));
    }

    /// Leaves one row for it. Where no key can unfold it, it is not shown at all.
    fn end_thought(&mut self) {
        let thought = mem::take(&mut self.thought);
        if thought.trim().is_empty() || !screen::has_shortcuts() {
            return;
        }
        if mem::take(&mut self.is_fold_old) {
            self.unfolded.clear();
        }
        self.unfolded.extend(output_rows(thought.trim_start()));
        let words = count(thought.split_whitespace().count(), "word");
        self.done.push(paint(DIM, &format!("∴ thinking, {words}; Ctrl-O shows them")));
    }

    fn end_reply(&mut self) {
        self.end_thought();
        self.done.extend(self.reply.take().into_iter().flat_map(Markdown::finish));
    }

    fn calling(&mut self, label: Label) {
        (self.activity, self.shows_output) = ("running", label.shows_output);
        self.is_fold_old = false;
        let (tool, subject) = (&wording::one_line(&label.tool), wording::one_line(&label.subject));
        self.done.push(format!("{} {} {subject}", paint(ACCENT, "●"), paint(BOLD, tool)));
    }

    fn answered(&mut self, output: &Output) {
        self.output.clear();
        if mem::take(&mut self.shows_output) {
            let rows = output_rows(written(output));
            let shown = last_rows(&rows);
            if let left_out @ 1.. = rows.len() - shown.len() {
                let key = if screen::has_shortcuts() { "Ctrl-O shows " } else { "" };
                self.done
                    .push(paint(DIM, &format!("  │ … {key}{}", count(left_out, "earlier line"))));
            }
            if shown != rows {
                *self.unfolded = rows;
            }
            self.done.extend(shown);
        }
        self.show_problem(output);
    }

    fn show_problem(&mut self, output: &Output) {
        if let Some(problem) = wording::problem_line(output) {
            self.done.push(paint(BAD, &format!("  {problem}")));
        }
    }

    fn woke(&mut self, wake: &Wake) {
        if !wake.cancelled {
            self.flush();
            self.done.extend(banner::rows(self.host, wake));
            console::ring();
        }
    }

    fn warn(&mut self, text: &str) {
        self.done.push(format!("{} {}", paint(WARN, "warning:"), strip_escapes(text)));
    }
}

/// The tokens, and their cost if that is known.
pub fn spent(usage: Usage) -> String {
    let cost = usage.cost_usd.map(|cost| format!(" · {cost}")).unwrap_or_default();
    wording::tokens(usage) + &cost
}

/// What Ctrl-O prints.
pub fn unfold(unfolded: &[String]) -> Vec<String> {
    if unfolded.is_empty() { vec![paint(DIM, "nothing is folded")] } else { unfolded.to_vec() }
}

pub fn rendered(text: &str) -> Vec<String> {
    let mut reply = markdown();
    let mut rows = reply.push(text);
    rows.extend(reply.finish());
    rows
}

fn brief_diff(before: &str, after: &str, unfolded: &mut Vec<String>) -> Vec<String> {
    if before.len() + after.len() > DIFFED_BYTES {
        let lines = count(after.lines().count(), "line");
        return vec![paint(DIM, &format!("  {lines}; too large for a diff"))];
    }
    folded(render::diff(before, after), unfolded)
}

fn markdown() -> Markdown {
    Markdown::new(screen::size().0.saturating_sub(1).min(WIDEST_TEXT))
}

/// The first rows. If that leaves some out, all are kept in `unfolded`.
pub fn folded(rows: Vec<String>, unfolded: &mut Vec<String>) -> Vec<String> {
    let Some(left_out @ 2..) = rows.len().checked_sub(FOLDED_ROWS) else { return rows };
    let key = if screen::has_shortcuts() { "; Ctrl-O shows them" } else { "" };
    let mut shown = rows[..FOLDED_ROWS].to_vec();
    shown.push(paint(DIM, &format!("  … {}{key}", count(left_out, "more line"))));
    *unfolded = rows;
    shown
}

/// A command's output after the first line. That is the exit code, which is news only as a problem.
fn written(output: &Output) -> &str {
    output.text.split_once('\n').unwrap_or_default().1
}

fn output_rows(output: &str) -> Vec<String> {
    let row = |line| paint(DIM, &format!("  │ {line}"));
    strip_escapes(output).trim_end().lines().map(row).collect()
}

/// The last few, cut to the window's width.
fn last_rows(rows: &[String]) -> Vec<String> {
    let width = screen::size().0.saturating_sub(1);
    rows[rows.len().saturating_sub(OUTPUT_ROWS)..]
        .iter()
        .map(|row| render::fit(row, width))
        .collect()
}
