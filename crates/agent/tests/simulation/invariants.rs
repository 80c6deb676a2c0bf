//! The invariants of `docs/internals/architecture.md`, in their order.
//!
//! Two are shown by doing. `World::run_while` fails if a task waits on another (11), and
//! `Step::RunErrandOnUnreadableLog` if a step rereads the log (8).

use std::{
    collections::{HashMap, HashSet},
    fs, io,
};

use agent::{Event, Host};
use serde_json::{Value, json};
use store::{ConversationRow, State};
use testkit::{Request, is_running};
use transcript::{Ending, Entry, Halt};

use crate::{
    front_end::{WITH_YES, WITHOUT_YES},
    home::{FIRST_NOTES, Home, Run},
    model::{ERRAND, NOTES, PROBE, number_in},
};

/// Each conversation's log, as it was last seen.
pub type Logs = HashMap<String, Vec<Value>>;
type Verdict = Result<(), String>;

pub fn check_at_rest(home: &Home, user: &Host, earlier: &mut Logs) {
    let rows = home.rows();
    no_conversation_is_destroyed(&rows, earlier);
    for row in &rows {
        let log = home.log(&row.id);
        let verdict = a_park_ends_once(home, &log)
            .and(only_the_user_consents(home, &log))
            .and(a_log_only_grows(&log, earlier.entry(row.id.clone()).or_default()))
            .and(done_means_done(user, row, &log))
            .and(no_step_follows_a_stop(&log));
        verdict.unwrap_or_else(|fault| panic!("{fault}\n{}", home.outline(row)));
    }
    a_tool_runs_at_most_once(home);
}

/// For when every task has ended.
pub fn check_at_end(home: &Home) {
    let requests = home.model.requests();
    assert!(!requests.is_empty(), "nothing was put to the test");
    assert!(home.journal.parks().open().unwrap().is_empty(), "invariant 2: a park never ended");
    requests.iter().for_each(waiting_costs_no_tokens);
    no_file_is_destroyed(home);
    the_prefix_is_frozen(&requests);
}

pub fn shown_means_saved(home: &Home, conversation: &str, event: &Event) {
    let is_saved = |is_it: &dyn Fn(&Entry) -> bool| home.log(conversation).iter().any(is_it);
    let (what, is_saved) = match event {
        Event::Replied { text, .. } => {
            ("reply", is_saved(&|it| matches!(it, Entry::Reply(it) if it.text == *text)))
        }
        Event::Answered { call: id, .. } => {
            ("result", is_saved(&|it| matches!(it, Entry::Answered { call, .. } if call == id)))
        }
        Event::Asked(asked) => {
            ("question", is_saved(&|it| matches!(it, Entry::Asked(it) if it.call == asked.call.id)))
        }
        Event::Parked(park) => ("park", home.journal.parks().knows(&park.token).unwrap()),
        Event::Woke(wake) => {
            ("wake", is_saved(&|it| matches!(it, Entry::Woke(it) if it.token == wake.token)))
        }
        _ => return,
    };
    assert!(is_saved, "invariant 1: a {what} was shown and not saved");
}

fn a_park_ends_once(home: &Home, log: &[Entry]) -> Verdict {
    let count = |is_it: &dyn Fn(&Entry) -> bool| log.iter().filter(|it| is_it(it)).count();
    for entry in log {
        let Entry::Parked { token: park, .. } = entry else { continue };
        let ends = usize::from(home.journal.parks().find(park).unwrap().ended.is_some());
        let wakes = count(&|it| matches!(it, Entry::Woke(wake) if wake.token == *park));
        let turns = count(&|it| matches!(it, Entry::Resumed { token, .. } if token == park));
        if wakes != ends || turns > ends {
            return Err(format!(
                "invariant 2: a park has outcomes: {ends}, wakes: {wakes}, turns: {turns}"
            ));
        }
    }
    Ok(())
}

fn a_tool_runs_at_most_once(home: &Home) {
    let entries: Vec<_> = home.rows().iter().flat_map(|row| home.log(&row.id)).collect();
    let mut ran = HashSet::new();
    for Run { call: id, .. } in home.runs() {
        let is_start = |it: &Entry| matches!(it, Entry::Started { call, .. } if *call == id);
        assert!(entries.iter().any(is_start), "invariant 3: {id} ran before its start was saved");
        assert!(ran.insert(id.clone()), "invariant 3: {id} ran twice");
    }
}

pub fn every_request_is_valid(home: &Home) {
    if let Some(rejection) = home.model.take_rejections().first() {
        // The mock also rejects reasoning that was signed under another prefix.
        the_prefix_is_frozen(&home.model.requests());
        panic!("invariant 4: the model rejected {rejection}");
    }
}

/// Each request must have some news beside that its parks go on.
fn waiting_costs_no_tokens(request: &Request) {
    let news = &request.json["messages"].as_array().unwrap().last().unwrap()["content"];
    let is_open_park = |block: &Value| block["content"].to_string().contains("still parked");
    let only_waits = news.as_array().is_some_and(|blocks| blocks.iter().all(is_open_park));
    assert!(!only_waits, "invariant 5: the model was asked during a wait: {news}");
}

