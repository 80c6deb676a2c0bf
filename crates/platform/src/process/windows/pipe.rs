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

const CHUNK: usize = 64 * 1024;
/// The pipe does not end with the shell if that left a process in the background.
const WAIT_FOR_END: Duration = Duration::from_secs(1);

/// The default is a closed one.
#[derive(Default)]
pub struct Pipe {
    chunks: Option<Receiver<Vec<u8>>>,
    chunk: Vec<u8>,
}

impl Pipe {
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let ((reader, writer), (sender, chunks)) = (io::pipe()?, channel(1));
        thread::Builder::new().spawn(move || relay(reader, &sender))?;
        Ok((Self { chunks: Some(chunks), chunk: Vec::new() }, writer))
    }

    /// The next piece of output. On a closed pipe it waits for ever.
    pub async fn read(&mut self) -> io::Result<&[u8]> {
        let Some(chunks) = &mut self.chunks else { return pending().await };
        let Some(chunk) = chunks.recv().await else { return pending().await };
        self.chunk = chunk;
        Ok(&self.chunk)
    }

    /// Passes on what is left in the pipe.
    pub async fn finish(self, mut on_output: impl FnMut(&[u8])) {
        let Some(mut chunks) = self.chunks else { return };
        let drain = async {
            while let Some(chunk) = chunks.recv().await {
                on_output(&chunk);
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
