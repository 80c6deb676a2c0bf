//! Real commands in a real shell.
#![cfg(unix)]
#![cfg(test)]

#[cfg(target_os = "linux")]
mod trees;

use std::{path::Path, time::Duration};

use platform::{
    Workplace,
    process::{Exit, Limit, Shell, Stream},
};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);
const AMPLE: Limit = Limit { time: PATIENCE, grace: Duration::ZERO };

fn workplace_in(directory: &Path) -> Workplace {
    let variables = [("PATH".into(), "/usr/bin:/bin".into())].into();
    Workplace {
        directory: directory.canonicalize().unwrap(),
        variables,
        secrets: Default::default(),
        sandbox: None,
    }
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
async fn input_of_any_size_arrives_and_need_not_be_read() {
    let (_folder, workplace) = scratch();
    for (line, expected) in [("wc -c", "1000000"), ("echo unread", "unread")] {
        let (input, mut output) = (vec![b'x'; 1_000_000], Vec::new());
        let shell = Shell::new(line, &workplace).with_input(&input);
        let exit = shell.run(AMPLE, &mut |_, bytes| output.extend(bytes)).await.unwrap();
        assert_eq!((exit, output.trim_ascii()), (Exit::Code(0), expected.as_bytes()));
    }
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
