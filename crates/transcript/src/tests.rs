use std::collections::HashSet;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{json, value::to_raw_value};

use crate::*;

const ORIGIN: &str = "origin";

fn prefix(system: &str) -> Entry {
    let tool = ToolSpec { name: "exec".into(), description: String::new(), parameters: json!({}) };
    Entry::Prefix(Prefix { system: system.into(), tools: vec![tool] })
}

fn prompt(mode: Mode, max_turns: u32) -> Entry {
    let model = Model { provider: "p".into(), id: "m".into(), endpoint: json!({}), key_hash: None };
    let terms = Terms {
        began_at: None,
        effort: None,
        mode,
        model,
        yes: false,
        allow: Vec::new(),
        scope: Scope::default(),
        max_turns,
        caps: Caps::default(),
        shell: 0,
    };
    Entry::Prompt(Prompt {
        text: "go".into(),
        images: Vec::new(),
        instructions: String::new(),
        terms,
    })
}

fn reply(text: &str, ids: &[&str]) -> Entry {
    let call = |id: &&str| Call { id: (*id).into(), name: "@exec".into(), arguments: json!("{") };
    Entry::Reply(Reply {
        text: text.into(),
        calls: ids.iter().map(call).collect(),
        native: Some(Native { origin: ORIGIN.into(), json: to_raw_value(text).unwrap() }),
        ..Reply::default()
    })
}

fn parked(id: &str) -> Entry {
    Entry::Parked {
        call: id.into(),
        token: id.into(),
        by: None,
        alongside: Vec::new(),
        follows_failure: false,
    }
}

fn woke(token: &str, cancelled: bool) -> Entry {
    let report = format!("report of {token}");
    Entry::Woke(Wake {
        token: token.into(),
        outcome: String::new(),
        report,
        cancelled,
        failure: None,
        words: None,
    })
}

fn resumed(token: &str) -> Entry {
    Entry::Resumed { token: token.into(), instructions: String::new(), report: None }
}

fn decided(id: &str, decision: Decision) -> Entry {
    Entry::Decided { call: id.into(), decision }
}

/// A coder prompt with a budget of two turns, and then `entries`.
fn after(entries: impl IntoIterator<Item = Entry>) -> Transcript {
    let mut transcript = Transcript::default();
    for entry in [prefix("system"), prompt(Mode::Coder, 2)].into_iter().chain(entries) {
        transcript.push(entry);
    }
    transcript
}

fn step_name(transcript: &Transcript) -> String {
    match transcript.next_step() {
        Step::AskModel(terms) => format!("ask in {}", terms.mode),
        Step::Fail(Reason::MaxTurns(_)) => "out of turns".into(),
        Step::Fail(reason) => format!("fail: {reason:?}"),
        Step::Remind => "remind".into(),
        Step::Hear => "hear".into(),
        Step::Run { call, approved: true, .. } => format!("run {}", call.id),
        Step::Run { call, .. } => format!("judge {}", call.id),
        Step::Answer { call, .. } => format!("answer {}", call.id),
        Step::Resume { wake, terms } => format!("resume {} in {}", wake.token, terms.mode),
        Step::Check { was_started: false, .. } => "check".into(),
        Step::Check { .. } => "answer the check".into(),
        Step::Wait => "wait".into(),
        Step::Idle => "idle".into(),
    }
}

#[test]
fn the_log_decides_the_next_step() {
    let calls = || reply("", &["a", "b"]);
    let chat = || prompt(Mode::Chat, 9);
    let told = || Entry::Told("Wait".into());
    let refuse = || decided("a", Decision::Refuse { message: None });
    for (entries, expected) in [
        (vec![], "ask in coder"),
        (vec![reply("hi", &[])], "idle"),
        (vec![calls()], "judge a"),
        (vec![calls(), decided("a", Decision::Approve), refuse()], "run a"),
        (vec![calls(), refuse(), decided("a", Decision::Approve)], "judge b"),
        (vec![calls(), decided("b", Decision::Approve)], "judge a"),
        (vec![calls(), Entry::Started { call: "a".into(), by: None }], "answer a"),
        (vec![calls(), Entry::Stopped], "idle"),
        (vec![calls(), Entry::Halted(Halt::Timeout { task: 0 })], "idle"),
        (vec![told(), Entry::Halted(Halt::Stop)], "idle"),
        (vec![told(), reply("hi", &[])], "hear"),
        (vec![told(), reply("hi", &[]), Entry::Heard], "ask in coder"),
        (vec![told(), calls()], "answer a"),
        (vec![calls(), told(), decided("a", Decision::Approve)], "answer a"),
        (vec![calls(), parked("a")], "wait"),
        (vec![calls(), parked("a"), woke("a", true)], "idle"),
        (vec![calls(), parked("a"), woke("a", false)], "resume a in coder"),
        (vec![calls(), parked("a"), woke("a", false), resumed("a")], "ask in coder"),
        (vec![calls(), parked("a"), chat(), woke("a", false)], "ask in chat"),
        (vec![calls(), parked("a"), chat(), woke("a", false), reply("", &[])], "resume a in coder"),
        (
            vec![calls(), calls(), parked("a_2"), chat(), woke("a_2", false), resumed("a_2")],
            "out of turns",
        ),
    ] {
        assert_eq!(step_name(&after(entries.clone())), expected, "{entries:?}");
    }
}

