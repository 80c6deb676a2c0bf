//! The binary in a pseudo-terminal, with an emulator for a screen.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Write},
    num::NonZeroU16,
    os::fd::BorrowedFd,
    thread::{self, JoinHandle},
};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use vt100::{Callbacks, Color, Parser, Screen};

use crate::{
    Sandbox,
    wait::{Shared, wait_for},
};

const SCROLLBACK_ROWS: usize = 10_000;

/// The program is killed when this is dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    /// `None` once the window is closed.
    pty: Option<Box<dyn MasterPty + Send>>,
    keyboard: Shared<Option<File>>,
    emulator: Shared<Parser<Requests>>,
    reader: JoinHandle<()>,
    modes_at_start: String,
}

/// What the program asked of the terminal, beside drawing.
#[derive(Default)]
struct Requests {
    bells: usize,
    unsent_answers: String,
}

impl Callbacks for Requests {
    fn audible_bell(&mut self, _: &mut Screen) {
        self.bells += 1;
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        match (prefix, parameters, action) {
            (None, [[6]], 'n') => {
                let (row, column) = screen.cursor_position();
                self.unsent_answers += &format!("\x1b[{};{}R", row + 1, column + 1);
            }
            // Programs end a query for optional features with this one, which all terminals answer.
            (None, _, 'c') => self.unsent_answers += "\x1b[?62c",
            _ => {}
        }
    }
}

impl Terminal {
    pub fn open(sandbox: &Sandbox, args: &[&str], rows: u16, columns: u16) -> Self {
        Self::running(sandbox.command(&[]).get_program(), sandbox, args, size(rows, columns))
    }

    /// A shell with job control, which Ctrl-Z needs.
    pub fn shell(sandbox: &Sandbox, rows: u16, columns: u16) -> Self {
        Self::running("sh".as_ref(), sandbox, &["-i"], size(rows, columns))
    }

    fn running(program: &OsStr, sandbox: &Sandbox, args: &[&str], size: PtySize) -> Self {
        let template = sandbox.command(&[]);
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(sandbox.project());
        command.env_clear();
        command.env("TERM", "xterm-256color");
        for (name, value) in template.get_envs() {
            command.env(name, value.unwrap_or_default());
        }

        let pair = native_pty_system().openpty(size).expect("a pseudo-terminal");
        let pty = pair.master;
        let modes_at_start = modes(&*pty);
        let child = pair.slave.spawn_command(command).expect("the program starts");
        let keyboard = Shared::new(Some(input_of(&*pty)));
        let emulator = Shared::new(Parser::new_with_callbacks(
            positive(size.rows),
            positive(size.cols),
            SCROLLBACK_ROWS,
            Requests::default(),
        ));
        let mut output = pty.try_clone_reader().expect("the terminal's output");
        let reader = thread::spawn({
            let (keyboard, emulator) = (keyboard.clone(), emulator.clone());
            move || {
                let mut buffer = [0; 8192];
                while let Ok(count @ 1..) = output.read(&mut buffer) {
                    emulator.lock().process(&buffer[..count]);
                    let answers =
                        std::mem::take(&mut emulator.lock().callbacks_mut().unsent_answers);
                    let Some(keyboard) = &mut *keyboard.lock() else { break };
                    if !answers.is_empty() {
                        // The program may have ended since it asked.
                        let _ = keyboard.write_all(answers.as_bytes());
                    }
                }
            }
        });
        Self { child, pty: Some(pty), keyboard, emulator, reader, modes_at_start }
    }

    /// Presses keys: `"\r"` is Enter, `"\x03"` is Ctrl-C.
    pub fn send(&self, keys: &str) {
        let mut keyboard = self.keyboard.lock();
        keyboard
            .as_mut()
            .expect("an open window")
            .write_all(keys.as_bytes())
            .expect("the terminal takes keys");
    }

    pub fn send_line(&self, line: &str) {
        self.send(&format!("{line}\r"));
    }

    /// Like a real terminal, it marks the paste only if the program asked for that.
    pub fn paste(&self, text: &str) {
        let text = text.replace('\n', "\r");
        self.send(&if self.marks_pastes() { format!("\x1b[200~{text}\x1b[201~") } else { text });
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        self.emulator.lock().set_size(positive(rows), positive(columns));
        self.pty().resize(size(rows, columns)).expect("the terminal resizes");
    }

