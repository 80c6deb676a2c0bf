//! The reading end of a command's output.

use std::{
    future::pending,
    io::{self, PipeWriter},
};

use tokio::{io::AsyncReadExt, net::unix::pipe::Receiver, process::Command};

use super::detached_script;
use crate::process::Stream;

const CHUNK: usize = 64 * 1024;
/// The most that a pipe holds. Output beyond it was written after the shell's exit.
const CAPACITY: usize = 1024 * 1024;

pub struct Pipe {
    stream: Stream,
    /// `None` once every writer has closed it.
    receiver: Option<Receiver>,
    buffer: Vec<u8>,
}

impl Pipe {
    pub fn open(stream: Stream) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let receiver = Some(Receiver::from_owned_fd(reader.into())?);
        Ok((Self { stream, receiver, buffer: Vec::with_capacity(CHUNK) }, writer))
    }

    pub fn closed(stream: Stream) -> Self {
        Self { stream, receiver: None, buffer: Vec::new() }
    }

    /// Waits for output, which [`Self::deliver`] then passes on. A closed pipe waits for ever.
    pub async fn read(&mut self) -> io::Result<usize> {
        match &mut self.receiver {
            Some(receiver) => receiver.read_buf(&mut self.buffer).await,
            None => pending().await,
        }
    }

    pub fn deliver(&mut self, read: usize, on_output: &mut dyn FnMut(Stream, &[u8])) {
        if read == 0 {
            self.receiver = None;
        } else {
            on_output(self.stream, &self.buffer);
            self.buffer.clear();
        }
    }

    /// Passes on what is in the pipe now.
    pub async fn finish(mut self, on_output: &mut dyn FnMut(Stream, &[u8])) {
        let mut drained = 0;
        while let Some(receiver) = &self.receiver
            && drained <= CAPACITY
            // Asks the kernel, since the runtime may not have heard of the last write yet.
            && let Ok(read) = rustix::io::read(receiver, rustix::buffer::spare_capacity(&mut self.buffer))
        {
            drained += read;
            self.deliver(read, on_output);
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
