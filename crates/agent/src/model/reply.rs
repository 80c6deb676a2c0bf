//! What a reply comes to: an answer, calls, another try, or the end of the task.

use transcript::{
    Ending, Mode, Reason, Reply, Transcript, envelope, is_blank_reply, is_botched_call,
};

/// Finds the calls that are written as envelopes, and marks a reply that is no answer.
pub(crate) fn interpret(reply: &mut Reply, mode: Mode, transcript: &Transcript) {
    if !reply.calls.is_empty() {
        return;
    }
    let has_tools = mode != Mode::Chat;
    match reply.ending {
        Ending::Complete if is_blank_reply(&reply.text) => reply.ending = Ending::Empty,
        Ending::Complete if has_tools => {
            reply.calls = envelope::calls_in(&reply.text);
            for (position, call) in reply.calls.iter_mut().enumerate() {
                call.id = format!("text_{}_{position}", transcript.messages().len());
            }
            reply.enveloped = !reply.calls.is_empty();
            if !reply.enveloped && is_botched_call(&reply.text, &transcript.prefix().tools) {
                reply.ending = Ending::BotchedCall;
            }
        }
        Ending::TextCutOff if has_tools && envelope::begun_in(&reply.text) => {
            reply.ending = Ending::CallCutOff
        }
        _ => {}
    }
}

/// For a reply after which there is no use in asking again.
pub(crate) fn reason_to_fail(reply: &Reply, mode: Mode) -> Option<Reason> {
    match reply.ending {
        Ending::Refused => Some(Reason::Refusal),
        _ if !reply.calls.is_empty() => (mode == Mode::Chat).then_some(Reason::NeedsTools),
        Ending::TextCutOff => Some(Reason::TokenLimit),
        _ => None,
    }
}

pub(crate) fn warning_about(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::CallCutOff => {
            Some("the reply was cut off at the model's token limit; its calls did not run")
        }
        Ending::Empty => Some("the model's reply was empty"),
        Ending::BotchedCall => Some("the model wrote a call as plain text, so nothing ran"),
        Ending::Complete | Ending::TextCutOff | Ending::Refused => None,
    }
}
