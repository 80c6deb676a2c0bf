//! `--check`: a task is done only once the user's command agrees.

use crate::story::*;

#[test]
fn a_failed_check_goes_back_to_the_model_and_only_the_last_answer_is_printed() {
    on_every_wire(|wire| {
        let s = story_on(wire, [says("Too soon"), exec("touch made"), says("Done")]);
        let run = s.task(&["--allow", "touch", "--check", "echo >> checked; ls made"]).exits(0);
        assert_eq!((run.stdout.as_str(), s.read("checked").len()), ("Done\n", 2));
        assert_has(&s.model.requests()[1].last_user_text(), "No such file");
    });
}

#[test]
fn it_goes_back_three_times_and_then_only_if_the_user_says_so() {
    let s = story(vec![says("Done"); 5]);
    let run = s.task(&["--check", "exit 3", "--output", "json"]).exits(1);
    let results = run.events().into_iter().filter(|event| event["type"] == "check_result");
    assert_eq!(results.map(|it| it["output"].clone()).collect::<Vec<_>>(), ["exit code: 3"; 4]);
    let done = run.event("done");
    assert_eq!((text(&done["reason"]), s.model.request_count()), ("check", 4));
    let id = text(&done["conversation"]);
    assert_eq!(s.run(&["wait", id]).exits(1).stdout, "");
    assert_eq!(s.run(&["wait", id, "--check", "true"]).exits(0).stdout, "Done\n");
}

#[test]
fn it_waits_for_the_end_of_the_task_and_runs_in_any_host() {
    let mut s = story([delay("1h"), says("Done")]);
    s.set("WORD", "kept");
    let token = s.park(&["--yes", "--check", "echo $WORD >> checked"]);
    assert!(!s.exists("checked"));
    s.unset("WORD");
    s.run(&["resume", &token]).exits(0);
    assert_eq!(s.read("checked"), "kept\n");
}

#[test]
fn a_check_that_a_crash_cut_off_has_not_passed() {
    let s = story([says("Done"), says("Done again")]);
    let task = s.start_task(&["--check", &format!("test -f pid || {{ {HANG}; }}")]);
    let pid = s.pid_in("pid");
    task.kill();
    wait_until_gone(pid);
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done again\n");
    assert_has(&s.model.last_request().last_user_text(), "interrupted");
}

#[test]
fn a_reply_that_is_no_answer_is_not_checked() {
    let s = story([says("The first half").out_of_tokens()]);
    s.task(&["--check", "touch checked"]).exits(1);
    assert!(!s.exists("checked"));
}

#[test]
fn a_default_check_spares_a_chat_and_its_output_keeps_no_secret() {
    let mut s = story([says("Hi"), says("Done"), says("Done")]);
    s.set("DEPLOY_TOKEN", "tok-8f3a91c2d7");
    s.set("CHATCLI_CHECK", "test -f checked || { touch checked; echo $DEPLOY_TOKEN; false; }");
    s.run(&["-p", "Hello"]).exits(0);
    assert!(!s.exists("checked"));
    s.task(&[]).exits(0);
    assert_has(&s.model.last_request().last_user_text(), "${DEPLOY_TOKEN}");
    assert_not_on_disk(&s, "tok-8f3a91c2d7");
}
