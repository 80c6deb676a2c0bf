//! A shell command as a probe.

use std::{io::ErrorKind, time::Duration};

use jiff::SignedDuration;
use platform::{
    Secrets, Workplace,
    process::{Exit, Limit, Printout, Shell, Stream},
};

use sha2::{Digest, Sha256};

use super::{Answer, OUTPUT_BYTES};
use crate::observation::Ending;

/// From SIGTERM to SIGKILL: enough for a program to release its locks.
pub const GRACE: Duration = Duration::from_secs(10);

pub(super) async fn run(line: &str, workplace: &Workplace, limit: SignedDuration) -> Answer {
    let printout = || Printout::new(OUTPUT_BYTES / 2, OUTPUT_BYTES / 2);
    let (mut stdout, mut stderr) = (printout(), printout());
    let (mut stdout_digest, mut stderr_digest) = (Sha256::new(), Sha256::new());
    let mut keep = |stream, bytes: &[u8]| {
        let (printout, digest) = match stream {
            Stream::Stdout => (&mut stdout, &mut stdout_digest),
            Stream::Stderr => (&mut stderr, &mut stderr_digest),
        };
        printout.push(bytes);
        digest.update(bytes);
    };
    let limit = Limit { time: limit.unsigned_abs(), grace: GRACE };
    let shell = Shell::new(line, workplace).with_separate_streams();
    let ending = match shell.run(limit, &mut keep).await {
        Ok(Exit::Code(code)) => Ending::Exit(code),
        Ok(Exit::Signal(signal)) => Ending::Signal(signal),
        Ok(Exit::TimedOut) => Ending::Unanswered("stopped at its time limit".to_owned()),
        Err(error) => {
            let reason = format!("cannot run: {error}");
            match error.kind() {
                ErrorKind::NotFound
                | ErrorKind::PermissionDenied
                | ErrorKind::InvalidInput
                | ErrorKind::ArgumentListTooLong => Ending::Unworkable(reason),
                // The machine may be short of processes or memory only for now.
                _ => Ending::Unanswered(reason),
            }
        }
    };
    let is_garbled = stdout.is_garbled() || stderr.is_garbled();
    // Matchers see the secrets too. Those are hidden in what is kept.
    let [stdout, stderr] = [stdout, stderr].map(|printout| printout.into_text(&Secrets::default()));
    let stdout_length = Some(stdout.len());
    let digest = Some(stdout_digest.chain_update(stderr_digest.finalize()));
    Answer { output: stdout + "\n" + &stderr, stdout_length, digest, is_garbled, ..ending.into() }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_hung_command_is_stopped_and_may_answer_later() {
        let directory = tempfile::tempdir().unwrap();
        let workplace = Workplace {
            directory: directory.path().into(),
            variables: [].into(),
            secrets: Secrets::default(),
            sandbox: None,
        };
        let answer = run("exec sleep 600", &workplace, SignedDuration::from_millis(50)).await;
        assert!(matches!(answer.ending, Ending::Unanswered(_)), "{:?}", answer.ending);
    }
}
