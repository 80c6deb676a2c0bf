use serde_json::json;

use crate::Project;

#[tokio::test]
async fn shows_the_wanted_lines() {
    let cases: [(&[u8], usize, usize, &str); 8] = [
        (b"a\r\n\nc", 0, 0, "1\ta\n2\t\n3\tc\n"),
        (b"a\nb\nc\n", 2, 1, "2\tb\n[there is more; read on with offset 3]"),
        (b"a\nb\nc\n", 2, 2, "2\tb\n3\tc\n"),
        (b"", 0, 0, "(empty)"),
        (b"\xEF\xBB\xBFa", 0, 0, "1\ta\n"),
        (b"\xFF\xFEa\0\n\0b\0", 0, 0, "1\ta\n2\tb\n"),
        (b"caf\xE9", 0, 0, "1\tcafé\n"),
        (b"\x7FELF\0", 0, 0, "f is a binary file of 5 bytes"),
    ];
    let project = Project::new();
    for (bytes, offset, limit, text) in cases {
        project.put("f", bytes);
        assert_eq!(
            project.ok("read", json!({"path": "f", "offset": offset, "limit": limit})).await,
            text
        );
    }
    project.put("f", "a\nb");
    project.fails("read", json!({"path": "f", "offset": 3}), "the last line is 2").await;
}

#[tokio::test]
async fn pages_are_bounded_and_miss_no_line() {
    let project = Project::new();
    project.put("f", (1..=9000).map(|n| format!("line {n}\n")).collect::<String>());
    let (mut all, mut offset) = (String::new(), Some("1".to_owned()));
    while let Some(from) = offset {
        let page = project.ok("read", json!({"path": "f", "offset": from})).await;
        assert!(page.len() <= 32 * 1024);
        let (lines, next) =
            page.split_once("[there is more; read on with offset ").unwrap_or((&page, ""));
        all += lines;
        offset = next.strip_suffix(']').map(Into::into);
    }
    assert_eq!(all, (1..=9000).map(|n| format!("{n}\tline {n}\n")).collect::<String>());
}

#[tokio::test]
async fn a_huge_line_is_cut_to_its_ends() {
    let project = Project::new();
    project.put("f", format!("start{}end\nnext\n", "€".repeat(4 << 20)));
    let text = project.ok("read", json!({"path": "f"})).await;
    assert!(text.starts_with("1\tstart€") && text.ends_with("€end\n2\tnext\n"));
    assert!(text.contains(" bytes left out] €") && text.len() < 5000);
}

#[cfg(unix)]
#[tokio::test]
async fn lists_folders_and_refuses_pipes() {
    let project = Project::new();
    project.ok("exec", json!({"cmd": "mkdir src; touch .hidden; mkfifo pipe"})).await;
    assert_eq!(project.ok("read", json!({"path": "."})).await, ".hidden\npipe\nsrc/\n");
    project.fails("read", json!({"path": "pipe"}), "not a regular file").await;
    project.fails("read", json!({"path": "absent"}), "cannot read absent: No such file").await;
}
