//! Large sessions, and many of them.

mod cost;
mod measure;

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    iter,
    path::Path,
    process::ExitCode,
};

use cost::{Cost, MB};
use fastrand::Rng;
use measure::Targets;
use serde_json::{Value, json};
use testkit::{Mock, Sandbox};

const RUNS: usize = 5;
const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const FILE: &str = ".chatcli_session_large.json";
/// A file that the journal has never seen is imported. One that it saved shares its log.
const HOMES: [&str; 2] = ["new home", "same home"];
const SESSIONS: usize = 1000;

fn main() -> io::Result<ExitCode> {
    let model = Mock::new([]);
    let mut targets = Targets::default();
    for (form, key) in [("plain", None), ("encrypted", Some(KEY))] {
        let sandbox = || {
            let mut sandbox = measure::sandbox(&model);
            key.inspect(|key| sandbox.set("CHATCLI_ENCRYPTION_KEY", key));
            sandbox
        };
        for text_length in [1000, 20] {
            println!("\n{form}, {text_length} bytes a message");
            let (small, _) = load_and_save(&sandbox, 5 * MB, text_length)?;
            let (large, size) = load_and_save(&sandbox, 50 * MB, text_length)?;
            for ((home, small), large) in HOMES.into_iter().zip(small).zip(large) {
                small.print(&format!("load and save 5 MB, {home}"));
                large.print(&format!("load and save 50 MB, {home}"));
                targets.at_most("memory over size", large.peak_memory as f64 / size as f64, 3.0);
                let growth = large.wall.div_duration_f64(small.wall);
                targets.at_most("time over that of 5 MB", growth, 11.0);
            }
        }
        println!("\n{form}, {SESSIONS} sessions of 50 KB");
        list_and_search(&sandbox(), key.is_some())?;
    }
    Ok(targets.exit_code())
}

/// Gives the cost in each of [`HOMES`], and the file's size.
fn load_and_save(
    sandbox: &impl Fn() -> Sandbox,
    size: u64,
    text_length: usize,
) -> io::Result<([Cost; 2], u64)> {
    let original = sandbox();
    let messages = write_session(&original.path(FILE), size, text_length)?;
    let run = |sandbox: &Sandbox| {
        let (cost, stdout) = cost::run(sandbox, &[], "/session load large\n/session save\n");
        assert!(stdout.contains(&format!("saved large: {messages} messages")), "{stdout}");
        cost
    };
    // Leaves the file as chatcli writes it, and encrypted if there is a key.
    run(&original);
    let in_new_home = Cost::over(RUNS, || {
        let fresh = sandbox();
        fs::copy(original.path(FILE), fresh.path(FILE)).expect("a copy of the session");
        run(&fresh)
    });
    let in_same_home = Cost::over(RUNS, || run(&original));
    Ok(([in_new_home, in_same_home], fs::metadata(original.path(FILE))?.len()))
}

fn list_and_search(sandbox: &Sandbox, is_encrypted: bool) -> io::Result<()> {
    let path = |number| sandbox.path(format!(".chatcli_session_task-{number}.json"));
    write_session(&path(0), 50_000, 1000)?;
    if is_encrypted {
        cost::run(sandbox, &[], "/session load task-0\n/session save\n");
    }
    for number in 1..SESSIONS {
        fs::copy(path(0), path(number))?;
    }
    // Only the last message holds the word, so every message is searched.
    for args in [&["session", "list"][..], &["session", "search", "FAREWELL"]] {
        let cost = Cost::over(RUNS, || {
            let (cost, stdout) = cost::run(sandbox, args, "");
            assert_eq!(stdout.matches("task-").count(), SESSIONS, "{stdout}");
            cost
        });
        cost.print(args[1]);
    }
    Ok(())
}

/// Writes about `size` bytes, indented as in a saved file. Gives the number of messages.
fn write_session(path: &Path, size: u64, text_length: usize) -> io::Result<usize> {
    let mut file = BufWriter::new(File::create(path)?);
    let (mut random, mut written, mut count) = (Rng::with_seed(1), 0, 0);
    file.write_all(br#"{"version": 2, "chat_history": ["#)?;
    while written < size {
        for message in exchange(count, || words(&mut random, text_length)) {
            let text = format!("\n{message:#},").replace('\n', "\n    ");
            file.write_all(text.as_bytes())?;
            written += text.len() as u64;
            count += 1;
        }
    }
    write!(file, "{}]}}", message("user", "Farewell"))?;
    file.flush().map(|()| count + 1)
}

/// A prompt, a call, its result and an answer.
fn exchange(number: usize, mut text: impl FnMut() -> String) -> [Value; 4] {
    let mut messages =
        ["user", "assistant", "tool", "assistant"].map(|role| message(role, &text()));
    let id = format!("call_{number}");
    messages[1]["tool_calls"] =
        json!([{"id": id, "type": "function", "name": "exec", "arguments": {"cmd": "ls"}}]);
    messages[2]["tool_call_id"] = id.into();
    messages
}

fn message(role: &str, content: &str) -> Value {
    let meta = json!({"is_summary": false, "summary_of": 0, "mode": "coder"});
    json!({"role": role, "content": content, "meta": meta, "tool_calls": null, "tool_call_id": ""})
}

fn words(random: &mut Rng, length: usize) -> String {
    let letter = || match random.u8(..60) {
        0 => '\n',
        1..10 => ' ',
        _ => random.lowercase(),
    };
    iter::repeat_with(letter).take(length).collect()
}