#[test]
fn a_wake_after_more_talk_comes_from_the_scheduler() {
    let talk = [prompt(Mode::Chat, 9), woke("a", false), reply("hi", &[]), resumed("a")];
    let transcript = after([reply("", &["a", "b"]), parked("a")].into_iter().chain(talk));
    let view = transcript.view(ORIGIN);
    let [_, Turn::Model { exchanges, .. }, _, Turn::Model { .. }, Turn::User(last, _)] =
        &view.turns[..]
    else {
        panic!("{view:?}");
    };
    assert!(exchanges[0].output.starts_with("still parked"));
    assert!(exchanges[1].output.starts_with("not run"));
    assert!(last.contains("scheduler, not from the user") && last.ends_with("report of a"));
}

#[test]
fn reasoning_goes_back_only_to_its_origin_under_its_prefix() {
    let replays = |entry: Entry, origin| {
        let transcript = after([reply("hi", &[]), entry]);
        matches!(transcript.view(origin).turns[1], Turn::Model { native: Some(_), .. })
    };
    assert!(replays(Entry::Stopped, ORIGIN));
    assert!(!replays(Entry::Stopped, "another"));
    assert!(!replays(prefix("changed"), ORIGIN));
    assert!(!replays(Entry::ReasoningDropped, ORIGIN));
}

fn any_entry() -> impl Strategy<Value = Entry> {
    let id = || prop::sample::select(&["a", "b", "c", "", "f.x:0"][..]);
    let text = || prop::sample::select(&["", " \n", "text"][..]);
    prop_oneof![
        Just(prompt(Mode::Coder, 99)),
        Just(Entry::Stopped),
        Just(Entry::Halted(Halt::Stop)),
        Just(Entry::Told("Wait".into())),
        Just(Entry::Heard),
        Just(Entry::Notice("notice".into())),
        (text(), prop::collection::vec(id(), 0..3)).prop_map(|(text, ids)| reply(text, &ids)),
        id().prop_map(|id| Entry::Started { call: id.into(), by: None }),
        (id(), text()).prop_map(|(id, text)| {
            Entry::Answered {
                call: id.into(),
                output: Output::error(text),
                seen: None,
                changed: false,
                diff: None,
            }
        }),
        id().prop_map(parked),
        (id(), id(), any::<bool>()).prop_map(|(id, next, follows_failure)| Entry::Parked {
            follows_failure,
            call: id.into(),
            token: id.into(),
            by: None,
            alongside: vec![next.into()],
        }),
        id().prop_map(|id| Entry::CalledOff { token: id.into() }),
        (id(), any::<bool>()).prop_map(|(id, cancelled)| woke(id, cancelled)),
        id().prop_map(resumed),
    ]
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_compaction_changes_no_step_and_keeps_what_is_awaited(
        steps in prop::collection::vec((any_entry(), any::<Option<bool>>()), 0..40),
    ) {
        let (mut whole, mut short) = (after([]), after([]));
        for (entry, all) in steps {
            whole.push(entry.clone());
            short.push(entry);
            let reach = all.map(|all| if all { Reach::All } else { Reach::Older });
            if let Some(cut) = reach.and_then(|reach| short.cut(reach)) {
                let (summary, usage) = ("gist".into(), Usage::default());
                short.push(Entry::Compacted(Compaction { cut, summary, usage }));
            }
            prop_assert_eq!(short.next_step(), whole.next_step());
            for token in short.awaited_parks() {
                let call = |it: &Transcript| format!("{:?}", it.messages[it.park_rounds[token]]);
                prop_assert_eq!(call(&short), call(&whole));
                let request = short.tasks[short.parks[token]].request.map(|at| &short.messages[at]);
                prop_assert!(matches!(request, Some(Message::Note(note)) if note.text == "go"));
            }
        }
    }

    #[test]
    fn any_log_gives_valid_requests_that_only_grow(entries in prop::collection::vec(any_entry(), 0..40)) {
        let mut transcript = after([]);
        let mut sent = Vec::new();
        for entry in entries {
            transcript.push(entry);
            if !matches!(transcript.next_step(), Step::AskModel(_)) {
                continue;
            }
            let view = transcript.view("another");
            let mut ids = HashSet::new();
            for turn in &view.turns {
                match turn {
                    Turn::User(text, _) => prop_assert!(!text.trim().is_empty()),
                    Turn::Model { text, exchanges, .. } => {
                        prop_assert!(!text.trim().is_empty() || (text.is_empty() && !exchanges.is_empty()));
                        for exchange in exchanges {
                            prop_assert!(ids.insert(&exchange.id) && !exchange.id.contains(':'));
                            prop_assert!(exchange.arguments.is_object() && exchange.name == "exec");
                            prop_assert!(!exchange.output.trim().is_empty());
                        }
                    }
                }
            }
            let turns: Vec<_> = view.turns.iter().map(|turn| format!("{turn:?}")).collect();
            prop_assert!(turns.starts_with(&sent), "{sent:?} became {turns:?}");
            sent = turns;
        }
    }
}
