//! `session show`.

use store::SessionName;
use transcript::{Entry, Message, Speaker, Transcript};

use crate::{app::App, messages::failure::Failure, tty::console};

pub fn run(app: &App, name: &SessionName, as_json: bool) -> Result<(), Failure> {
    let file = app.host.sessions(&app.directory).read(name)?;
    if as_json {
        let mut transcript = Transcript::default();
        transcript.push(Entry::Loaded { unknown: file.unknown, signed_under: file.signed_under });
        file.messages.into_iter().for_each(|message| transcript.push(Entry::Imported(message)));
        console::say_with(|out| store::write_session(&transcript, out));
        return Ok(());
    }
    console::say(&format!("# {name}"));
    for message in &file.messages {
        console::say(&markdown(message));
    }
    Ok(())
}

fn markdown(message: &Message) -> String {
    let round = match message {
        Message::Round(round) => round,
        Message::Note(note) => {
            let heading = match note.speaker {
                Speaker::User => "User",
                Speaker::Program => "chatcli",
                Speaker::Summary { .. } => "Summary",
                Speaker::System => "System",
                Speaker::StrayResult => "Tool",
            };
            return format!("\n## {heading}\n\n{}", note.text.trim_end());
        }
    };
    let mut parts = vec!["\n## Assistant".to_owned()];
    parts.extend(Some(round.reply.text.trim_end().to_owned()).filter(|text| !text.is_empty()));
    for (call, state) in round.calls() {
        parts.push(fenced(&format!("{} {}", call.name, call.arguments)));
        parts.extend(state.output().map(|output| fenced(&output.text)));
    }
    parts.join("\n\n")
}

/// The fence is longer than any run of backticks inside it.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
