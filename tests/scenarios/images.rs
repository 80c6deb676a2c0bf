//! Pictures in prompts and results.

use crate::story::*;

/// The start of a PNG, which is all that chatcli and the mock look at.
fn png(width: u32, height: u32) -> Vec<u8> {
    let start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    [&start[..], &width.to_be_bytes(), &height.to_be_bytes(), b"\x08\x06\0\0\0\0"].concat()
}

const SHOT: &str = "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAYAAAAA";

fn with_shot(s: Story) -> Story {
    s.write("shot.png", png(3, 2));
    s
}

fn read(path: &str) -> Step {
    calls("read", json!({"path": path}))
}

#[test]
fn images_reach_the_model_and_outlast_a_wake_under_encryption() {
    on_every_wire(|wire| {
        let both = read("shot.png").and_calls("read", json!({"path": "."}));
        let mut s = with_shot(story_on(wire, [both, delay("1h"), says("Done")]));
        s.use_key(KEY);
        let token = s.run(&["-p", "/coder See @shot.png.", "--no-wait"]).exits(75).stdout;
        assert_eq!(s.model.requests()[0].images(), [SHOT]);
        assert_not_on_disk(&s, SHOT);
        s.write("shot.png", png(9, 9));
        s.run(&["resume", token.trim()]).exits(0);
        assert_eq!(s.model.last_request().images(), [SHOT, SHOT]);
        assert_eq!(s.results()[0], "[Image shot.png, 3x2]");
    });
}

#[test]
fn a_call_in_an_envelope_gets_its_image() {
    let call = r#"<tool_call name="read" args='{"path":"shot.png"}' />"#;
    on_every_wire(|wire| {
        let s = with_shot(story_on(wire, [says(call), says("Done")]));
        s.task(&["--tool-protocol", "text"]).exits(0);
        assert_eq!(s.model.last_request().images(), [SHOT]);
    });
}

#[test]
fn a_session_and_a_snapshot_carry_images_to_another_machine() {
    let laptop = with_shot(story([read("shot.png"), says("Seen"), delay("1h")]));
    laptop.run(&["--session", "work", "-p", "/coder See @shot.png"]).exits(0);
    let saved = laptop.read(".chatcli_session_work.json");
    let session: Value = serde_json::from_str(&saved).unwrap();
    assert_eq!(session["version"], 2);
    assert_eq!(session["chat_history"][2]["content"], "[Image shot.png, 3x2]");
    assert_has(&laptop.run(&["session", "search", "3x2"]).exits(0).stdout, "shot.png");
    assert_has(&laptop.run(&["session", "search", "iVBOR"]).exits(0).stdout, "nothing holds");

    let server = story_on(Wire::Chat, [says("Again"), says("Done")]);
    server.write(".chatcli_session_work.json", saved);
    server.run(&["--session", "work", "-p", "And now?"]).exits(0);
    let snapshot = laptop.home().join(format!("parked/{}.json", laptop.park(&["-c"])));
    server.run(&["resume", "--file", snapshot.to_str().unwrap()]).exits(0);
    for request in server.model.requests() {
        assert_eq!(request.images(), [SHOT, SHOT]);
    }
}

#[test]
fn an_image_that_is_too_large_or_broken_is_never_sent() {
    let padded = |bytes: usize| [png(3, 2), vec![0; bytes]].concat();
    for (content, cause) in [
        (png(8001, 2), "8001x2 pixels"),
        (padded(4 << 20), "3.75 MB"),
        (padded(11 << 20), "3.75 MB"),
        (png(3, 2)[..18].to_vec(), "not a whole"),
    ] {
        let s = story([read("big.png"), says("Done")]);
        s.write("big.png", content);
        assert_has(&s.run(&["-p", "See @big.png"]).exits(1).stderr, cause);
        s.task(&[]).exits(0);
        assert_has(&s.last_result(), cause);
        assert!(s.model.last_request().images().is_empty());
    }
}

