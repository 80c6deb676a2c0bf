//! Ollama, which cuts a request that is longer than its window and does not say so.

use crate::story::*;

const WINDOW: usize = 4096;

/// A model that follows `script`, and answers "Lost" to a request that was cut.
fn ollama(script: Vec<Step>) -> Story {
    let mut script = script.into_iter();
    let model = Mock::answering(move |request| match request {
        _ if request.tokens() > WINDOW => says("Lost"),
        _ if asks_for_summary(request) => says("Notes were read"),
        _ => script.next().unwrap_or(says("Done")),
    });
    Story::new(Wire::Chat, model.with_window(WINDOW))
}

fn name_the_provider(s: &mut Story) {
    let host = s.model.url().to_owned();
    s.set("CHATCLI_PROVIDER", "ollama");
    s.set("OLLAMA_HOST", host);
}

#[test]
fn a_growing_history_is_compacted_before_it_is_cut() {
    let mut s = ollama(vec![exec("cat notes"); 12]);
    name_the_provider(&mut s);
    s.write("notes", "a line of the notes\n".repeat(100));
    assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Done\n");
    let requests = s.model.requests();
    assert!(requests.iter().any(asks_for_summary));
    assert!(requests.iter().all(|request| request.tokens() <= WINDOW));
}

#[test]
fn the_reply_to_a_cut_request_is_not_used_even_under_another_provider() {
    let s = ollama(vec![exec("cat notes")]);
    s.write("notes", "a line of the notes\n".repeat(1200));
    assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Done\n");
    assert!(s.model.last_request().mentions("Notes were read"));
}

#[test]
fn a_prompt_that_cannot_fit_fails_and_names_the_setting() {
    let mut s = ollama(Vec::new());
    name_the_provider(&mut s);
    let failure = s.run(&["-p", &"word ".repeat(WINDOW)]).exits(1);
    assert_has(&failure.stderr, "OLLAMA_CONTEXT_LENGTH");
    assert_eq!(failure.stdout, "");
}
