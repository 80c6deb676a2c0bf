//! Places where a test can make the program fail. Other builds have no trace of them.

/// Does work whose effect outlasts this process, with a [`point`] before it and one after it.
pub fn around<T>(effect: &str, work: impl FnOnce() -> T) -> T {
    point(format_args!("before {effect}"));
    let outcome = work();
    point(format_args!("after {effect}"));
    outcome
}

#[cfg(not(feature = "faults"))]
pub fn point(_name: impl std::fmt::Display) {}

/// Panics if `CHATCLI_PANIC_AT` holds this name.
///
/// If `CHATCLI_POINTS` names a file, each pass adds a line such as `wait: after commit #3` to it:
/// the third time that any `chatcli wait` came by. At the line in `CHATCLI_DIE_AT`, the process
/// gets SIGKILL.
#[cfg(feature = "faults")]
pub fn point(name: impl std::fmt::Display) {
    use std::{
        env,
        fs::File,
        io::{self, Write},
    };

    let is_in = |variable, text: &str| env::var_os(variable).is_some_and(|value| value == text);
    assert!(!is_in("CHATCLI_PANIC_AT", &name.to_string()), "asked to at {name}");
    let Some(path) = env::var_os("CHATCLI_POINTS") else { return };
    let pass = || -> io::Result<()> {
        let mut passed = File::options().create(true).read(true).append(true).open(path)?;
        passed.lock()?;
        let place = format!("{}: {name} #", env::args().nth(1).unwrap_or_default());
        let earlier = io::read_to_string(&passed)?;
        let count = earlier.lines().filter(|line| line.starts_with(&place)).count() + 1;
        let line = format!("{place}{count}");
        passed.write_all(format!("{line}\n").as_bytes())?;
        if is_in("CHATCLI_DIE_AT", &line) {
            #[cfg(unix)]
            rustix::process::kill_process(
                rustix::process::getpid(),
                rustix::process::Signal::KILL,
            )?;
            #[cfg(windows)]
            std::process::abort();
        }
        passed.unlock()
    };
    pass().expect("the list of points can be kept");
}
