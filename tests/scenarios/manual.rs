//! Completions, the manual page, and the docs' links and list of variables.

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
        let is_for_developers = file.starts_with(root.join("docs/internals"));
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

/// A page without its blocks of code, in which `#` and `](` mean something else.
fn prose_of(page: &Path) -> String {
    fs::read_to_string(page).expect("a page").split("```").step_by(2).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors_of(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    prose_of(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// The pages of the manual, and those beside the README.
fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = files_below(&root.join("docs"));
    pages.retain(|file| file.extension().is_some_and(|it| it == "md"));
    pages.extend(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    pages
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&prose_of(&page)) {
            let file =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has = |anchor: &str| anchors_of(&file).iter().any(|it| it == anchor);
            if !file.exists() || found.get(2).is_some_and(|anchor| !has(anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let index = prose_of(&docs.join("README.md"));
    for folder in ["guide", "reference", "internals"] {
        for page in files_below(&docs.join(folder)) {
            assert_has(&index, &format!("({folder}/{})", page.file_name().unwrap().display()));
        }
    }
}
