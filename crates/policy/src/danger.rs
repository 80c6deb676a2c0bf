//! Commands and variables that a broad allow does not cover.

use crate::shell::{base_name, git_subcommand, has_option};

#[rustfmt::skip]
const STEERING_VARIABLES: &[&str] = &[
    "BASHOPTS", "BASH_ALIASES", "BASH_CMDS", "BASH_ENV", "BROWSER", "CC", "CDPATH", "CXX", "EDITOR",
    "ENV", "GOFLAGS", "HOME", "IFS", "JAVA_TOOL_OPTIONS", "LESSOPEN", "MAKEFILES", "MAKEFLAGS",
    "MANPAGER", "NODE_OPTIONS", "NODE_PATH", "PAGER", "PATH", "PERL5LIB", "PERL5OPT",
    "PROMPT_COMMAND", "PS4", "PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP", "RUBYLIB", "RUBYOPT",
    "RUSTC", "RUSTC_WORKSPACE_WRAPPER", "RUSTC_WRAPPER", "SHELL", "SHELLOPTS", "SSH_ASKPASS",
    "SUDO_ASKPASS", "VISUAL", "XDG_CONFIG_HOME", "ZDOTDIR",
];

/// Whether setting this variable can make an allowed command run other code.
pub(crate) fn steers_programs(variable: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| variable.starts_with(prefix));
    STEERING_VARIABLES.contains(&variable)
        || starts(&["LD_", "DYLD_", "BASH_FUNC_"])
        || (starts(&["CARGO_TARGET_"]) && variable.ends_with("_RUNNER"))
        || (starts(&["GIT_"]) && !starts(&["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_TERMINAL_"]))
}

/// What makes this command plainly destructive, if anything does.
pub(crate) fn of(words: &[impl AsRef<str>]) -> Option<&'static str> {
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
        "git" => return of_git(arguments),
        _ => return None,
    })
}

fn of_git(words: &[impl AsRef<str>]) -> Option<&'static str> {
    let (global, rest) = words.split_at(git_subcommand(words));
    let configures = |word: &str| {
        word == "-c" || word.starts_with("--config-env") || word.starts_with("--exec-path=")
    };
    let steering =
        global.iter().any(|word| configures(word.as_ref())).then_some("can change what git runs");
    let Some((subcommand, arguments)) = rest.split_first() else { return steering };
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
        _ => return steering,
    })
}
