//! A small shell that outlives this process by a moment, to kill the commands it was running.
//!
//! It reads a pipe that only this process holds open, so it learns of any death, SIGKILL included.

use std::{
    io::{self, PipeReader, PipeWriter, Write},
    process::Child,
    sync::{Arc, Mutex, PoisonError},
};

use super::detached_script;

static GUARD: Mutex<Option<Guard>> = Mutex::new(None);

struct Guard {
    shell: Child,
    /// Kept so that a write never raises SIGPIPE, and so that a new shell can take over.
    reader: PipeReader,
    writer: Arc<PipeWriter>,
    tickets: u64,
}

impl Guard {
    fn start() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Ok(Self { shell: start_shell(&reader)?, reader, writer: Arc::new(writer), tickets: 0 })
    }
}

fn start_shell(reader: &PipeReader) -> io::Result<Child> {
    detached_script(concat!(include_str!("tree.sh"), include_str!("guard.sh")))
        .stdin(reader.try_clone()?)
        .spawn()
}

/// What a child needs to tell the guard that it has started.
#[derive(Clone)]
pub struct Announcement {
    pub pipe: Arc<PipeWriter>,
    /// Numbers the command. Its process id would not do, because the parent never learns the id
    /// of a child whose `exec` fails.
    pub ticket: u64,
}

/// The guard's watch over one command. It ends when this is dropped.
pub struct Watch(Announcement);

impl Watch {
    pub fn new() -> io::Result<Self> {
        let mut slot = GUARD.lock().unwrap_or_else(PoisonError::into_inner);
        let guard = match &mut *slot {
            Some(guard) => guard,
            empty => empty.insert(Guard::start()?),
        };
        if !matches!(guard.shell.try_wait(), Ok(None)) {
            guard.shell = start_shell(&guard.reader)?;
        }
        guard.tickets += 1;
        Ok(Self(Announcement { pipe: Arc::clone(&guard.writer), ticket: guard.tickets }))
    }

    pub fn announcement(&self) -> Announcement {
        self.0.clone()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Announcement { pipe, ticket } = &self.0;
        // This process holds both ends, so the write does not fail.
        let _ = (&**pipe).write_all(format!("finished {ticket}\n").as_bytes());
    }
}
