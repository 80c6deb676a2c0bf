//! The reading end of a command's output. Only a thread can wait on an anonymous pipe.

use std::{
    future::pending,
    io::{self, PipeReader, PipeWriter, Read},
    thread,
    time::Duration,
};

use tokio::{
    sync::mpsc::{Receiver, Sender, channel},
    time::timeout,
};

use crate::process::Stream;

const CHUNK: usize = 64 * 1024;
/// The pipe does not end with the shell if that left a process in the background.
const WAIT_FOR_END: Duration = Duration::from_secs(1);

pub struct Pipe {
    stream: Stream,
    /// `None` once every writer has closed it.
    chunks: Option<Receiver<Vec<u8>>>,
    chunk: Vec<u8>,
}

impl Pipe {
    pub fn open(stream: Stream) -> io::Result<(Self, PipeWriter)> {
        let ((reader, writer), (sender, chunks)) = (io::pipe()?, channel(1));
        thread::Builder::new().spawn(move || relay(reader, &sender))?;
        Ok((Self { stream, chunks: Some(chunks), chunk: Vec::new() }, writer))
    }

    pub fn closed(stream: Stream) -> Self {
        Self { stream, chunks: None, chunk: Vec::new() }
    }

    /// Waits for output, which [`Self::deliver`] then passes on. A closed pipe waits for ever.
    pub async fn read(&mut self) -> io::Result<usize> {
        let Some(chunks) = &mut self.chunks else { return pending().await };
        self.chunk = chunks.recv().await.unwrap_or_default();
        Ok(self.chunk.len())
    }

    pub fn deliver(&mut self, read: usize, on_output: &mut dyn FnMut(Stream, &[u8])) {
        if read == 0 { self.chunks = None } else { on_output(self.stream, &self.chunk) }
    }

    /// Passes on what is left in the pipe.
    pub async fn finish(self, on_output: &mut dyn FnMut(Stream, &[u8])) {
        let Some(mut chunks) = self.chunks else { return };
        let drain = async {
            while let Some(chunk) = chunks.recv().await {
                on_output(self.stream, &chunk);
            }
        };
        let _ = timeout(WAIT_FOR_END, drain).await;
    }
}

/// It reads on when nobody listens, so that a process in the background does not block.
fn relay(mut reader: PipeReader, chunks: &Sender<Vec<u8>>) {
    let mut buffer = vec![0; CHUNK];
    while let Ok(read @ 1..) = reader.read(&mut buffer) {
        let _ = chunks.blocking_send(buffer[..read].to_vec());
    }
}
