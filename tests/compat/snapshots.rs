use std::fs;

use serde_json::Value;
use testkit::{Mock, Sandbox, Wire, says};

use crate::{fixture, rows, text};

#[test]
#[ignore = "needs the Go program's fixtures"]
fn every_snapshot_is_listed_and_resumes_on_every_wire() {
    for (row, wire) in
        rows("expected/park-resumes.json").iter().flat_map(|row| Wire::ALL.map(|wire| (row, wire)))
    {
        let (token, model) = (text(row, "token"), Mock::new([says("Done")]));
        let machine = Sandbox::new(env!("CARGO_BIN_EXE_chatcli"), &model, wire);
        let file = format!("parked/{token}.json");
        let bytes = fs::read(fixture(&file)).unwrap();
        machine.write(machine.home().join(file), &bytes);

        let listed = machine.run(&["parked", "--json"]).exits(0).stdout;
        let listed: Value = serde_json::from_str(&listed).unwrap();
        assert_eq!((text(&listed[0], "status"), &listed[0]["mode"]), ("foreign", &row["mode"]));
        assert_eq!(machine.run(&["resume", token]).exits(0).stdout, "Done\n");

        let request = model.last_request();
        let wake = format!("[@park completed]\nmode: {}\noutcome: manual", text(row, "mode"));
        match text(row, "call") {
            "native" => assert!(request.last_result().starts_with(&wake)),
            _ => assert!(request.user_texts().iter().any(|said| said.contains(&wake))),
        }
        let snapshot: Value = serde_json::from_slice(&bytes).unwrap();
        assert!(request.mentions(text(&snapshot["history"][1], "content")));
        for directive in snapshot["pending_user_directives"].as_array().into_iter().flatten() {
            assert!(request.last_user_text().ends_with(directive.as_str().unwrap()));
        }
    }
}
