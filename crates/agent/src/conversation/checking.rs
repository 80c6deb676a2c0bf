//! Running the command that says whether a task has succeeded.

use std::{io, time::Duration};

use platform::{
    off_thread,
    process::{Exit, Limit, Printout, Shell},
};
use transcript::{Entry, Output, Step, Terms};

use super::Conversation;
use crate::{Result, event::Event};

/// A test suite may take long, but one that hangs must not hold its task for ever.
const LIMIT: Limit = Limit { time: Duration::from_hours(1), grace: Duration::from_secs(1) };
/// Most of the room goes to the end of the output, where test runners sum up.
const HEAD_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 12 << 10;
const INTERRUPTED: &str =
    "interrupted: chatcli ended while the check ran, so its result is unknown";

pub(super) async fn check(
    conversation: &mut Conversation<'_>,
    command: &str,
    terms: &Terms,
    was_started: bool,
) -> Result<()> {
    let output = if was_started {
        Output::error(INTERRUPTED)
    } else {
        conversation.record_patiently(vec![Entry::CheckStarted]).await?;
        // What another process appended meanwhile may have called the check off.
        if !matches!(conversation.transcript.next_step(), Step::Check { .. }) {
            return Ok(());
        }
        let output = run(conversation, command, terms).await;
        output.unwrap_or_else(|error| Output::error(format!("cannot run the check: {error}")))
    };
    conversation.record_patiently(vec![Entry::Checked(output)]).await
}

async fn run(conversation: &Conversation<'_>, command: &str, terms: &Terms) -> io::Result<Output> {
    let (bounds, workplace) = (conversation.bounds(terms), conversation.workplace(terms));
    let line = command.to_owned();
    let workplace = off_thread(move |_| bounds.workplace_of_check(&line, workplace)).await;
    let workplace = workplace.map_err(|error| io::Error::other(error.to_string()))?;
    let mut printout = Printout::new(HEAD_BYTES, TAIL_BYTES);
    let exit = Shell::new(command, &workplace)
        .run(LIMIT, &mut |_, piece| {
            printout.push(piece);
            let end = &piece[piece.len().saturating_sub(Event::LONGEST_OUTPUT_PIECE)..];
            conversation.emit(Event::OutputPiece(end.to_vec()));
        })
        .await?;
    let status = match exit {
        Exit::Code(code) => format!("exit code: {code}"),
        Exit::Signal(signal) => format!("killed by signal {signal}"),
        Exit::TimedOut => "killed, because it ran for an hour".to_owned(),
    };
    let text = format!("{status}\n{}", printout.into_text(&workplace.secrets));
    Ok(Output::new(text.trim_end(), exit != Exit::Code(0)))
}
