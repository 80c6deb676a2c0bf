//! What both examples need: a chatcli to run in a scratch folder, and a tidy end after Ctrl-C.

use std::{
    env,
    error::Error,
    process::ExitCode,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use testkit::Sandbox;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// How often a waiting example looks again.
pub const TICK: Duration = Duration::from_millis(20);

/// With this variable set an example is chatcli itself, so it needs no other build.
const AS_CHATCLI: &str = "CHATCLI_EXAMPLE_AGENT";

/// The signal that asked for the end, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A signal only makes the next [`pause`] fail, so that `example` drops what it has made.
pub fn run(example: fn() -> Result) -> ExitCode {
    if env::var_os(AS_CHATCLI).is_some() {
        return chatcli::main();
    }
    let Err(error) = catch_signals().and_then(|()| example()) else { return ExitCode::SUCCESS };
    match SIGNAL.load(Ordering::Relaxed) {
        0 => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        signal => ExitCode::from(128 + signal as u8),
    }
}

/// A scratch home and project, whose chatcli gets none of the user's variables but `PATH`.
pub fn sandbox() -> Result<Sandbox> {
    let mut sandbox = Sandbox::without_model(env::current_exe()?);
    sandbox.set(AS_CHATCLI, "1");
    Ok(sandbox)
}

pub fn pause(time: Duration) -> Result {
    let start = Instant::now();
    while SIGNAL.load(Ordering::Relaxed) == 0 {
        if start.elapsed() >= time {
            return Ok(());
        }
        thread::sleep(TICK);
    }
    Err("interrupted".into())
}

fn catch_signals() -> Result {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    Ok(())
}
