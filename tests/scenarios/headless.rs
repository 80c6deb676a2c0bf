//! `chatcli -p` in scripts and pipes.

use std::io;

use crate::story::*;

#[test]
fn a_question_gets_its_answer_alone_on_stdout() {
    on_every_wire(|wire| {
        let s = story_on(wire, [says("Brasília, since 1960 🇧🇷")]);
        let output = s.run(&["-p", "Capital of Brazil?"]).exits(0);
        assert_eq!(output.stdout, "Brasília, since 1960 🇧🇷\n");
        let request = s.model.last_request();
        assert!(request.last_user_text().starts_with("Capital of Brazil?"));
        assert_eq!((request.wire, request.model(), request.key()), (wire, MODEL, Some(API_KEY)));
    });
}

#[test]
fn what_is_said_on_the_way_stays_off_stdout() {
    let s = story([says("Looking").and_calls("exec", json!({"cmd": "echo noise"})), says("Done")]);
    assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Done\n");
}

#[test]
fn the_first_request_is_small() {
    on_every_wire(|wire| {
        for mode in ["chat", "coder", "agent"] {
            let s = story_on(wire, [says("Hello")]);
            s.run(&["--mode", mode, "-p", "Hi"]).exits(0);
            let size = s.model.last_request().bytes.len();
            // The request names the directory, and a real one may be far longer than this.
            assert!(size <= 5500 - 255, "{size} bytes in {mode} mode");
        }
    });
}

#[test]
fn piped_input_follows_the_prompt() {
    let s = story([says("A typo")]);
    s.run_with_input(&["-p", "Explain this"], "error: expected `;`\n").exits(0);
    let prompt = s.model.last_request().last_user_text();
    assert!(prompt.starts_with("Explain this"));
    assert_has(&prompt, "error: expected `;`");
}

#[test]
fn chat_runs_no_call_even_if_one_comes() {
    on_every_wire(|wire| {
        let s = story_on(wire, [exec("touch ran"), says("Sorry")]);
        assert_has(&s.run(&["--yes", "-p", "/chat Hi"]).exits(1).stderr, "/coder");
        assert!(!s.model.requests()[0].may_call_tools());
        assert!(!s.exists("ran"));
    });
}

#[test]
fn continue_picks_the_latest_conversation_or_the_named_one() {
    let s = story(["A", "B", "C", "D"].map(says));
    let first = s.run(&["-p", "One", "--output", "json"]).exits(0).event("done");
    s.run(&["-p", "Two"]).exits(0);

    s.run(&["-c", "-p", "More"]).exits(0);
    assert_eq!(s.model.last_request().assistant_texts(), ["B"]);
    s.run(&[&format!("--continue={}", text(&first["conversation"])), "-p", "More"]).exits(0);
    assert_eq!(s.model.last_request().assistant_texts(), ["A"]);
}

#[test]
fn a_conversation_that_another_process_drives_is_refused() {
    let gate = Gate::default();
    let s = story([says("Mine").starts_after(&gate)]);
    let first = s.start_task(&[]);
    gate.wait_until_reached();
    assert_ne!(s.run(&["-c", "-p", "Me too"]).code, Some(0));
    gate.open();
    assert_eq!(first.finish().exits(0).stdout, "Mine\n");
    assert_eq!(s.model.request_count(), 1);
}

#[test]
fn json_output_tells_the_whole_run() {
    on_every_wire(|wire| {
        let s = story_on(wire, [exec("echo built"), delay("300ms"), says("Shipped it at last")]);
        let output = s.task(&["--yes", "--output", "json"]).exits(0);

        let (call, result) = (output.event("tool_call"), output.event("tool_result"));
        assert_eq!(call["name"], "exec");
        assert_eq!(call["arguments"], json!({"cmd": "echo built"}));
        assert_eq!((&result["id"], &result["is_error"]), (&call["id"], &json!(false)));
        assert_has(text(&result["output"]), "built");

        let (parked, woke) = (output.event("parked"), output.event("woke"));
        assert_eq!(parked["mode"], "delay");
        assert_eq!((&woke["token"], text(&woke["outcome"])), (&parked["token"], "elapsed"));

        let events = output.events();
        let texts = events.iter().filter(|event| event["type"] == "text");
        assert_eq!(
            texts.map(|event| text(&event["text"])).collect::<String>(),
            "Shipped it at last"
        );
        let last = events.last().unwrap();
        assert_eq!((text(&last["type"]), text(&last["status"])), ("done", "done"));
        assert_eq!(last["usage"]["output_tokens"], 3 * 20);
        assert_eq!(last["usage"]["cache_read_tokens"], 3 * 40);
    });
}

