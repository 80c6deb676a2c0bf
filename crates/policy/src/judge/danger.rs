//! Commands that a broad allow rule does not cover.

use crate::shell::{base_name, git_subcommand, has_option};

const RECONFIGURES: &str = "can change what git runs";

/// What makes this command plainly destructive, if anything does.
pub(super) fn of(words: &[impl AsRef<str>]) -> Option<&'static str> {
    let (name, arguments) = words.split_first()?;
    let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
    let any = |test: fn(&str) -> bool| arguments.iter().any(|word| test(word.as_ref()));
    Some(match base_name(name.as_ref()) {
        "sudo" | "doas" | "su" | "pkexec" => "runs as another user",
        "rm" if has(&["-r", "-R", "--recursive"]) => "deletes folders",
        "find" if any(|word| word == "-delete") => "deletes what it finds",
        "rsync" if any(|word| word.starts_with("--del")) => "deletes files",
        "chmod" | "chown" | "chgrp" if has(&["-R", "--recursive"]) => "changes a whole tree",
        "dd" if any(|word| word.starts_with("of=")) => "overwrites a file or disk",
        "shred" | "wipefs" | "fdisk" | "parted" | "mkswap" => "can destroy data",
        name if name.starts_with("mkfs") => "formats a disk",
        "shutdown" | "reboot" | "halt" | "poweroff" => "stops the machine",
        "hash" if has(&["-p"]) => "changes which program a name runs",
        "chatcli"
            if any(|word| word == "schedule")
                && any(|word| matches!(word, "add" | "resume" | "run")) =>
        {
            "starts tasks that outlive this one"
        }
        "git" => return of_git(arguments),
        _ => return None,
    })
}

/// Like [`of`], in the sandbox, where it does not matter which program git runs.
pub(super) fn despite_sandbox(words: &[impl AsRef<str>]) -> Option<&'static str> {
    // An alias could stand for a hard reset.
    let has_alias = || words.iter().any(|word| word.as_ref().to_lowercase().contains("alias."));
    of(words).filter(|concern| *concern != RECONFIGURES || has_alias())
}

/// Whether a rule's words are a destructive command with operands, so that more words destroy more.
#[rustfmt::skip]
pub(super) fn names_targets(words: &[String]) -> bool {
    let Some((name, arguments)) = words.split_first() else { return false };
    let after = |verbs: &[&str]| {
        arguments.iter().position(|word| verbs.contains(&word.as_str())).map(|verb| verb + 1)
    };
    let start = match base_name(name) {
        "rm" | "rmdir" | "unlink" | "mv" | "truncate" | "kill" | "pkill" | "killall" | "dropdb" => Some(0),
        "git" => after(&["rm", "mv", "remove", "-d", "--delete"]),
        "kubectl" | "oc" | "helm" | "terraform" | "tofu" | "pulumi" | "docker" | "podman" | "gh"
        | "aws" | "gcloud" | "gsutil" | "az" | "systemctl" | "apt" | "apt-get" => after(&[
            "delete", "destroy", "drain", "kill", "purge", "rb", "remove", "rm", "rmi", "stop", "uninstall",
        ]),
        _ => None,
    };
    start.is_some_and(|start| (start..arguments.len()).any(|index| {
        // `words[index]` is the word before, which may be an option that takes this as its value.
        let is_value = matches!(words[index].as_str(), "-s" | "--size" | "--signal" | "--namespace");
        !arguments[index].starts_with('-') && !is_value || arguments[index].starts_with("-target")
    }))
}

fn of_git(words: &[impl AsRef<str>]) -> Option<&'static str> {
    let (global, rest) = words.split_at(git_subcommand(words));
    let configures = |word: &str| {
        word == "-c" || word.starts_with("--config-env") || word.starts_with("--exec-path=")
    };
    let reconfigured = global.iter().any(|word| configures(word.as_ref())).then_some(RECONFIGURES);
    let Some((subcommand, arguments)) = rest.split_first() else { return reconfigured };
    let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
    let any = |test: fn(&str) -> bool| arguments.iter().any(|word| test(word.as_ref()));
    Some(match subcommand.as_ref() {
        "push"
            if has(&["-f", "--force", "--force-with-lease", "--mirror"])
                || any(|word| word.starts_with('+')) =>
        {
            "is a forced push"
        }
        "push" if has(&["-d", "--delete", "--prune"]) || any(|word| word.starts_with(':')) => {
            "deletes remote branches"
        }
        "reset" if has(&["--hard"]) => "is a hard reset",
        "clean" if has(&["-f", "--force"]) => "deletes untracked files",
        "checkout" | "switch" | "restore"
            if has(&["-f", "--force", "--discard-changes"]) || any(|word| word == ".") =>
        {
            "discards changes"
        }
        "checkout" if any(|word| word == "--") => "discards changes",
        "restore" if !has(&["-S", "--staged"]) || has(&["-W", "--worktree"]) => "discards changes",
        "branch" if has(&["-D"]) || (has(&["-d", "--delete"]) && has(&["-f", "--force"])) => {
            "deletes unmerged work"
        }
        "stash" if any(|word| word == "clear") => "deletes every stash",
        "stash" if any(|word| word == "drop") => "deletes a stash",
        _ => return reconfigured,
    })
}
