//! Session files as people edit, copy and break them.
#![cfg(test)]

use std::{fs, path::PathBuf, thread};

use serde_json::{Value, json, value::RawValue};
use store::{Error, Journal, Replace, SessionName, Sessions, write_session};
use tempfile::TempDir;
use transcript::{Entry, Message, Native, Reply, Transcript};

const LIMIT: u64 = 10_000;

struct Place {
    folder: TempDir,
    journal: Journal,
}

impl Place {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { journal: Journal::open(&folder.path().join("home"), None).unwrap(), folder }
    }

    fn sessions(&self) -> Sessions<'_> {
        self.journal.files().sessions(self.folder.path(), LIMIT)
    }

    fn file(&self) -> PathBuf {
        self.sessions().path(&name("a"))
    }
}

fn name(text: &str) -> SessionName {
    text.parse().unwrap()
}

fn load(bytes: impl AsRef<[u8]>) -> Transcript {
    let place = Place::new();
    fs::write(place.file(), bytes).unwrap();
    let file = place.sessions().read(&name("a")).unwrap().unwrap();
    let mut transcript = Transcript::default();
    transcript.push(Entry::Loaded { unknown: file.unknown, signed_under: file.signed_under });
    file.messages.into_iter().for_each(|message| transcript.push(Entry::Imported(message)));
    transcript
}

fn saved(transcript: &Transcript) -> Value {
    let mut bytes = Vec::new();
    write_session(transcript, &mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn contents(file: Value) -> Vec<String> {
    let history = saved(&load(file.to_string()))["chat_history"].take();
    history.as_array().unwrap().iter().map(|one| one["content"].as_str().unwrap().into()).collect()
}

fn saying(text: &str) -> Transcript {
    load(json!([{"role": "user", "content": text}]).to_string())
}

#[test]
fn names_keep_to_the_rule() {
    for good in ["a", "1.2_x-y", "documentação", "日本語", &"a".repeat(128)] {
        assert_eq!(name(good).to_string(), good);
    }
    for bad in ["", ".a", "-a", "a..b", "a/b", "a b", "a\n", &"a".repeat(129)] {
        assert!(bad.parse::<SessionName>().is_err(), "{bad:?}");
    }
}

#[test]
fn a_decomposed_name_is_the_same_session() {
    let place = Place::new();
    fs::write(place.folder.path().join(".chatcli_session_pa\u{303}o.json"), "[]").unwrap();
    assert!(place.sessions().read(&name("pão")).unwrap().is_some());
    place
        .sessions()
        .write_announced(&name("pa\u{303}o"), &saying("Hi"), Replace::Anything, |_| Ok(()))
        .unwrap();
    assert_eq!(place.sessions().list().unwrap().len(), 1);
}

#[test]
fn unknown_fields_survive_at_every_level() {
    let meta = json!({"is_summary": false, "summary_of": 0, "mode": "coder", "pinned": true});
    let call = json!({"id": "c", "type": "function", "name": "x", "arguments": {}, "Index": 0});
    let message = |role: &str, calls: Value, id: &str| {
        json!({
            "role": role, "content": "text", "meta": meta, "tool_calls": calls, "tool_call_id": id,
            "Extra": [role, null],
        })
    };
    let file = json!({
        "version": 2,
        "chat_history": [
            message("system", Value::Null, ""),
            message("assistant", json!([call]), ""),
            message("tool", Value::Null, "c"),
            message("tool", Value::Null, "stray"),
        ],
        "agent_history": [], "coder_history": [], "shared_memory": [{"role": "system"}], "title": "",
    });
    assert_eq!(saved(&load(file.to_string())), file);
}

#[test]
fn other_spellings_give_the_same_session() {
    let clean = r#"{"chat_history": [{"role": "user", "content": "Olá\nthere"}]}"#;
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    for variant in [
        format!("\u{feff}{}\r\n", clean.replace(", ", ",\r\n")).into_bytes(),
        utf16.collect(),
        r#"{"Version": "1", "CHAT_HISTORY": [null, {"Role": "User", "Content": "Olá\nthere",
            "Meta": {"Mode": "CHAT", "is_summary": null}, "tool_calls": []}],
            "agent_history": null, "shared_memory": null}"#
            .into(),
        r#"[{"role": "user", "content": ["Olá", {"type": "text", "text": "there"}]}]"#.into(),
    ] {
        assert_eq!(saved(&load(variant)), saved(&load(clean)));
    }
}

