use serde_json::json;
use tools::specs;

use crate::read_call;

#[test]
fn specs_are_small_and_name_the_fields_that_are_read() {
    assert!(serde_json::to_vec(&specs()).unwrap().len() <= 1700);
    for spec in specs() {
        let required = spec.parameters["required"].as_array().unwrap();
        let arguments = required.iter().map(|field| (field.as_str().unwrap(), "x")).collect();
        let tool = read_call(&spec.name, &arguments).unwrap();
        assert_eq!((tool.name(), tool.subject()), (spec.name.as_str(), "x"));
    }
}

#[test]
fn both_forms_are_read_leniently() {
    let exec = |seconds| format!(r#"Exec {{ cmd: "ls", timeout: {seconds}s, outside: false }}"#);
    let read =
        |offset, limit| format!(r#"Read {{ path: "a", offset: {offset}, limit: {limit:?} }}"#);
    let write = |content| format!(r#"Write {{ path: "a", content: "{content}" }}"#);
    let edit = |all| format!(r#"Edit {{ path: "a", old: "x", new: "", all: {all} }}"#);
    let search = |path| format!(r#"Search {{ pattern: "x", path: "{path}", glob: None }}"#);
    for (name, arguments, tool) in [
        ("exec", json!({"cmd": "ls", "timeout": null}), exec(120)),
        ("exec", json!({"cmd": "ls", "timeout": 0}), exec(120)),
        ("exec", json!({"cmd": "ls", "timeout": "30"}), exec(30)),
        ("exec", json!({"cmd": "ls", "timeout": "10m"}), exec(600)),
        ("read", json!({"path": "a", "offset": "3", "limit": 2.0}), read(3, Some(2))),
        ("read", json!({"path": "a", "offset": 0, "limit": ""}), read(1, None)),
        ("write", json!({"path": "a", "content": ""}), write("")),
        ("write", json!({"path": "a", "content": "", "mode": null, "append": false}), write("")),
        ("exec", json!({"cmd": "ls", "command": "ls", "env": {}, "workdir": ""}), exec(120)),
        ("edit", json!({"path": "a", "old": "x", "new": "", "all": "true"}), edit(true)),
        ("search", json!({"pattern": "x", "path": "", "glob": null}), search(".")),
    ] {
        assert_eq!(format!("{:?}", read_call(name, &arguments).unwrap()), tool, "{arguments}");
    }
    for (cmd, args, tool) in [
        ("exec", json!({"command": "ls", "allow-unsafe": true, "dir": "."}), exec(120)),
        ("read", json!({"file": "a", "start": 3, "end": 4}), read(3, Some(2))),
        ("tree", json!({"dir": "a", "max-depth": 2}), read(1, None)),
        ("write", json!({"file": "a", "content": "aGk=", "encoding": "base64"}), write("hi")),
        (
            "patch",
            json!({"file": "a", "search": "eA==", "replace": "", "encoding": "base64"}),
            edit(false),
        ),
        ("search", json!({"term": "x", "dir": "src", "regex": true}), search("src")),
    ] {
        let read = read_call("@coder", &json!({"cmd": cmd, "args": args}));
        assert_eq!(format!("{:?}", read.unwrap()), tool);
    }
}

#[test]
fn errors_name_the_field_and_the_way_out() {
    for (name, arguments, words) in [
        ("bash", json!({}), "the tools are exec, read"),
        ("@coder", json!({"cmd": "git-log"}), "no tool `git-log`"),
        ("@coder", json!({"cmd": "exec"}), "`cmd` is missing"),
        ("exec", json!("{\"cmd\": "), "not valid JSON"),
        ("exec", json!(["ls"]), "must be a JSON object"),
        ("exec", json!({"cmd": ["ls"]}), r#"must be a string, as in "cmd": "cargo test""#),
        ("exec", json!({"cmd": "ls", "timeout": 601}), "use `park`"),
        ("exec", json!({"cmd": "ls", "timeout": "11m"}), "use `park`"),
        ("exec", json!({"cmd": "ls", "timeout": -1}), "`timeout` must be"),
        ("exec", json!({"cmd": "ls", "timeout": "NaN"}), "`timeout` must be"),
        ("exec", json!({"cmd": "ls", "dir": "sub"}), "cd DIR"),
        ("read", json!({"path": "a", "offset": -1}), "`offset` must be"),
        ("read", json!({"path": "a", "start": 5, "end": 4}), "`end` must be"),
        ("write", json!({"path": "a", "content": null}), "`content` is missing"),
        ("write", json!({"path": "a", "content": "x", "append": true}), "`append`"),
        ("write", json!({"path": "a", "content": "no!", "encoding": "base64"}), "in base64"),
        ("write", json!({"path": "a", "content": "78", "encoding": "hex"}), "`encoding` must be"),
        ("edit", json!({"path": "a", "old": "", "new": "x"}), "`old` must be"),
        ("edit", json!({"path": "a", "old": "x"}), "`new` is missing"),
        ("edit", json!({"path": "a", "old": "x", "new": "", "replace_all": true}), "old, new, all"),
        ("write", json!({"path": "a", "content": "", "overwrite": false}), "no `overwrite`"),
        ("write", json!({"path": "a", "file": "b", "content": ""}), "no `file`"),
        ("search", json!({"pattern": "a", "-i": true}), "no `-i`"),
        ("@coder", json!({"cmd": "read", "args": {"file": "a", "tail": 5}}), "no `tail`"),
        ("@coder", json!({"cmd": "exec", "args": {"cmd": "ls"}, "dir": "a"}), "no `dir`"),
    ] {
        let error = read_call(name, &arguments).unwrap_err().to_string();
        assert!(error.contains(words), "{arguments}: {error}");
    }
}
