//! The reading end of a command's output.

use std::{
    future::pending,
    io::{self, PipeWriter},
};

use tokio::{io::AsyncReadExt, net::unix::pipe::Receiver, process::Command};

use super::detached_script;

const CHUNK: usize = 64 * 1024;
/// The most that a pipe holds. Output beyond it was written after the shell's exit.
const CAPACITY: usize = 1024 * 1024;

/// The default is a closed one.
#[derive(Default)]
pub struct Pipe {
    /// `None` once every writer has closed it.
    receiver: Option<Receiver>,
    buffer: Vec<u8>,
}

impl Pipe {
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let receiver = Some(Receiver::from_owned_fd(reader.into())?);
        Ok((Self { receiver, buffer: Vec::with_capacity(CHUNK) }, writer))
    }

    /// The next piece of output. On a closed pipe it waits for ever.
    pub async fn read(&mut self) -> io::Result<&[u8]> {
        self.buffer.clear();
        if let Some(receiver) = &mut self.receiver
            && receiver.read_buf(&mut self.buffer).await? > 0
        {
            return Ok(&self.buffer);
        }
        self.receiver = None;
        pending().await
    }

    /// Passes on what is in the pipe now.
    pub async fn finish(mut self, mut on_output: impl FnMut(&[u8])) {
        let mut drained = 0;
        while let Some(receiver) = &self.receiver
            && drained <= CAPACITY
        {
            self.buffer.clear();
            // Asks the kernel, since the runtime may not have heard of the last write yet.
            match rustix::io::read(receiver, rustix::buffer::spare_capacity(&mut self.buffer)) {
                Ok(0) => self.receiver = None,
                Ok(_) => on_output(&self.buffer),
                Err(_) => return,
            }
            drained += self.buffer.len();
        }
    }
}

impl Drop for Pipe {
    /// If a process still holds the other end, in the background or in its time of grace, a
    /// detached `cat` takes over, so that its writes neither block nor raise SIGPIPE.
    fn drop(&mut self) {
        if let Some(Ok(reader)) = self.receiver.take().map(Receiver::into_blocking_fd) {
            // The command has run, so its result stands even if this fails.
            let _ = Command::from(detached_script("exec cat")).stdin(reader).spawn();
        }
    }
}
