//! A running program whose output is collected, and what it leaves when it ends.

use std::{
    fmt,
    io::{Read, Write},
    process::{Child, Command},
    thread::{self, JoinHandle},
};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::wait::{Shared, wait_for};

/// It is killed when dropped.
pub struct Process {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

struct Capture {
    bytes: Shared<Vec<u8>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Shared::<Vec<u8>>::default();
        let collected = bytes.clone();
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                collected.lock().extend(&buffer[..count]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock()).into_owned()
    }

    fn line_with(&self, text: &str) -> Option<String> {
        let output = self.text();
        let mut whole_lines =
            output.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole_lines.find(|line| line.contains(text)).map(str::to_owned)
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().expect("the program starts");
        let stdout = Capture::start(child.stdout.take());
        let stderr = Capture::start(child.stderr.take());
        Self { child, stdout, stderr }
    }

    /// Writes `input` to a piped stdin and closes it. The program may stop reading early.
    pub(crate) fn feed(&mut self, input: Vec<u8>) {
        let mut stdin = self.child.stdin.take().expect("a piped stdin");
        thread::spawn(move || stdin.write_all(&input));
    }

    /// Writes one line to a piped stdin. The program may have died.
    pub fn send(&mut self, message: &Value) {
        let stdin = self.child.stdin.as_mut().expect("a piped stdin");
        let _ = stdin.write_all(format!("{message}\n").as_bytes());
    }

    /// Returns the first whole line of stdout that holds `text`.
    #[track_caller]
    pub fn wait_for_stdout(&self, text: &str) -> String {
        self.wait_for_output(&format!("`{text}` on stdout"), || self.stdout.line_with(text))
    }

    /// Returns the first whole line of stderr that holds `text`.
    #[track_caller]
    pub fn wait_for_stderr(&self, text: &str) -> String {
        self.wait_for_output(&format!("`{text}` on stderr"), || self.stderr.line_with(text))
    }

    /// Returns the first JSON event of this type.
    #[track_caller]
    pub fn wait_for_event(&self, kind: &str) -> Value {
        self.wait_for_output(&format!("a `{kind}` event"), || {
            self.events().into_iter().find(|event| event["type"] == kind)
        })
    }

    /// The JSON events so far.
    pub fn events(&self) -> Vec<Value> {
        self.stdout.text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Whether all of its output is in.
    pub fn is_over(&self) -> bool {
        is_closed(&self.stdout, &self.stderr)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).expect("the process takes a signal");
    }

    /// `kill -9`, to this process alone. Returns when it is gone.
    pub fn kill(self) {
        drop(self);
    }

    /// Waits for the exit and, as a shell's `$(…)` does, for the end of the output.
    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let Self { child, stdout, stderr } = &mut self;
        let ended = || child.try_wait().expect("a child").filter(|_| is_closed(stdout, stderr));
        let status = wait_for("the program to end", ended, || both(&stdout.text(), &stderr.text()));
        Finished { code: status.code(), stdout: stdout.text(), stderr: stderr.text() }
    }

    /// Gives up early when no more output can come.
    #[track_caller]
    fn wait_for_output<T>(&self, what: &str, find: impl Fn() -> Option<T>) -> T {
        let seen = || both(&self.stdout.text(), &self.stderr.text());
        let settled = || {
            let is_over = self.is_over();
            Some(find()).filter(|found| found.is_some() || is_over)
        };
        let Some(found) = wait_for(what, settled, seen) else {
            panic!("the program ended without {what}\n{}", seen());
        };
        found
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the process is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn is_closed(stdout: &Capture, stderr: &Capture) -> bool {
    stdout.reader.is_finished() && stderr.reader.is_finished()
}

fn both(stdout: &str, stderr: &str) -> String {
    format!("--- stdout\n{stdout:.8000}\n--- stderr\n{stderr:.8000}")
}

#[must_use = "check how it exited"]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The output of a program that exited as expected.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        assert!(self.code == Some(code), "expected exit code {code}, got {self}");
        Output { stdout: self.stdout, stderr: self.stderr }
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}\n{}", self.code, both(&self.stdout, &self.stderr))
    }
}

impl Output {
    /// Each line of stdout as JSON.
    pub fn events(&self) -> Vec<Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        self.stdout.lines().map(parse).collect()
    }

    /// The first JSON event of this type.
    #[track_caller]
    pub fn event(&self, kind: &str) -> Value {
        let Some(event) = self.events().into_iter().find(|event| event["type"] == kind) else {
            panic!("no `{kind}` event\n{}", both(&self.stdout, &self.stderr));
        };
        event
    }
}

/// A process that has ended but was not reaped does not count.
#[cfg(unix)]
pub fn is_running(pid: u32) -> bool {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    ps.expect("ps runs").stdout.trim_ascii().first().is_some_and(|&state| state != b'Z')
}
