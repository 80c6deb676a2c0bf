//! A history that has grown too long.

use crate::story::*;

const TWO_EXCHANGES: &str = "First question\nSecond question\n";

/// A model that refuses requests over `limit` bytes, and otherwise follows `script`.
fn cramped(wire: Wire, limit: usize, script: impl IntoIterator<Item = Step>) -> Story {
    let mut script = Vec::from_iter(script).into_iter();
    let model = Mock::answering(move |request| match request {
        _ if request.bytes.len() > limit => overflow(),
        _ if asks_for_summary(request) => says("The gist"),
        _ => script.next().expect("a step"),
    });
    Story::new(wire, model)
}

fn summaries(s: &Story) -> Vec<Request> {
    s.model.requests().into_iter().filter(asks_for_summary).collect()
}

#[test]
fn two_exchanges_are_enough_and_the_summary_outlives_the_process() {
    on_every_wire(|wire| {
        let s = story_on(wire, ["One", "Two", "The gist", "Three"].map(says));
        let input = format!("{TWO_EXCHANGES}/compact keep the user's dates\n");
        let shown = s.run_with_input(&[], input).exits(0).stdout;
        assert_has(&shown, "compacted: 4 messages");
        assert_has(&shown, "to 3 messages");
        let asked = s.model.last_request();
        assert!(asked.mentions("First question") && asked.mentions("keep the user's dates"));

        s.run(&["-c", "-p", "Third question"]).exits(0);
        let request = s.model.last_request();
        assert!(request.mentions("The gist") && !request.mentions("First question"));
        assert!(request.mentions("Second question"));
        assert_eq!(request.reasoning_count(), 0);
    });
}

#[test]
fn with_nothing_to_replace_the_model_is_not_asked() {
    let s = story([says("One")]);
    let shown = s.run_with_input(&[], "/compact\nHello\n/compact\n").exits(0).stdout;
    assert_eq!(shown.matches("nothing to compact").count(), 2, "{shown}");
}

#[test]
fn an_empty_or_cut_off_summary_changes_nothing() {
    on_every_wire(|wire| {
        for (summary, why) in [(says(" \n"), "empty"), (says("The gi").out_of_tokens(), "cut off")]
        {
            let s = story_on(wire, [says("One"), says("Two"), summary, says("Three")]);
            let run = s.run_with_input(&[], format!("{TWO_EXCHANGES}/compact\nThird\n")).exits(1);
            assert_has(&run.stderr, &format!("summary was {why}"));
            let requests = s.model.requests();
            assert!(requests[3].prefix().starts_with(&requests[1].prefix()));
        }
    });
}

#[test]
fn ctrl_c_stops_a_compaction_and_changes_nothing() {
    let s = story([says("One"), says("Two"), says("The gi").stalled(), says("Three")]);
    s.run_with_input(&[], TWO_EXCHANGES).exits(0);
    let terminal = Terminal::open(&s, &["-c"], 24, 80);
    terminal.wait_for(">");
    terminal.send_line("/compact");
    s.model.wait_for_requests(3);
    terminal.send("\x03");
    terminal.wait_for("the history is unchanged");
    terminal.send_line("Third");
    terminal.wait_for("Three");
    assert!(s.model.last_request().mentions("First question"));
}

#[test]
fn an_overflow_keeps_the_request_and_costs_tokens_but_no_turn() {
    on_every_wire(|wire| {
        let script = [exec("echo a"), exec("echo b"), overflow(), says("The gist"), says("Done")];
        let s = story_on(wire, script);
        let run = s.task(&["--yes", "--max-turns", "3", "--output", "json"]).exits(0);
        assert_has(&run.stderr, "compacted");
        assert_eq!(run.event("done")["usage"]["input_tokens"], 400);
        assert_lacks(&run.stdout, "The gist");
        let requests = s.model.requests();
        assert_eq!(requests[4].user_texts()[0], requests[0].user_texts()[0]);
        assert!(requests[4].mentions("The gist") && !requests[4].mentions("echo a"));
        assert_eq!(s.results().len(), 1);
    });
}

