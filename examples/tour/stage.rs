//! chatcli on a pseudo-terminal, with a typist and a narrator, mirrored to the display.

use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use render::style::BOLD;
use testkit::{Sandbox, Signal, Terminal};

use super::{display::Display, row::Row};
use crate::common::{Result, TICK, pause};

/// So tall that nothing scrolls, and a row keeps its number.
const WINDOW_ROWS: u16 = 200;
const NARRATOR: Style = AnsiColor::Magenta.on_default().bold();
const KEYSTROKE: Duration = Duration::from_millis(30);
const CAPTION: Duration = Duration::from_millis(1500);
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Stage {
    display: Display,
    /// The rows that will not change any more.
    settled: Vec<Row>,
    window: Option<Terminal>,
    /// How many of the window's rows are among the settled ones.
    taken: usize,
}

impl Stage {
    pub fn new(display: Display) -> Self {
        Self { display, settled: Vec::new(), window: None, taken: 0 }
    }

    pub fn start(&mut self, sandbox: &Sandbox, arguments: &[&str]) -> Result {
        let line = shlex::try_join(arguments.iter().copied())?;
        self.print(BOLD, &format!("$ chatcli {line}"))?;
        self.window = Some(Terminal::open(sandbox, arguments, WINDOW_ROWS, self.display.columns));
        Ok(())
    }

    /// Types a line, and presses Enter.
    pub fn enter(&mut self, line: &str) -> Result {
        for key in line.chars() {
            self.window().send(&key.to_string());
            self.linger(KEYSTROKE)?;
        }
        self.wait_on("the typed line", |stage| !stage.is_at_prompt())?;
        self.window().send("\r");
        Ok(())
    }

    /// Whether it was the signal that ended chatcli.
    pub fn kill(&mut self) -> bool {
        self.window().signal(Signal::KILL);
        self.settle_all_but_the_last_row();
        self.close_window().is_some_and(|mut window| window.finish().signal().is_some())
    }

    /// Waits for a question, and says yes to it.
    pub fn approve(&mut self) -> Result {
        self.wait_for_text("Run it?")?;
        self.linger(CAPTION)?;
        self.window().send_line("y");
        Ok(())
    }

    /// Waits for chatcli to end by itself.
    pub fn finish(&mut self) -> Result {
        let has_succeeded = self.window.as_mut().is_some_and(|window| window.finish().success());
        self.settle_all_but_the_last_row();
        self.close_window();
        self.draw()?;
        if has_succeeded { Ok(()) } else { Err("chatcli failed".into()) }
    }

    /// Puts a caption above the prompt, and leaves time to read it.
    pub fn narrate(&mut self, caption: &str) -> Result {
        self.settle_all_but_the_last_row();
        if self.settled.last().is_some_and(|row| !row.is_blank()) {
            self.settled.push(Row::default());
        }
        self.print(NARRATOR, &format!("# {caption}"))?;
        self.linger(CAPTION)
    }

    pub fn print(&mut self, style: Style, text: &str) -> Result {
        self.settled.extend(Row::wrapped(style, text, self.display.columns));
        self.draw()
    }

    /// Gives a person time to follow. Plain text has no pace.
    pub fn linger(&mut self, time: Duration) -> Result {
        let end = Instant::now() + if self.display.is_live() { time } else { Duration::ZERO };
        self.wait_until("time to pass", || Instant::now() >= end)
    }

    pub fn wait_for_prompt(&mut self) -> Result {
        self.wait_on("the prompt", Self::is_at_prompt)
    }

    /// Waits for it in the rows that came after the latest caption.
    pub fn wait_for_text(&mut self, text: &str) -> Result {
        self.wait_on(text, |stage| stage.live_rows().iter().any(|row| row.text().contains(text)))
    }

    pub fn wait_until(&mut self, what: &str, condition: impl Fn() -> bool) -> Result {
        self.wait_on(what, |_| condition())
    }

    /// Gives every row that was shown.
    pub fn close(self) -> Vec<Row> {
        self.settled
    }

    fn wait_on(&mut self, what: &str, condition: impl Fn(&Self) -> bool) -> Result {
        let start = Instant::now();
        while !condition(self) {
            if start.elapsed() > PATIENCE {
                self.settle(self.live_rows());
                self.draw()?;
                return Err(format!("gave up waiting for {what}").into());
            }
            pause(TICK)?;
            self.draw()?;
        }
        self.draw()
    }

    fn is_at_prompt(&self) -> bool {
        let last = self.live_rows().pop().unwrap_or_default().text();
        last.contains("scripted") && last.ends_with("> ")
    }

    fn draw(&mut self) -> Result {
        let live = self.live_rows();
        Ok(self.display.show(&self.settled, &live)?)
    }

    fn live_rows(&self) -> Vec<Row> {
        let rows = self.window.iter().flat_map(|window| Row::up_to_cursor(&window.snapshot()));
        rows.skip(self.taken).collect()
    }

    /// That one has the cursor, and the prompt if there is one.
    fn settle_all_but_the_last_row(&mut self) {
        let mut rows = self.live_rows();
        rows.pop();
        self.settle(rows);
    }

    fn settle(&mut self, rows: Vec<Row>) {
        self.taken += rows.len();
        self.settled.extend(rows);
    }

    fn window(&self) -> &Terminal {
        self.window.as_ref().expect("chatcli has been started")
    }

    fn close_window(&mut self) -> Option<Terminal> {
        self.taken = 0;
        self.window.take()
    }
}
