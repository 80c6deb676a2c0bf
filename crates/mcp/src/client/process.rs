//! A server that is a program of its own.

use std::{
    io,
    pin::Pin,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use platform::{
    Secrets,
    process::{Capture, Exit, Helper},
    text::strip_escapes,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, ReadBuf},
    process::{ChildStderr, ChildStdin, ChildStdout},
    sync::watch,
    time::{sleep, timeout},
};

/// How much it may print for one request.
const MOST_OUTPUT: usize = 16 << 20;
/// What a line counts for besides its bytes, since each is parsed.
const LINE_COST: usize = 256;
const KEPT_STDERR: usize = 2048;
/// How long its last words may take to arrive.
const LAST_WORDS: Duration = Duration::from_millis(250);

pub(super) struct Process {
    helper: Helper,
    stderr: watch::Receiver<Capture>,
    printed: Arc<AtomicUsize>,
}

/// Its stdout, which fails once it floods.
pub(super) struct Metered {
    stdout: ChildStdout,
    printed: Arc<AtomicUsize>,
}

impl Process {
    pub fn start(command: Command) -> io::Result<(Self, (Metered, ChildStdin))> {
        let (helper, stdin, stdout, errors) = Helper::start(command)?;
        let (keeper, stderr) = watch::channel(Capture::new(0, KEPT_STDERR));
        tokio::spawn(keep_end(errors, keeper));
        let printed = Arc::default();
        let stdout = Metered { stdout, printed: Arc::clone(&printed) };
        Ok((Self { helper, stderr, printed }, (stdout, stdin)))
    }

    pub fn has_ended(&mut self) -> bool {
        self.helper.has_ended()
    }

    pub fn has_flooded(&self) -> bool {
        self.printed.load(Relaxed) > MOST_OUTPUT
    }

    /// `None` if the program ends first. A child of its own may keep its stdout open after that.
    pub async fn attend<T>(&mut self, request: impl Future<Output = T>) -> Option<T> {
        self.printed.store(0, Relaxed);
        let end = async {
            let _ = self.helper.wait().await;
            sleep(LAST_WORDS).await;
        };
        tokio::select! {
            biased;
            answer = request => Some(answer),
            () = end => None,
        }
    }

    /// What went wrong, with the end of its stderr. `seen` is how that looked from outside.
    pub async fn explain(&mut self, seen: String, secrets: &Secrets) -> String {
        let closed = async { while self.stderr.changed().await.is_ok() {} };
        let (exit, _) =
            tokio::join!(timeout(LAST_WORDS, self.helper.wait()), timeout(LAST_WORDS, closed));
        let cause = match exit {
            _ if self.has_flooded() => "it printed far more than an answer can hold".to_owned(),
            Ok(Ok(Exit::Code(code))) => format!("it exited with code {code}"),
            Ok(Ok(Exit::Signal(signal))) => format!("it was killed by signal {signal}"),
            _ => seen,
        };
        let stderr = self.stderr.borrow().clone().into_text(secrets);
        match strip_escapes(&stderr).trim() {
            "" => cause,
            stderr => format!("{cause}\nThe end of its stderr:\n{stderr}"),
        }
    }
}

async fn keep_end(mut stderr: ChildStderr, kept: watch::Sender<Capture>) {
    let mut bytes = vec![0; 16 << 10];
    while let Ok(length @ 1..) = stderr.read(&mut bytes).await {
        kept.send_modify(|kept| kept.push(&bytes[..length]));
    }
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.printed.load(Relaxed) > MOST_OUTPUT {
            return Poll::Ready(Err(io::ErrorKind::FileTooLarge.into()));
        }
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stdout).poll_read(context, buffer))?;
        let read = &buffer.filled()[start..];
        let lines = read.iter().filter(|byte| **byte == b'\n').count();
        self.printed.fetch_add(read.len() + lines * LINE_COST, Relaxed);
        Poll::Ready(Ok(()))
    }
}
