//! Session files and snapshots, read from the current folder.

use std::{collections::HashSet, fs, path::Path};

use serde_json::json;
use store::{Journal, Sessions, write_session};
use transcript::{Entry, Message, Prefix, Step, ToolSpec, Transcript, Turn, View};

use crate::parks::check_wait;

const LIMIT: u64 = 1 << 20;

thread_local! {
    static JOURNAL: Journal = Journal::open(Path::new("home"), None).unwrap();
}

pub fn check(bytes: &[u8]) {
    JOURNAL.with(|journal| {
        let sessions = journal.files().sessions(Path::new("."), LIMIT);
        let loaded = load(&sessions, bytes);

        let path = sessions.path(&"a".parse().unwrap());
        if let Ok(snapshot) = journal.files().snapshots(Path::new("."), LIMIT).read(&path) {
            let token = &snapshot.park.token;
            assert!(!token.contains(['/', '\\']) && !token.starts_with('.'));
            check_wait(&snapshot.park.plan.wait);
            import(Entry::Loaded { unknown: None, signed_under: None }, snapshot.history);
        }

        let Some(loaded) = loaded else { return };
        let first = save(&loaded);
        let again = load(&sessions, first.as_bytes()).expect("a saved session can be read");
        assert_eq!(format!("{:?}", again.view("")), format!("{:?}", loaded.view("")));
        assert_eq!(save(&again), first);
    });
}

/// An entry that is written and cannot be read would lock its conversation for good.
pub fn through_the_journal(entry: &Entry) -> Entry {
    serde_json::from_str(&serde_json::to_string(entry).unwrap()).expect("an entry can be read")
}

fn load(sessions: &Sessions, bytes: &[u8]) -> Option<Transcript> {
    let name = "a".parse().unwrap();
    // Some file systems flush a file that is truncated and written again.
    _ = fs::remove_file(sessions.path(&name));
    fs::write(sessions.path(&name), bytes).unwrap();
    let file = sessions.read(&name).ok()??;
    let loaded = Entry::Loaded { unknown: file.unknown, signed_under: file.signed_under };
    Some(import(loaded, file.messages))
}

fn save(transcript: &Transcript) -> String {
    let mut bytes = Vec::new();
    write_session(transcript, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn import(loaded: Entry, messages: Vec<Message>) -> Transcript {
    let tool = ToolSpec { name: "exec".into(), description: String::new(), parameters: json!({}) };
    let mut transcript = Transcript::default();
    transcript.push(Entry::Prefix(Prefix { system: String::new(), tools: vec![tool] }));
    for entry in [loaded].into_iter().chain(messages.into_iter().map(Entry::Imported)) {
        transcript.push(through_the_journal(&entry));
    }
    assert!(matches!(transcript.next_step(), Step::Idle), "a file starts nothing");
    check_view(&transcript.view(""));
    transcript
}

fn check_view(view: &View) {
    let is_portable = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    assert!(matches!(view.turns[0], Turn::User(_, _)));
    assert!(
        !matches!(&view.turns[..], [.., Turn::Model { exchanges, .. }] if exchanges.is_empty())
    );
    let mut ids = HashSet::new();
    for turn in &view.turns {
        match turn {
            Turn::User(text, _) => assert!(!text.trim().is_empty()),
            Turn::Model { text, exchanges, .. } => {
                assert!(!text.trim().is_empty() || (text.is_empty() && !exchanges.is_empty()));
                for call in exchanges {
                    assert!(ids.insert(&call.id), "{} is used twice", call.id);
                    assert!(is_portable(&call.id) && is_portable(&call.name), "{call:?}");
                    assert!(call.arguments.is_object() && !call.output.trim().is_empty());
                }
            }
        }
    }
}
