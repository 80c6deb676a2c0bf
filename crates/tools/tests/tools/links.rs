use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use crate::Project;

#[tokio::test]
async fn the_run_bit_and_a_symlink_survive() {
    let project = Project::new();
    project.put("bin/run", "old");
    fs::set_permissions(project.path("bin/run"), Permissions::from_mode(0o751)).unwrap();
    symlink("bin/run", project.path("link")).unwrap();
    let finished = project.call("edit", json!({"path": "link", "old": "old", "new": "new"})).await;
    assert_eq!(finished.change.unwrap().path, project.path("bin/run"));
    assert_eq!(project.get("bin/run"), b"new");
    assert!(project.path("link").is_symlink());
    assert_eq!(project.path("link").metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(fs::read_dir(project.path("bin")).unwrap().count(), 1);
}

#[tokio::test]
async fn paths_land_where_the_system_would_take_them() {
    let project = Project::new();
    project.put("deep/inner/keep", "");
    for (link, target) in [("short", "deep/inner"), ("dangling", "short/../new"), ("loop", "loop")]
    {
        symlink(target, project.path(link)).unwrap();
    }
    project.ok("write", json!({"path": "dangling", "content": "x"})).await;
    assert_eq!(project.get("deep/new"), b"x");
    project.fails("write", json!({"path": "loop", "content": "x"}), "form a loop").await;
    project.fails("write", json!({"path": "deep", "content": "x"}), "not a regular file").await;
}

#[tokio::test]
async fn a_search_does_not_reach_secrets_through_a_link() {
    let project = Project::new();
    project.put(".env", "needle\n");
    symlink(".env", project.path("link")).unwrap();
    assert_eq!(project.ok("search", json!({"pattern": "needle"})).await, "no matches\n");
    project.fails("search", json!({"pattern": "needle", "path": "link"}), "kept out").await;
}
