//! Real commands in a real shell.
#![cfg(test)]

use std::{
    env, fs,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use platform::{
    Workplace,
    process::{Exit, Limit, Shell, Stream},
};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;
use tokio::{sync::Notify, time::timeout};

const PATIENCE: Duration = Duration::from_secs(60);
const AMPLE: Limit = Limit { time: PATIENCE, grace: Duration::ZERO };

/// Children in the shell's group, in a group of their own, in a session of their own, and
/// orphaned in a group of their own. Each holds the pipe `alive` open.
const FAMILY: &str = "exec 3>alive; sleep 100 &
    timeout 100 sh -c 'touch a; sleep 100' &
    setsid sh -c 'touch b; sleep 100' &
    (timeout 100 sh -c 'touch c; sleep 100' &)
    until [ -e a -a -e b -a -e c ]; do sleep 0.01; done; echo ready; wait";

fn workplace_in(directory: &Path) -> Workplace {
    let variables = [("PATH".into(), "/usr/bin:/bin".into())].into();
    Workplace { directory: directory.canonicalize().unwrap(), variables }
}

fn scratch() -> (TempDir, Workplace) {
    let folder = TempDir::new().unwrap();
    let workplace = workplace_in(folder.path());
    (folder, workplace)
}

async fn output(line: &str, workplace: &Workplace, limit: Limit) -> (Exit, String) {
    let mut bytes = Vec::new();
    let exit = Shell::new(line, workplace).run(limit, &mut |_, b| bytes.extend(b)).await;
    (exit.unwrap(), String::from_utf8(bytes).unwrap())
}

/// Makes the pipe `alive`. The future ends when all who opened it have died.
fn deaths(workplace: &Workplace) -> impl Future<Output = ()> + use<> {
    let path = workplace.directory.join("alive");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(fs::read(path).unwrap()));
    async { drop(timeout(PATIENCE, receiver).await.expect("a process survived").unwrap()) }
}

#[tokio::test]
async fn reports_output_and_how_the_shell_ended() {
    let (_folder, workplace) = scratch();
    for (line, exit, text) in [
        ("echo a; echo b >&2; echo c; exit 3", Exit::Code(3), "a\nb\nc\n"),
        ("[[ a == a ]] && printf bash", Exit::Code(0), "bash"),
        ("kill -9 $$", Exit::Signal(9), ""),
        ("exec >&- 2>&-; exit 4", Exit::Code(4), ""),
        ("yes | head -1", Exit::Code(0), "y\n"),
    ] {
        assert_eq!(output(line, &workplace, AMPLE).await, (exit, text.into()), "{line}");
    }
    assert_eq!(output("--version", &workplace, AMPLE).await.0, Exit::Code(127));
    assert_eq!(output("head -c 3000000 /dev/zero", &workplace, AMPLE).await.1.len(), 3_000_000);
}

#[tokio::test]
async fn separate_streams_are_told_apart() {
    let (_folder, workplace) = scratch();
    let mut seen = Vec::new();
    let on_output = &mut |stream, bytes: &[u8]| seen.push((bytes.to_vec(), stream));
    Shell::new("printf 1; printf 2 >&2", &workplace)
        .with_separate_streams()
        .run(AMPLE, on_output)
        .await
        .unwrap();
    seen.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(seen, [(b"1".to_vec(), Stream::Stdout), (b"2".to_vec(), Stream::Stderr)]);
}

