use serde_json::json;

use crate::Project;

#[tokio::test]
async fn gives_the_exit_code_and_plain_output() {
    let project = Project::new();
    for (cmd, text, is_error) in [
        ("true", "exit code: 0", false),
        ("echo out; echo err >&2; exit 2", "exit code: 2\nout\nerr\n", true),
        ("kill -9 $$", "exit code: 137 (killed by signal 9)", true),
        (r"printf '\033[31mred\033]0;title\007\r\n'", "exit code: 0\nred\n", false),
        ("cat; echo no input", "exit code: 0\nno input\n", false),
    ] {
        let output = project.call("exec", json!({ "cmd": cmd })).await.output;
        assert_eq!((output.text.as_str(), output.is_error), (text, is_error));
    }
}

#[tokio::test]
async fn a_flood_of_binary_bytes_is_cut_to_its_ends() {
    let cmd = r"echo first; head -c 5000000 /dev/zero | LC_ALL=C tr '\0' '\377'; echo last";
    let text = Project::new().ok("exec", json!({ "cmd": cmd })).await;
    assert!(text.contains("iconv.]\nfirst\n?") && text.ends_with("?last\n"));
    assert!(text.contains("\n[4967243 bytes left out]\n"));
    assert!(text.len() < 33_000);
}

#[tokio::test]
async fn a_server_outlives_its_call() {
    let project = Project::new();
    project.ok("exec", json!({"cmd": "sleep 100 & echo $! >pid", "timeout": 50})).await;
    project.ok("exec", json!({"cmd": "kill $(cat pid)"})).await;
}

#[tokio::test]
async fn the_time_limit_points_to_park() {
    Project::new().fails("exec", json!({"cmd": "sleep 100", "timeout": 0.05}), "use `park`").await;
}
