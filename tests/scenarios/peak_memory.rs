//! Large JSON costs a small multiple of its size.
#![cfg(target_os = "linux")]

use crate::story::*;

const SMALL: usize = 15_000;
const LARGE: usize = 150_000;

fn report_peak() -> Step {
    exec("grep VmHWM /proc/$PPID/status")
}

/// `play` gives its story, in which the model last called [`report_peak`], and the input's size.
#[track_caller]
fn assert_frugal(what: &str, play: impl Fn(usize) -> (Story, usize)) {
    let [(small_peak, small), (large_peak, large)] = [SMALL, LARGE].map(|count| {
        let (s, size) = play(count);
        let result = s.last_result();
        let mut words = result.split_whitespace().skip_while(|&word| word != "VmHWM:");
        (
            words.nth(1).expect("a peak in KiB").parse::<f64>().expect("a number") * 1024.0,
            size as f64,
        )
    });
    let growth = (large_peak - small_peak) / (large - small);
    assert!(growth <= 6.0, "{what} takes {growth:.1} bytes for each byte");
}

fn objects(count: usize) -> String {
    let items: Vec<_> = (0..count).map(|id| format!(r#"{{"id": {id}}}"#)).collect();
    format!("[{}]", items.join(", "))
}

#[test]
fn a_json_condition_builds_no_tree_of_the_reply() {
    for condition in ["$.state=done", "$.runs[-1].id!=0", "$.runs[*].id=9000", "$..[?@.id==9].id=9"]
    {
        assert_frugal(condition, |count| {
            let reply = format!(r#"{{"runs": {}, "state": "done"}}"#, objects(count));
            let (site, success_when) = (Site::new(200, &reply), format!("json:{condition}"));
            let park = json!({"mode": "for_url", "url": site.url(), "success_when": success_when});
            let s = story([calls("park", park), report_peak(), says("Done")]);
            s.task(&["--yes"]).exits(0);
            assert_has(&s.results()[0], "outcome: matched");
            (s, reply.len())
        });
    }
}

#[test]
fn a_listing_builds_no_tree_of_what_a_session_only_carries() {
    let call = r#"{"id": "a", "name": "exec", "arguments": {"n": NUMBERS}}"#;
    for (in_session, in_message) in [
        (r#""shared_memory": OBJECTS"#, r#""x": 1"#),
        (r#""x": {"y": OBJECTS}"#, r#""x": 1"#),
        (r#""x": 1"#, r#""meta": {"x": OBJECTS}"#),
        (r#""x": 1"#, &format!(r#""tool_calls": [{call}]"#)),
    ] {
        let form = format!(
            r#"{{{in_session}, "chat_history": [
                {{"role": "user", "content": "Count these"}}, {{"role": "assistant", {in_message}}}
            ]}}"#
        );
        assert_frugal(&form, |count| {
            let numbers = format!("[{}0]", "7,".repeat(count * 7));
            let file = form.replace("OBJECTS", &objects(count)).replace("NUMBERS", &numbers);
            let s = story([report_peak(), says("Done")]);
            s.write(".chatcli_session_large.json", &file);
            let run = s.run_with_input(&["--yes"], "/session list\n/coder Measure\n").exits(0);
            assert_has(&run.stdout, "Count these");
            (s, file.len())
        });
    }
}