#[test]
fn a_model_without_vision_goes_on_and_the_next_model_sees_the_image() {
    for (status, message) in [
        (400, "messages[1].content must be a string"),
        (400, "unknown variant `image_url`, expected `text`"),
        (404, "No endpoints found that support image input"),
        (413, "Payload Too Large"),
        (500, "image input is not supported"),
    ] {
        let model = Mock::answering(move |request| {
            match request.model() == MODEL && !request.images().is_empty() {
                true => http_error(status, json!({"error": {"message": message}})),
                false => says("Done"),
            }
        });
        let s = with_shot(Story::new(Wire::Chat, model));
        let warning = s.run(&["-p", "See @shot.png"]).exits(0).stderr;
        assert_has(&warning, "without seeing shot.png");
        assert_has(&warning, message);
        assert!(s.model.last_request().mentions("You cannot see the image shot.png"));
        s.run(&["-c", "-p", "Go on"]).exits(0);
        assert_eq!(s.model.request_count(), 3, "{message}");
        s.run(&["-c", "-p", "Look", "--model", "sighted"]).exits(0);
        assert_eq!(s.model.last_request().images(), [SHOT]);
    }
}

#[test]
fn only_an_image_that_was_the_cause_is_given_up() {
    let refusal = || http_error(400, json!({"error": {"message": "Could not process it"}}));
    on_every_wire(|wire| {
        let s = with_shot(story_on(wire, [refusal(), refusal()]));
        s.write("bad.png", png(4, 4));
        s.run(&["-p", "See @shot.png"]).exits(1);
        s.model.append([read("bad.png"), refusal(), says("Done")]);
        assert_has(&s.task(&["-c"]).exits(0).stderr, "without seeing bad.png,");
        assert_eq!(s.model.last_request().images(), [SHOT]);
    });
}

#[test]
fn a_request_holds_the_latest_images_and_a_summary_only_their_captions() {
    let mut reads = (0..21).map(|_| read("shot.png"));
    let model = Mock::answering(move |_| reads.next().unwrap_or(says("Done")));
    let s = with_shot(Story::new(Wire::Responses, model));
    s.task(&[]).exits(0);
    let counts: Vec<_> = s.model.requests().iter().map(|it| it.images().len()).collect();
    assert_eq!(counts[19..], [19, 20, 10]);
    assert_has(&s.results()[0], "newer images took its place");

    s.run_with_input(&["-c"], "/compact").exits(0);
    let request = s.model.last_request();
    assert!(asks_for_summary(&request) && request.mentions("[Image shot.png, 3x2]"));
    assert!(!request.mentions(SHOT));
}

#[test]
fn a_path_counts_only_in_the_argument_and_is_judged_as_a_read() {
    let s = with_shot(Story::new(Wire::Anthropic, Mock::answering(|_| says("Done"))));
    s.write("notes.txt", "the plan");
    s.write(".env", "COLOUR=teal");
    s.run_with_input(&["-p", "Tell @team of @notes.txt"], "@shot.png @.env").exits(0);
    let request = s.model.last_request();
    assert!(request.mentions("the plan") && request.mentions("@team"));
    assert!(request.images().is_empty() && !request.mentions("teal"));

    assert_has(&s.run(&["-p", "See @.env"]).exits(1).stderr, "cannot attach .env");
    assert_has(&s.run_with_input(&[], "See @.env").exits(1).stderr, "cannot attach .env");
    let denied =
        s.run(&["-p", "/coder See @notes.txt", "--yes", "--deny", "@coder read notes.txt"]);
    assert_has(&denied.exits(1).stderr, "denied");
    assert_eq!(s.model.request_count(), 1);
    s.run(&["-p", "/coder See @.env", "--yes"]).exits(0);
    assert!(s.model.last_request().mentions("COLOUR="));
}

#[test]
fn an_image_is_told_by_its_content_in_a_file_or_a_pipe() {
    let s = story([says("Seen"), says("Read")]);
    s.run_with_input(&["-p", "See"], png(3, 2)).exits(0);
    assert_eq!(s.model.last_request().images(), [SHOT]);
    s.write("formats.txt", "GIF89a is the later version");
    s.run(&["-p", "See @formats.txt"]).exits(0);
    assert!(s.model.last_request().mentions("the later version"));
    s.write("photo.heic", b"\0\0\0\x18ftypheic");
    assert_has(&s.run(&["-p", "See @photo.heic"]).exits(1).stderr, "nor a PNG");
}

#[test]
fn a_path_in_a_signal_is_only_text() {
    let wait = calls("park", json!({"mode": "for_signal", "name": "go", "deadline": "1h"}));
    let s = with_shot(story([wait, says("Done")]));
    s.park(&[]);
    s.run(&["signal", "go", "--data", "See @shot.png"]).exits(0);
    s.run(&["wait"]).exits(0);
    assert_has(&s.last_result(), "See @shot.png");
    assert!(s.model.last_request().images().is_empty());
}