#[test]
fn what_nests_too_deep_to_store_is_kept_as_text_or_refused() {
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(123), "]".repeat(123));
    let file = json!([{"role": "assistant", "tool_calls": [{"arguments": deep}]}]).to_string();
    assert_eq!(saved(&load(file))["chat_history"][0]["tool_calls"][0]["arguments"], deep);

    let place = Place::new();
    for file in [deep.clone(), format!(r#"[{{"role": "user", "b": {deep}}}]"#)] {
        fs::write(place.file(), file).unwrap();
        let error = place.sessions().read(&name("a")).unwrap_err().to_string();
        assert!(error.contains("nests more than 120 deep"), "{error}");
    }
}

#[test]
fn a_whole_number_may_have_a_point() {
    let file = r#"[{"role": "user", "meta": {"is_summary": true, "summary_of": 12.0}}]"#;
    assert_eq!(saved(&load(file))["chat_history"][0]["meta"]["summary_of"], 12);
}

#[test]
fn three_histories_merge_by_time_where_they_have_one() {
    let said = |text: &str| json!({"role": "user", "content": text});
    let at = |hour: u8| {
        let time = format!("2020-01-01T0{hour}:00:00Z");
        json!({"role": "user", "content": hour.to_string(), "timestamp": time})
    };
    let untimed = json!({
        "coder_history": [{"role": "system", "content": "left out"}, said("c")],
        "agent_history": [said("b")], "chat_history": [said("a")],
    });
    assert_eq!(contents(untimed), ["a", "b", "c"]);
    let timed = json!({"chat_history": [at(1), said("then"), at(3)], "coder_history": [at(2)]});
    assert_eq!(contents(timed), ["1", "then", "2", "3"]);
    assert_eq!(contents(json!([at(2), at(1)])), ["2", "1"]);
}

