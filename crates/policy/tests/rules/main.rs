//! The policy through its public interface. Only `bash` runs lines, and only with stand-in programs.

#![cfg(unix)]
#![cfg(test)]

mod bash;
mod file;
mod limits;
mod lines;
mod parks;
mod paths;
mod reading;
mod spelling;

use std::{
    fs,
    path::{Path, PathBuf},
};

use policy::{Act, Action, Policy, Verdict};
use serde_json::json;
use tempfile::TempDir;

const FILE: &str = "coder_policy.json";

/// A home and a project, side by side.
struct World {
    home: PathBuf,
    project: PathBuf,
    root: TempDir,
}

impl World {
    /// Each rule is an action, a space and a pattern.
    fn new(rules: &[&str]) -> World {
        let root = TempDir::new().unwrap();
        let (home, project) = (root.path().join("home"), root.path().join("project"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        write_rules(&home, rules);
        World { home, project, root }
    }

    fn policy(&self) -> Policy {
        Policy::load(&self.home, &self.project, &policy::Grant::default()).unwrap()
    }

    #[track_caller]
    fn expect<'a>(&self, expected: Action, act: impl Fn(&'a str) -> Act<'a>, table: &[&'a str]) {
        let policy = self.policy();
        let wrong: Vec<_> = (table.iter().map(|text| (text, policy.judge(&[act(text)]))))
            .filter(|(_, verdict)| action(verdict) != expected)
            .map(|(text, verdict)| format!("{text:.200}  =>  {verdict:?}"))
            .collect();
        assert!(wrong.is_empty(), "expected {expected}:\n{}", wrong.join("\n"));
    }

    /// The rules that "always" would save.
    #[track_caller]
    fn suggestions(&self, act: Act<'_>) -> Vec<String> {
        match self.policy().judge(&[act]) {
            Verdict::Ask { rules, .. } => rules.iter().map(ToString::to_string).collect(),
            other => panic!("{act:?} was not asked about: {other:?}"),
        }
    }
}

fn write_rules(folder: &Path, rules: &[&str]) {
    let rules: Vec<_> = (rules.iter().map(|rule| rule.split_once(' ').unwrap()))
        .map(|(action, pattern)| json!({"pattern": pattern, "action": action}))
        .collect();
    fs::write(folder.join(FILE), json!({"rules": rules}).to_string()).unwrap();
}

fn action(verdict: &Verdict) -> Action {
    match verdict {
        Verdict::Allow { .. } => Action::Allow,
        Verdict::Ask { .. } => Action::Ask,
        Verdict::Deny { .. } => Action::Deny,
    }
}
