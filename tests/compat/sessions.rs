use std::fs;

use serde_json::Value;
use testkit::{Mock, Sandbox, Wire, says};

use crate::{fixture, text};

/// Each session's name, with the history that Go holds after loading it.
fn histories() -> Vec<(String, Vec<Value>)> {
    let table = fs::read(fixture("expected/session-loads.json")).unwrap();
    let mut table: Value = serde_json::from_slice(&table).unwrap();
    // Go refuses it for its label alone.
    table["versao-1"] = table["tres-historicos"].clone();
    let rows = table.as_object().unwrap();
    assert_eq!(rows.len(), fs::read_dir(fixture("sessions")).unwrap().count());
    let history = |row: &Value| row["history"].as_array().unwrap().clone();
    rows.iter().map(|(name, row)| (name.clone(), history(row))).collect()
}

fn machine_with(name: &str, model: &Mock, wire: Wire) -> Sandbox {
    let machine = Sandbox::new(env!("CARGO_BIN_EXE_chatcli"), model, wire);
    let file = format!("sessions/{name}.json");
    machine.write(machine.home().join(&file), fs::read(fixture(&file)).unwrap());
    machine
}

/// Go leaves out the fields that are empty, and we write them.
fn holds(ours: &Value, go: &Value) -> bool {
    match go {
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(&ours[key], value)),
        _ => ours == go,
    }
}

#[track_caller]
fn assert_begins_with(machine: &Sandbox, name: &str, expected: &[Value], added: usize) {
    let shown = machine.run(&["session", "show", name, "--json"]).exits(0).stdout;
    let shown: Value = serde_json::from_str(&shown).unwrap();
    let history = shown["chat_history"].as_array().unwrap();
    assert_eq!(history.len(), expected.len() + added, "{name}");
    for (ours, go) in history.iter().zip(expected) {
        assert!(holds(ours, go), "{name}: {ours} lacks some of {go}");
    }
}

#[test]
#[ignore = "needs the Go program's fixtures"]
fn every_session_loads_with_the_same_history() {
    let model = Mock::new([]);
    for (name, expected) in histories() {
        assert_begins_with(&machine_with(&name, &model, Wire::Anthropic), &name, &expected, 0);
    }
}

#[test]
#[ignore = "needs the Go program's fixtures"]
fn every_session_continues_on_every_wire() {
    for (name, expected) in histories() {
        for wire in Wire::ALL {
            let model = Mock::new([says("Done")]);
            let machine = machine_with(&name, &model, wire);
            machine.run(&["--session", &name, "-p", "/coder Go on"]).exits(0);
            let request = model.last_request();
            let results = request.tool_results().into_iter().map(|result| result.output);
            let sent = [request.user_texts(), request.assistant_texts(), results.collect()];
            let sent = sent.concat().join("\n");
            for message in &expected {
                assert!(sent.contains(text(message, "content")), "{name} on {wire:?}: {message}");
            }
            assert_begins_with(&machine, &name, &expected, 2);
        }
    }
}
