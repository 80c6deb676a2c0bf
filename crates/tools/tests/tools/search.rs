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

#[tokio::test]
async fn ignore_files_stop_at_the_edge_of_a_repository() {
    // The working directory is always `work`.
    for (files, path) in [
        (&[".gitignore", "work/.git/HEAD"][..], "."),
        (&[".gitignore", "work/.git"], "sub"),
        (&[".gitignore"], "."),
        (&[".gitignore", ".git/HEAD"], "."),
        (&["work/.git/HEAD", "work/.gitignore"], "sub"),
    ] {
        let mut project = Project::new();
        files.iter().for_each(|name| project.put(name, "*\n"));
        project.put("work/sub/a.txt", "needle\n");
        project.workplace.directory.push("work");
        let found = project.ok("search", json!({"pattern": "needle", "path": path})).await;
        assert!(found.contains("a.txt:1:needle"), "{files:?}");
    }
    let project = Project::new();
    project.put(".gitignore", "*.txt\n");
    for name in ["plain/a.txt", "inner/.git", "inner/a.txt"] {
        project.put(name, "needle\n");
    }
    let found = project.ok("search", json!({"pattern": "needle"})).await;
    assert_eq!(found.replace('\\', "/"), "inner/a.txt:1:needle\n");
    let found = project.ok("search", json!({"pattern": "needle", "path": "plain"})).await;
    assert_eq!(found, "no matches\n");
}

#[tokio::test]
async fn finds_the_text_that_read_shows() {
    let project = Project::new();
    let utf16: Vec<_> = "\u{feff}café=41\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [&b"caf\xE9=41\n"[..], "\u{feff}café=41".as_bytes(), &utf16] {
        project.put("menu", bytes);
        assert_eq!(project.ok("search", json!({"pattern": "^café.*1$"})).await, "menu:1:café=41\n");
    }
}

#[tokio::test]
async fn a_long_line_shows_its_matches_wherever_they_are() {
    let project = Project::new();
    let code = "é=1;".repeat(4000);
    project.put("app.js", format!("{code}apiHost='h-41';{code}apiHost='h-42'"));
    for (pattern, part) in [
        ("apiHost", "é=1;apiHost='h-41';é=1;"),
        ("apiHost", "é=1;apiHost='h-42'\n"),
        (".*h-41", "apiHost='h-41'"),
        ("é", "… [more matches in this line]"),
    ] {
        let found = project.ok("search", json!({ "pattern": pattern })).await;
        assert!(found.contains(part) && found.len() < 1500, "{pattern}: {found}");
    }
}