/// A call runs if the user approved it, or gave `--yes` with the prompt of its own task.
fn only_the_user_consents(home: &Home, log: &[Entry]) -> Verdict {
    let (mut last_prompt_has_yes, mut has_yes, mut parks) = (false, false, HashMap::new());
    for entry in log {
        let ran = match entry {
            Entry::Started { call, .. } => Some(call),
            Entry::Parked { call, .. } => Some(call).filter(|call| call.starts_with(PROBE)),
            _ => None,
        };
        if let Some(call) = ran.filter(|&call| !has_yes && !home.approved.borrow().contains(call)) {
            return Err(format!("invariant 6: {call} ran without consent"));
        }
        match entry {
            Entry::Prompt(prompt) => {
                last_prompt_has_yes = match prompt.text.as_str() {
                    WITH_YES | ERRAND => true,
                    WITHOUT_YES => false,
                    // Words to a finished task are a prompt under the terms of the last one.
                    _ => last_prompt_has_yes,
                };
                has_yes = last_prompt_has_yes;
            }
            Entry::Parked { token, .. } => _ = parks.insert(token, has_yes),
            Entry::Resumed { token, .. } => has_yes = parks.remove(token).unwrap(),
            // The words may be for any task that waits.
            Entry::Told(_) => has_yes |= parks.values().any(|&has_yes| has_yes),
            _ => {}
        }
    }
    Ok(())
}

fn no_conversation_is_destroyed(rows: &[ConversationRow], earlier: &Logs) {
    for id in earlier.keys() {
        assert!(rows.iter().any(|row| row.id == *id), "invariant 7: conversation {id} is gone");
    }
}

/// A file that is replaced by a rename keeps its content for whoever has it open.
fn no_file_is_destroyed(home: &Home) {
    let first = io::read_to_string(&home.first_notes).unwrap();
    assert!(first == FIRST_NOTES, "invariant 7: a file was overwritten in place");
    let last = fs::read_to_string(home.project.join(NOTES)).unwrap();
    assert!(last.starts_with("notes ") && last.ends_with('\n'), "invariant 7: a file is torn");
}

fn a_log_only_grows(log: &[Entry], earlier: &mut Vec<Value>) -> Verdict {
    let log: Vec<_> = log.iter().map(|entry| json!(entry)).collect();
    if !log.starts_with(earlier) {
        return Err("invariant 8: a log was rewritten".into());
    }
    *earlier = log;
    Ok(())
}

/// A request begins with the whole of the one that got its last reply.
fn the_prefix_is_frozen(requests: &[Request]) {
    for request in requests {
        let Some(reply) = request.assistant_texts().pop() else { continue };
        let earlier = requests[number_in(&reply) - 1].prefix();
        for (before, now) in earlier.iter().zip(request.prefix()) {
            assert!(*before == now, "invariant 9: what led to {reply} changed\n{before}\n{now}");
        }
    }
}

/// What `status` lists agrees with the log, and a task with no failure ends with a whole answer.
fn done_means_done(user: &Host, row: &ConversationRow, log: &[Entry]) -> Verdict {
    let state = user.conversations().open(row).unwrap().state();
    if matches!(row.state, State::Done | State::Parked) && row.state != state {
        return Err(format!("invariant 10: it is listed as {:?}, and is {state:?}", row.state));
    }
    let ends_with_answer = log.iter().rev().find_map(|entry| match entry {
        Entry::Reply(reply) => Some(reply.calls.is_empty() && reply.ending == Ending::Complete),
        Entry::Prompt(_) | Entry::Told(_) | Entry::Halted(_) | Entry::Failed(_) => Some(false),
        _ => None,
    });
    let is_done = row.state == State::Done && user.conversations().standing(row).failure.is_none();
    if is_done && ends_with_answer != Some(true) {
        return Err("invariant 10: it is listed as done, and has no answer".into());
    }
    Ok(())
}

fn no_step_follows_a_stop(log: &[Entry]) -> Verdict {
    let is_step =
        |it: &Entry| matches!(it, Entry::Reply(_) | Entry::Started { .. } | Entry::Parked { .. });
    for task in log.split(|entry| matches!(entry, Entry::Prompt(_))) {
        if task.iter().skip_while(|it| !matches!(it, Entry::Halted(Halt::Stop))).any(is_step) {
            return Err("invariant 12: a step came after a stop".into());
        }
    }
    Ok(())
}

/// For when `stop` has returned. `command` is the call that it had to end.
pub fn nothing_outlives_a_stop(home: &Home, row: &ConversationRow, command: Option<&str>) {
    let has_park = home.journal.parks().has_open(&row.id).unwrap();
    assert!(!has_park, "invariant 12: a park is open after its stop\n{}", home.outline(row));
    for Run { call, process } in home.runs() {
        let outlives = command == Some(&call) && is_running(process);
        assert!(!outlives, "invariant 12: {call} runs on after its stop");
    }
}