    pub fn screen(&self) -> String {
        self.emulator.lock().screen().contents()
    }

    /// The screen with its styles and its cursor.
    pub fn snapshot(&self) -> Screen {
        self.emulator.lock().screen().clone()
    }

    /// The rows that scrolled off the top, then those of the screen.
    pub fn scrollback(&self) -> String {
        let mut emulator = self.emulator.lock();
        let screen = emulator.screen_mut();
        let mut text = String::new();
        for offset in (1..=screen.scrollback_len()).rev() {
            screen.set_scrollback(offset);
            text.extend(screen.rows(0, screen.size().1.get()).next());
            if !screen.row_wrapped(0) {
                text.push('\n');
            }
        }
        screen.set_scrollback(0);
        text + &screen.contents()
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let shown = || self.screen().contains(text).then_some(());
        wait_for(&format!("`{text}` on the screen"), shown, || self.scrollback());
    }

    /// Waits until nothing but blanks follows `text`, as after a prompt.
    #[track_caller]
    pub fn wait_for_ending(&self, text: &str) {
        let shown = || self.screen().trim_end().ends_with(text).then_some(());
        wait_for(&format!("the screen to end with `{text}`"), shown, || self.scrollback());
    }

    /// Whether any text on the screen has a colour or is bold.
    pub fn is_styled(&self) -> bool {
        let emulator = self.emulator.lock();
        let screen = emulator.screen();
        let (rows, columns) = screen.size();
        let cells = (0..rows.get()).flat_map(|row| (0..columns.get()).map(move |at| (row, at)));
        let mut cells = cells.filter_map(|(row, column)| screen.cell(row, column));
        cells.any(|cell| cell.bold() || cell.fgcolor() != Color::Default)
    }

    pub fn marks_pastes(&self) -> bool {
        self.emulator.lock().screen().bracketed_paste()
    }

    pub fn bells(&self) -> usize {
        self.emulator.lock().callbacks().bells
    }

    /// The terminal's settings (termios), in a form to compare.
    pub fn modes(&self) -> String {
        modes(self.pty())
    }

    pub fn modes_at_start(&self) -> &str {
        &self.modes_at_start
    }

    pub fn signal(&self, signal: Signal) {
        let pid = self.child.process_id().and_then(|id| Pid::from_raw(id.cast_signed()));
        kill_process(pid.expect("a process id"), signal).expect("the process takes a signal");
    }

    /// Closes the window at a prompt, so that reading and writing fail for the program.
    pub fn close_window(&mut self) {
        let mut keyboard = self.keyboard.lock().take().expect("an open window");
        // The reader lets go of its end at the next output, which is this key's echo.
        keyboard.write_all(b"x").expect("the terminal takes keys");
        self.pty = None;
    }

    fn pty(&self) -> &dyn MasterPty {
        self.pty.as_deref().expect("an open window")
    }

    /// Waits for the exit, and for the last output to reach the screen.
    #[track_caller]
    pub fn finish(&mut self) -> ExitStatus {
        let ended =
            || self.child.try_wait().expect("a child").filter(|_| self.reader.is_finished());
        wait_for("the program to end", ended, || self.emulator.lock().screen().contents())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// The library's own writer would type Enter and Ctrl-D when it is dropped.
fn input_of(pty: &dyn MasterPty) -> File {
    // SAFETY: `pty` keeps the descriptor open while it is borrowed.
    #[expect(unsafe_code)]
    let borrowed = unsafe { BorrowedFd::borrow_raw(pty.as_raw_fd().expect("a descriptor")) };
    borrowed.try_clone_to_owned().expect("the terminal's input").into()
}

fn modes(pty: &dyn MasterPty) -> String {
    let modes = pty.get_termios().expect("the terminal's settings");
    let flags = (modes.input_flags, modes.output_flags, modes.control_flags, modes.local_flags);
    format!("{flags:?} {:?}", modes.control_chars)
}

fn size(rows: u16, cols: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn positive(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a size above zero")
}