#[test]
fn an_overflow_at_a_new_prompt_keeps_the_reply_that_it_answers() {
    on_every_wire(|wire| {
        let script = [says("One"), says("The plan"), overflow(), says("The gist"), says("Done")];
        let s = story_on(wire, script);
        s.run_with_input(&[], format!("{TWO_EXCHANGES}Do step 2\n")).exits(0);
        let request = s.model.last_request();
        assert!(request.mentions("The gist") && !request.mentions("First question"));
        assert!(request.mentions("The plan") && request.mentions("Do step 2"));
    });
}

#[test]
fn a_history_that_already_overflows_is_summarised_in_parts() {
    on_every_wire(|wire| {
        let s = cramped(wire, 12_000, [says("Fine")]);
        let prompts = (0..8).map(|number| format!("marker-{number} {}\n", "é".repeat(2_500)));
        s.model.append(vec![says("Noted"); 8]);
        s.run_with_input(&[], prompts.collect::<String>()).exits(0);
        assert_eq!(s.run(&["-c", "-p", "And now?"]).exits(0).stdout, "Fine\n");
        let mut parts = summaries(&s);
        parts.retain(|part| part.bytes.len() <= 12_000);
        for marker in (0..8).map(|number| format!("marker-{number}")) {
            assert!(parts.iter().any(|part| part.mentions(&marker)), "{marker} was left out");
        }
        assert!(parts.len() > 2 && parts[1..].iter().all(|part| part.mentions("The gist")));
    });
}

#[test]
fn one_result_that_overflows_is_summarised() {
    on_every_wire(|wire| {
        for (lines, limit) in [(100_000, 12_000), (1_500, 8_000)] {
            let s = cramped(wire, limit, [exec(&format!("seq {lines}")), says("Done")]);
            assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Done\n");
            let request = s.model.last_request();
            assert!(request.mentions(TASK) && request.mentions("The gist"));
        }
    });
}

#[test]
fn an_overflow_that_nothing_mends_ends_the_task() {
    on_every_wire(|wire| {
        for summary in [overflow(), says("The gist")] {
            let model = Mock::answering(move |request| {
                if asks_for_summary(request) { summary.clone() } else { overflow() }
            });
            let s = Story::new(wire, model);
            s.model.append([exec("seq 1000"), exec("echo b")]);
            assert_has(&s.task(&["--yes"]).exits(1).stderr, "cannot fit the conversation");
            assert!(s.model.request_count() <= 8, "{} requests", s.model.request_count());
        }
    });
}

#[test]
fn a_nearly_full_window_is_compacted_before_it_overflows() {
    on_every_wire(|wire| {
        let mut s = cramped(wire, usize::MAX, [says("Read"), says("Fine")]);
        s.set("CHATCLI_MODEL", "gpt-6-luna");
        s.write("big", "word ".repeat(700_000));
        s.run_with_input(&[], "Read @big\n").exits(0);
        assert_eq!(s.model.request_count(), 1);
        assert_has(&s.run(&["-c", "-p", "And now?"]).exits(0).stderr, "compacted");
        assert!(s.model.last_request().bytes.len() < 20_000);
    });
}

#[test]
fn a_park_and_its_request_outlive_a_compaction() {
    on_every_wire(|wire| {
        for talk in ["", "/chat Meanwhile\nAnd more\n"] {
            let mut script = vec![exec("echo early"), delay("1h")];
            script.extend(talk.lines().map(|_| says("Yes")));
            let s = cramped(wire, usize::MAX, script.into_iter().chain([says("Shipped")]));
            let token = s.park(&["--yes"]);
            s.run_with_input(&["-c"], format!("{talk}/compact\n")).exits(0);
            assert_eq!(s.parked().len(), 1);

            assert_has(&s.run(&["resume", &token]).exits(0).stdout, "Shipped");
            let request = s.model.last_request();
            for kept in [TASK, "1h", "[@park completed]", "The gist"] {
                assert!(request.mentions(kept), "{kept} is gone");
            }
            assert!(!request.mentions("echo early") && !request.mentions("Meanwhile"));
            assert_eq!(summaries(&s).len(), 1);
        }
    });
}
