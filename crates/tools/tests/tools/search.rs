use serde_json::json;

use crate::Project;

#[tokio::test]
async fn finds_what_it_may_in_order() {
    let project = Project::new();
    project.put(".gitignore", "ignored.rs\n");
    for name in ["src/b.rs", "a.txt", ".ci/c.yml", ".git/config", "src/ignored.rs", ".env"] {
        project.put(name, "hay\r\nneedle\r\n");
    }
    project.put("binary", "\0\nneedle\n");
    let (a, b, c) = ("a.txt:2:needle\n", "src/b.rs:2:needle\n", ".ci/c.yml:2:needle\n");
    for (path, glob, text) in [
        (".", "", [c, a, b].concat().as_str()),
        (".", "*.rs", b),
        (".", "!*.rs", &[c, a].concat()),
        ("src", "", b),
        ("src", "src/*.rs", b),
        ("a.txt", "", a),
        (".", "*.go", "no matches\n"),
    ] {
        let arguments = json!({"pattern": "^ne+dle$", "path": path, "glob": glob});
        let found = project.ok("search", arguments).await;
        assert_eq!(found.replace(std::path::MAIN_SEPARATOR, "/"), text, "{path} {glob}");
    }
    project.fails("search", json!({"pattern": "n", "path": ".env"}), "kept out").await;
    project.fails("search", json!({"pattern": "n", "path": "absent"}), "os error 2").await;
    project.fails("search", json!({"pattern": "("}), "not a valid regex").await;
    project.fails("search", json!({"pattern": "n", "glob": "{"}), "`glob` is not valid").await;
}

#[tokio::test]
async fn output_is_bounded_and_says_so() {
    let project = Project::new();
    for line in ["é\n".to_owned(), "é".repeat(1000) + "\n"] {
        project.put("f", line.repeat(300));
        let text = project.ok("search", json!({"pattern": "é"})).await;
        assert!(text.len() <= 32 * 1024 && text.lines().count() <= 201);
        assert!(text.ends_with("narrow the pattern, path or glob]\n"));
    }
}

#[tokio::test]
async fn the_nearest_ignore_file_decides_and_only_in_its_own_folder() {
    let project = Project::new();
    project.put(".gitignore", "*.log\n/d/\n");
    project.put(".git/info/exclude", "own\n");
    project.put("a/.gitignore", "!kept.log\nx\n");
    for name in ["a/kept.log", "a/other.log", "a/x", "ab/x", "ab/kept.log", "d/x", "own"] {
        project.put(name, "needle\n");
    }
    let found = project.ok("search", json!({"pattern": "needle"})).await;
    assert_eq!(found.replace('\\', "/"), "a/kept.log:1:needle\nab/x:1:needle\n");
}
