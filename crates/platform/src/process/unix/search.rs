//! Finding processes by what their environment holds.

use rustix::process::Pid;

/// Those that were started with `assignment`, which is `NAME=VALUE`.
#[cfg(target_os = "linux")]
pub fn started_with(assignment: &str) -> Vec<Pid> {
    use std::fs;

    let if_it_matches = |process: fs::DirEntry| {
        let pid = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(process.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).any(|it| it == assignment.as_bytes()).then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(if_it_matches).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn started_with(assignment: &str) -> Vec<Pid> {
    let ps = std::process::Command::new("/bin/ps").args(["-AEww", "-o", "pid=,command="]).output();
    let if_it_matches = |row: &str| {
        let mut words = row.split_whitespace();
        let pid = Pid::from_raw(words.next()?.parse().ok()?)?;
        words.any(|it| it == assignment).then_some(pid)
    };
    let table = ps.map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&table).lines().filter_map(if_it_matches).collect()
}