#[test]
fn the_exit_code_and_the_last_event_say_how_it_ended() {
    let refusal = http_error(400, json!({"error": {"message": "No"}}));
    for (step, code, event, status) in [
        (says("Done"), 0, "text", "done"),
        (refusal, 1, "error", "failed"),
        (delay("1h"), 75, "parked", "parked"),
        (exec("touch ran"), 77, "approval_needed", "needs_approval"),
    ] {
        let output = story([step]).task(&["--no-wait", "--output", "json"]).exits(code);
        output.event(event);
        assert_eq!(output.events().last().unwrap()["status"], status);
    }
}

#[test]
fn wrong_usage_exits_2_and_asks_no_model() {
    let s = story([]);
    for flags in [["--mode", "pilot"], ["--max-turns", "many"], ["--provider", "nobody"]] {
        assert_has(&s.run(&["-p", "Hi", flags[0], flags[1]]).exits(2).stderr, flags[1]);
    }
    assert_eq!(s.model.request_count(), 0);
}

#[test]
fn ctrl_c_holds_the_park_until_the_user_returns() {
    let s = story([delay("1h"), says("Done")]);
    let run = s.start_task(&["--output", "json"]);
    let parked = run.wait_for_event("parked");
    run.signal(Signal::INT);
    assert_eq!(run.finish().exits(130).event("done")["status"], "interrupted");
    assert_eq!(s.parked()[0]["status"], "held");
    assert_eq!(s.run(&["resume", text(&parked["token"])]).exits(0).stdout, "Done\n");
}

#[test]
fn out_of_turns_fails_and_keeps_the_conversation() {
    let s = story([exec("echo one"), exec("echo two"), says("Done")]);
    s.task(&["--yes", "--max-turns", "2"]).exits(1);
    assert_eq!(s.model.request_count(), 2);
    s.run(&["-c", "-p", "Go on"]).exits(0);
    assert_eq!(s.results().len(), 2);
}

#[test]
fn wait_with_nothing_unfinished_succeeds() {
    let s = story([says("Done")]);
    s.run(&["wait"]).exits(0);
    s.task(&[]).exits(0);
    s.run(&["wait"]).exits(0);
    assert_eq!(s.model.request_count(), 1);
}

#[test]
fn a_reader_that_leaves_early_ends_it_quietly() {
    for format in ["text", "json"] {
        let s = story([says("line\n".repeat(50_000))]);
        let (_, unread) = io::pipe().unwrap();
        let run = Process::start(s.command(&["-p", "Talk", "--output", format]).stdout(unread));
        let stderr = run.finish().stderr.to_lowercase();
        for noise in ["pipe", "panic", "error"] {
            assert_lacks(&stderr, noise);
        }
        assert_eq!(s.model.request_count(), 1);
    }
}

#[test]
fn escape_sequences_are_never_obeyed() {
    let s = story([
        says("Clearing \x1b[2J").and_calls("exec", json!({"cmd": "echo '\x1b]0;title\x07'"})),
        says("All \x1b[8mhidden"),
        exec("echo \x1b[2K harmless"),
    ]);
    for output in [s.task(&["--yes"]).exits(0), s.task(&[]).exits(77)] {
        assert_lacks(&(output.stdout + &output.stderr), "\x1b");
    }
}

#[test]
fn input_past_the_limit_is_refused_by_name() {
    let s = story([]);
    let refusal = s.run_with_input(&["-p", "Read this"], vec![b'x'; 11 << 20]);
    assert!(matches!(refusal.code, Some(1 | 2)), "{refusal}");
    assert_has(&refusal.stderr, "10 MiB");
    assert_eq!(s.model.request_count(), 0);
}
