//! Variables that change which code a program runs.

#[rustfmt::skip]
const LOADING_CODE: &[&str] = &[
    "BASHOPTS", "BASH_ALIASES", "BASH_CMDS", "BASH_ENV", "BROWSER", "CC", "CDPATH", "CXX", "EDITOR",
    "ENV", "GOFLAGS", "HOME", "IFS", "JAVA_TOOL_OPTIONS", "LESSOPEN", "MAKEFILES", "MAKEFLAGS",
    "MANPAGER", "NODE_OPTIONS", "NODE_PATH", "PAGER", "PATH", "PERL5LIB", "PERL5OPT",
    "PROMPT_COMMAND", "PS4", "PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP", "RUBYLIB", "RUBYOPT",
    "RUSTC", "RUSTC_WORKSPACE_WRAPPER", "RUSTC_WRAPPER", "SHELL", "SHELLOPTS", "SSH_ASKPASS",
    "SUDO_ASKPASS", "VISUAL", "XDG_CONFIG_HOME", "ZDOTDIR",
];

/// Whether setting this variable can make an allowed command run other code.
pub(super) fn changes_what_runs(variable: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| variable.starts_with(prefix));
    LOADING_CODE.contains(&variable)
        || starts(&["LD_", "DYLD_", "BASH_FUNC_"])
        || (starts(&["CARGO_TARGET_"]) && variable.ends_with("_RUNNER"))
        || (starts(&["GIT_"]) && !starts(&["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_TERMINAL_"]))
}
