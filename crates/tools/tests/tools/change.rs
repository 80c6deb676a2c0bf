use std::fs;

use serde_json::json;

use crate::Project;

#[tokio::test]
async fn an_edit_changes_the_edited_text_and_nothing_else() {
    let cases: [(&[u8], &str, &str, &[u8]); 10] = [
        (b"a\nb", "b", "c", b"a\nc"),
        (b"a\r\nb\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", b"A\r\nb\nc\r\nD\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc\n", "b\nc\n", b"b\nc\r\n"),
        (b"\xEF\xBB\xBFa\n", "a", "é", b"\xEF\xBB\xBF\xC3\xA9\n"),
        (b"\xFF\xFEa\0\r\0\n\0", "a\n", "b\n\n", b"\xFF\xFEb\0\r\0\n\0\r\0\n\0"),
        (b"\xFE\xFF\0a\0b", "b", "€", b"\xFE\xFF\0a\x20\xAC"),
        (b"caf\xE9 \x81 ol\xE9", "café", "thé €", b"th\xE9 \x80 \x81 ol\xE9"),
    ];
    for (before, old, new, after) in cases {
        let project = Project::new();
        project.put("f", before);
        let finished = project.call("edit", json!({"path": "f", "old": old, "new": new})).await;
        assert_eq!(project.get("f"), after, "{old:?}: {:?}", finished.output);
    }
}

#[tokio::test]
async fn a_refused_edit_says_why_and_leaves_the_file() {
    let large = "x".repeat(6 << 20);
    let cases: [(&[u8], &str, &str, bool, &str); 8] = [
        (b"a a a", "a", "b", false, "occurs 3 times"),
        (b"}\n}\n}", "}\n}", "b", false, "occurs 2 times"),
        (b"a", "b", "c", true, "does not occur"),
        (b"a", "a", "a", false, "are the same"),
        (b"\xE9 a", "a", "→", false, "has no `→`"),
        (b"a\0", "a", "b", false, "not a text file"),
        (b"a a", "a", &large, true, "limit of 10 MiB"),
        (&vec![b'a'; 11 << 20], "a", "b", true, "limit of 10 MiB"),
    ];
    for (before, old, new, all, reason) in cases {
        let project = Project::new();
        project.put("f", before);
        project
            .fails("edit", json!({"path": "f", "old": old, "new": new, "all": all}), reason)
            .await;
        assert!(project.get("f") == before);
    }
    Project::new().fails("edit", json!({"path": "f", "old": "a", "new": "b"}), "use `write`").await;
}

#[tokio::test]
async fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
    let project = Project::new();
    let edit = json!({"path": "./f", "old": "a", "new": "b", "all": true});
    let write = json!({"path": "f", "content": "mine"});
    project.put("f", "a");
    project.ok("read", json!({"path": "f"})).await;
    project.put("f", "a and theirs");
    project.fails("edit", edit.clone(), "read it again").await;
    project.fails("write", write.clone(), "read it again").await;
    assert_eq!(project.get("f"), b"a and theirs");

    project.ok("read", json!({"path": "f"})).await;
    assert_eq!(project.ok("edit", edit).await, "edited ./f in 2 places");
    project.ok("write", write.clone()).await;
    let again = project.call("write", write).await;
    assert_eq!((again.output.is_error, again.change), (false, None));
}

#[tokio::test]
async fn a_new_file_gets_its_folders_and_the_usual_mode() {
    let project = Project::new();
    project.put("usual", "");
    let finished = project.call("write", json!({"path": "c/a/../b/f", "content": "x"})).await;
    assert_eq!(finished.change.unwrap().before, None);
    assert_eq!(project.get("c/b/f"), b"x");
    let permissions = |name| project.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("c/b/f"), permissions("usual"));
}

#[tokio::test]
async fn a_read_only_file_is_refused() {
    let project = Project::new();
    project.put("f", "a");
    let mut permissions = project.path("f").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("f"), permissions).unwrap();
    project.fails("write", json!({"path": "f", "content": "b"}), "read-only").await;
    assert_eq!(project.get("f"), b"a");
}

#[tokio::test]
async fn a_plan_is_not_applied_over_a_change_that_came_first() {
    let project = Project::new();
    let tool = crate::read_call("write", &json!({"path": "f", "content": "mine"})).unwrap();
    for theirs in ["created", "replaced"] {
        let context = project.context();
        let outcome = tool.run(&context, &mut |_| {}).await;
        let tools::Outcome::Planned(plan) = outcome else { panic!("nothing is planned") };
        project.put("f", theirs);
        assert_eq!(plan.apply(&*tool, &context).await, None);
        assert_eq!(project.get("f"), theirs.as_bytes());
    }
}

#[tokio::test]
async fn a_write_keeps_how_the_text_is_stored() {
    let cases: [(&[u8], &str, &[u8]); 7] = [
        (b"\xEF\xBB\xBFa=1\r\nb=2\r\n", "a=1\nb=3\n", b"\xEF\xBB\xBFa=1\r\nb=3\r\n"),
        (b"\xEF\xBB\xBFa", "\u{feff}b", b"\xEF\xBB\xBFb"),
        (b"\xFF\xFEa\0\r\0\n\0", "b\nc", b"\xFF\xFEb\0\r\0\n\0c\0"),
        (b"caf\xE9\n", "thé\n", b"th\xE9\n"),
        (b"a\r\nb\nc\r\n", "a\nx\nc\nd\n", b"a\r\nx\nc\r\nd\r\n"),
        (b"a\r\n", "a\n", b"a\r\n"),
        (b"a\n", "a\r\n", b"a\r\n"),
    ];
    for (before, content, after) in cases {
        let project = Project::new();
        project.put("f", before);
        project.ok("write", json!({"path": "f", "content": content})).await;
        assert_eq!(project.get("f"), after, "{content:?}");
    }
    let project = Project::new();
    project.put("f", b"caf\xE9\r\n");
    let result = project.ok("write", json!({"path": "f", "content": "茶\n"})).await;
    assert!(result.contains("now in UTF-8"), "{result}");
    assert_eq!(project.get("f"), "茶\r\n".as_bytes());
}

#[tokio::test]
async fn a_change_tells_of_the_hard_link_that_it_splits() {
    let project = Project::new();
    project.put("a", "port=1");
    fs::hard_link(project.path("a"), project.path("b")).unwrap();
    let result = project.ok("edit", json!({"path": "a", "old": "1", "new": "2"})).await;
    assert!(result.contains("2 hard links"), "{result}");
    assert_eq!(project.ok("edit", json!({"path": "a", "old": "2", "new": "3"})).await, "edited a");
}

#[cfg(unix)]
#[tokio::test]
async fn extended_attributes_outlast_a_change_and_its_undoing() {
    let project = Project::new();
    let path = project.path("f");
    project.put("f", "a");
    xattr::set(&path, "user.tag", b"blue").unwrap();
    project.ok("edit", json!({"path": "f", "old": "a", "new": "b"})).await;
    project.ok("write", json!({"path": "f", "content": "c"})).await;
    assert!(tools::swap(&path, Some(b"c"), Some(b"a")).unwrap());
    assert_eq!(xattr::get(&path, "user.tag").unwrap().unwrap(), b"blue");
}