#[tokio::test]
async fn only_the_workplace_is_inherited() {
    let (folder, mut workplace) = scratch();
    workplace.variables.extend([("MINE".into(), "1".into()), ("PAGER".into(), "less".into())]);
    let (_, text) = output("echo $MINE ${CARGO-unset} $PAGER $PWD", &workplace, AMPLE).await;
    assert_eq!(text, format!("1 unset cat {}\n", workplace.directory.display()));

    drop(folder);
    let error = Shell::new("true", &workplace).run(AMPLE, &mut |_, _| {}).await.unwrap_err();
    assert!(error.to_string().ends_with("is gone"), "{error}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn nothing_can_wait_for_a_person() {
    let (_folder, workplace) = scratch();
    let line = r#"read -r answer || echo no input; { : </dev/tty; } 2>/dev/null || echo no terminal
        read -r pid _ _ _ _ session _ </proc/$$/stat; [ $pid = $session ] && echo own session
        $EDITOR file && echo text | $PAGER"#;
    let (_, text) = output(line, &workplace, AMPLE).await;
    assert_eq!(text, "no input\nno terminal\nown session\ntext\n");
}

#[tokio::test]
async fn a_flood_does_not_starve_the_limit() {
    let (_folder, workplace) = scratch();
    let limit = Limit { time: Duration::from_millis(100), grace: Duration::ZERO };
    let exit = Shell::new("yes & yes >&2", &workplace)
        .with_separate_streams()
        .run(limit, &mut |_, _| {})
        .await;
    assert_eq!(exit.unwrap(), Exit::TimedOut);
}

#[tokio::test]
async fn a_flood_in_the_background_does_not_hold_the_call() {
    let (_folder, workplace) = scratch();
    let line = "yes & echo $! >pid; sleep 0.05";
    let exit = Shell::new(line, &workplace).run(AMPLE, &mut |_, _| {}).await;
    output("kill $(cat pid)", &workplace, AMPLE).await;
    assert_eq!(exit.unwrap(), Exit::Code(0));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn grace_lets_a_child_tidy_up_and_then_ends_the_stubborn() {
    let (_folder, workplace) = scratch();
    let deaths = deaths(&workplace);
    let line = r#"exec 3>alive; setsid sh -c 'trap "" TERM; sleep 100' &
        sh -c 'trap "sleep 0.1; echo unlocked; exit" TERM; sleep 100 & wait'; echo carried on"#;
    let limit = Limit { time: Duration::from_secs(2), grace: Duration::from_secs(2) };
    assert_eq!(output(line, &workplace, limit).await, (Exit::TimedOut, "unlocked\n".into()));
    deaths.await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn dropping_the_call_kills_the_whole_tree() {
    let (_folder, workplace) = scratch();
    let deaths = deaths(&workplace);
    let ready = Notify::new();
    let on_output = &mut |_, _: &[u8]| ready.notify_one();
    tokio::select! {
        exit = Shell::new(FAMILY, &workplace).run(AMPLE, on_output) => panic!("{exit:?}"),
        () = ready.notified() => {}
    }
    deaths.await;
}

/// Starts a copy of this test as the host, which leaves a server, loses its guard, and is killed
/// in the middle of a command.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_killed_host_takes_its_command_along_and_leaves_its_server() {
    if let Some(directory) = env::var_os("HOST_DIRECTORY") {
        return be_the_host(&workplace_in(directory.as_ref())).await;
    }
    let (_folder, workplace) = scratch();
    let deaths = deaths(&workplace);
    let mut host = Command::new(env::current_exe().unwrap())
        .args(["a_killed_host", "--nocapture"])
        .env("HOST_DIRECTORY", &workplace.directory)
        .process_group(0)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("ready")));
    kill_process_group(Pid::from_child(&host), Signal::KILL).unwrap();
    host.wait().unwrap();
    deaths.await;
    // This ends only if nothing else holds the host's output open.
    lines.for_each(drop);

    let asked = output("echo >request; cat reply", &workplace, AMPLE).await;
    assert_eq!(asked, (Exit::Code(0), "served\n".into()));
}

#[cfg(target_os = "linux")]
async fn be_the_host(workplace: &Workplace) {
    let find_guard = "pgrep -P $PPID -f ' guard$'";
    let first_guard = output(find_guard, workplace, AMPLE).await.1.trim().parse().unwrap();
    let first_guard = Pid::from_raw(first_guard).unwrap();
    kill_process(first_guard, Signal::KILL).unwrap();
    let until_dead =
        rustix::process::WaitIdOptions::EXITED | rustix::process::WaitIdOptions::NOWAIT;
    rustix::process::waitid(rustix::process::WaitId::Pid(first_guard), until_dead).unwrap();

    let server = "mkfifo request reply
        timeout 100 sh -c 'read _ <request; head -c 1000000 /dev/zero && echo served >reply' &";
    assert_eq!(output(server, workplace, AMPLE).await.0, Exit::Code(0));
    let on_output = &mut |_, bytes: &[u8]| print!("{}", String::from_utf8_lossy(bytes));
    Shell::new(FAMILY, workplace).run(AMPLE, on_output).await.unwrap();
}
