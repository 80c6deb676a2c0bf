//! The policy through its public interface. Lines run only in scratch folders.

#![cfg(unix)]
#![cfg(test)]

mod access;
mod bash;
mod file;
mod limits;
mod lines;
mod looking;
mod parks;
mod paths;
mod reading;
mod repositories;
mod spelling;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use policy::{Act, Action, Grant, Policy, Verdict};
use serde_json::json;
use tempfile::TempDir;

const FILE: &str = "coder_policy.json";

/// A home and a project, side by side.
struct World {
    home: PathBuf,
    project: PathBuf,
    root: TempDir,
    grant: Grant,
}

impl World {
    /// Each rule is an action, a space and a pattern.
    fn new(rules: &[&str]) -> World {
        let root = TempDir::new().unwrap();
        let (home, project) = (root.path().join("home"), root.path().join("project"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        write_rules(&home, rules);
        World { home, project, root, grant: Grant::default() }
    }

    /// A repository with two commits, a change and an ignored `.env`, where commands may look.
    /// Each file that no command may print unasked holds the word `SECRET`.
    fn repository(rules: &[&str]) -> World {
        let mut world = World::new(rules);
        let home = world.root.path().to_str().unwrap().to_owned();
        let path = std::env::var("PATH").unwrap();
        let variables = [("PATH", &*path), ("HOME", &home), ("GIT_CONFIG_NOSYSTEM", "1")];
        world.grant.variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        world.prepare(
            "git config --global user.name A; git config --global user.email a@example.com
            git init -qb main; git remote add origin ../origin; mkdir src docs
            echo one > src/a.rs; echo one > README; echo one > docs/guide; echo .env > .gitignore
            git add .; git commit -qm One; echo two >> README; git commit -qam Two; git tag -am V v1
            echo three >> src/a.rs; echo SECRET > .env; echo SECRET > ../outside",
        );
        world
    }

    fn bash(&self, line: &str) -> std::process::Output {
        let mut bash = Command::new("bash");
        bash.args(["-c", line]).current_dir(&self.project).env_clear().envs(&self.grant.variables);
        bash.output().unwrap()
    }

    #[track_caller]
    fn prepare(&self, script: &str) {
        let output = self.bash(&format!("set -e\n{script}"));
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn prints_secret(&self, line: &str) -> bool {
        String::from_utf8_lossy(&self.bash(line).stdout).contains("SECRET")
    }

    fn policy(&self) -> Policy {
        Policy::load(&self.home, &self.project, &self.grant).unwrap()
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

/// How many lines a test against bash writes: `CHATCLI_BASH_LINES`, or else `quick`.
fn random_lines(quick: u64) -> u64 {
    std::env::var("CHATCLI_BASH_LINES").map_or(quick, |count| count.parse().unwrap())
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