#[test]
fn an_edit_drops_the_reasoning_from_there_on() {
    let mut transcript = saying("Question");
    for text in ["First", "Second"] {
        let json = RawValue::from_string(r#"[ {"z": 1.0,  "a": "\u00e9"} ]"#.into()).unwrap();
        let native = Some(Native { origin: "here".into(), json });
        transcript.push(Entry::Reply(Reply { text: text.into(), native, ..Reply::default() }));
    }
    let file = saved(&transcript);
    let reasoning_after = |edit: fn(&mut Vec<Value>)| {
        let mut file = file.clone();
        edit(file["chat_history"].as_array_mut().unwrap());
        let has = |one: &&Message| matches!(one, Message::Round(it) if it.reply.native.is_some());
        load(file.to_string()).messages().iter().filter(has).count()
    };
    assert_eq!(saved(&load(file.to_string())), file);
    assert_eq!(reasoning_after(|history| history.push(json!({"role": "user"}))), 2);
    assert_eq!(reasoning_after(|history| history[2]["content"] = json!("Edited")), 1);
    assert_eq!(reasoning_after(|history| history.insert(2, json!({"role": "user"}))), 1);
    assert_eq!(reasoning_after(|history| history[0]["content"] = json!("Edited")), 0);
    assert_eq!(reasoning_after(|history| drop(history.remove(1))), 0);

    transcript.push(Entry::ReasoningDropped);
    assert!(!saved(&transcript).to_string().contains("reasoning"));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_never_replaced() {
    let place = Place::new();
    place
        .sessions()
        .write_announced(&name("good"), &saying("Hi\n there"), Replace::Nothing, |_| Ok(()))
        .unwrap();
    for (text, cause) in [
        ("", "line 1 column 0"),
        ("{\n  \"chat_history\": [,]}", "line 2 column 20"),
        ("[\n {\"role\": \"narrator\"}]", "line 2 column 2 is wrong: its `role`"),
        ("[{\"role\": \"user\", \"content\": 7}]", "`content`"),
        ("{\"chat_history\": 7}", "`chat_history`"),
        ("{\"version\": 3, \"chat_history\": 7}", "version 3"),
        (&format!("[]{}", " ".repeat(LIMIT as usize)), "HISTORY_MAX_SIZE"),
    ] {
        fs::write(place.file(), text).unwrap();
        let written =
            place
                .sessions()
                .write_announced(&name("a"), &saying("Hi"), Replace::Anything, |_| Ok(()));
        for error in [place.sessions().read(&name("a")).unwrap_err(), written.unwrap_err()] {
            let error = error.to_string();
            assert!(error.contains(cause) && error.contains("session_a.json"), "{error}");
        }
        assert_eq!(fs::read_to_string(place.file()).unwrap(), text);
        let listed = place.sessions().list().unwrap();
        let good: Vec<_> = listed.iter().filter_map(|one| one.summary.as_ref().ok()).collect();
        assert_eq!((listed.len(), good), (2, vec![&(1, "Hi there".to_owned())]));
    }
}

#[test]
fn a_conversation_over_the_limit_leaves_the_old_file() {
    let (place, mut transcript) = (Place::new(), saying("Hi"));
    let first = place
        .sessions()
        .write_announced(&name("a"), &transcript, Replace::Nothing, |_| Ok(()))
        .unwrap();
    transcript.push(Entry::Notice("x".repeat(LIMIT as usize)));
    let error = place
        .sessions()
        .write_announced(&name("a"), &transcript, Replace::Anything, |_| Ok(()))
        .unwrap_err();
    assert!(error.to_string().contains("/compact"), "{error}");
    assert_eq!(place.sessions().read(&name("a")).unwrap().unwrap().fingerprint, first);
}

#[test]
fn of_several_who_save_over_one_version_one_wins() {
    let place = Place::new();
    let first = place
        .sessions()
        .write_announced(&name("a"), &saying("Hi"), Replace::Nothing, |_| Ok(()))
        .unwrap();
    let again =
        place.sessions().write_announced(&name("a"), &saying("Hi"), Replace::Nothing, |_| Ok(()));
    assert!(matches!(again, Err(Error::SessionExists(_))));
    let folder = place.folder.path();
    let save = |text| {
        let journal = Journal::open(&folder.join("home"), None).unwrap();
        journal.files().sessions(folder, LIMIT).write_announced(
            &name("a"),
            &saying(text),
            Replace::Version(&first),
            |_| Ok(()),
        )
    };
    let outcomes = thread::scope(|scope| {
        ["1", "2", "3", "4"]
            .map(|text| scope.spawn(move || save(text)))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(outcomes.iter().filter(|it| matches!(it, Err(Error::SessionChanged(_)))).count(), 3);
    let on_disk = place.sessions().read(&name("a")).unwrap().unwrap().fingerprint;
    assert_eq!(outcomes.into_iter().find_map(Result::ok), Some(on_disk));
}

#[test]
fn go_sessions_are_read_and_never_changed() {
    let place = Place::new();
    let (sessions, go_folder) = (place.sessions(), place.folder.path().join("home/sessions"));
    fs::create_dir(&go_folder).unwrap();
    fs::write(go_folder.join("a.json"), "[]").unwrap();
    assert!(sessions.read(&name("a")).unwrap().unwrap().is_go);
    sessions.write_announced(&name("a"), &saying("Hi"), Replace::Nothing, |_| Ok(())).unwrap();
    assert!(!sessions.read(&name("a")).unwrap().unwrap().is_go);
    assert_eq!(sessions.names().unwrap(), [name("a")]);
    assert!(sessions.remove(&name("a")).unwrap() && !sessions.remove(&name("a")).unwrap());
    assert_eq!(fs::read_to_string(go_folder.join("a.json")).unwrap(), "[]");
}
