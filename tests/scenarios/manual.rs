//! Completions, the manual page, and the docs' list of variables.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use crate::story::*;

#[test]
fn completions_and_the_page_need_no_home() {
    let s = story([]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(&s.run(&["completions", shell]).exits(0).stdout, "cancel-park");
    }
    assert_has(&s.run(&["man"]).exits(0).stdout, "chatcli session fork FROM TO");
    assert!(!s.home().exists());
}

#[test]
fn a_stray_word_is_told_where_it_belongs() {
    let s = story([]);
    assert_has(&s.run(&["fix"]).exits(2).stderr, "after -p");
    assert_has(&s.run(&["-c", "3e06"]).exits(2).stderr, "--continue=");
    assert_lacks(&s.run(&["session", "lst"]).exits(2).stderr, "after -p");
}

#[test]
fn help_offers_the_flags_of_a_run_only_where_they_work() {
    let s = story([]);
    for command in [
        "wait",
        "resume abcd",
        "approve abcd",
        "deny abcd",
        "parked",
        "status",
        "jobs",
        "jobs list",
        "session list",
        "config security rules",
        "cancel-park abcd",
        "man",
    ] {
        let run =
            |flags: &[&str]| s.run(&[&command.split(' ').collect::<Vec<_>>(), flags].concat());
        let help = run(&["--help"]).exits(0).stdout;
        let works = !run(&["--no-wait"]).stderr.contains("go with -p");
        for flag in ["--no-wait", "--detach", "--output"] {
            assert_eq!(help.contains(flag), works, "{command} {flag}");
        }
        assert_ne!(run(&["--output", "text"]).code, Some(2), "{command}");
    }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("a folder").flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// The variables that the files name after `mark`, leaving out those that only tests can set.
fn variables_in(folders: &[&str], mark: char) -> BTreeSet<String> {
    let own = "CHATCLI|HISTORY|LLM|ANTHROPIC|OPENAI|GEMINI|GOOGLE|OPENROUTER|XAI|DEEPSEEK|OLLAMA";
    let name = Regex::new(&format!("{mark}((?:{own})_[A-Z_]*[A-Z])\\b")).expect("a regex");
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut names = BTreeSet::new();
    for file in folders.iter().flat_map(|folder| files_below(&root.join(folder))) {
        let is_for_developers =
            ["performance.md", "reliability.md"].iter().any(|page| file.ends_with(page));
        if let (Ok(text), false) = (fs::read_to_string(&file), is_for_developers) {
            names.extend(name.captures_iter(&text).map(|found| found[1].to_owned()));
        }
    }
    names
}

#[test]
fn the_docs_name_the_variables_that_the_code_reads_and_no_others() {
    let code = variables_in(
        &["src", "crates/agent/src", "crates/providers/src", "crates/platform/src/process"],
        '"',
    );
    let docs = variables_in(&["docs"], '`');
    let differences: Vec<_> = code.symmetric_difference(&docs).collect();
    // This one is Ollama's own.
    assert_eq!(differences, ["OLLAMA_CONTEXT_LENGTH"]);
}
