//! Stopping all that a command started. The commands use Linux's `setsid` and `timeout`.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::{sync::Notify, time::timeout};

use super::*;

/// Children in the shell's group, in a group of their own, in a session of their own, and
/// orphaned in a group of their own. Each holds the pipe `alive` open.
const FAMILY: &str = "exec 3>alive; sleep 100 &
    timeout 100 sh -c 'touch a; sleep 100' &
    setsid sh -c 'touch b; sleep 100' &
    (timeout 100 sh -c 'touch c; sleep 100' &)
    until [ -e a -a -e b -a -e c ]; do sleep 0.01; done; echo ready; wait";

/// Makes the pipe `alive`. The future ends when all who opened it have died.
fn deaths(workplace: &Workplace) -> impl Future<Output = ()> + use<> {
    let path = workplace.directory.join("alive");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(fs::read(path).unwrap()));
    async { drop(timeout(PATIENCE, receiver).await.expect("a process survived").unwrap()) }
}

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
