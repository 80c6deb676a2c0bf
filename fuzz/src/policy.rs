//! Shell lines, paths and patterns. Nothing is run.

use std::{env, fs, panic, sync::LazyLock};

use policy::{Act, Grant, Pattern, Policy, Verdict};
use serde_json::json;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !policy::is_contained(panic) {
            abort(panic);
        }
    }));
    let [home, project] = ["home", "project"].map(|name| env::current_dir().unwrap().join(name));
    let rules = [("allow", "@coder"), ("deny", "halt"), ("deny", "@coder write --file prod/")]
        .map(|(action, pattern)| json!({"action": action, "pattern": pattern}));
    fs::create_dir_all(&home).unwrap();
    fs::create_dir_all(&project).unwrap();
    fs::write(home.join("coder_policy.json"), json!({ "rules": rules }).to_string()).unwrap();
    Policy::load(&home, &project, &Grant::default()).unwrap()
});

/// With no rule, so that only a line that looks is allowed.
static LOOKING: LazyLock<Policy> = LazyLock::new(|| {
    let [home, project] = ["empty", "project"].map(|name| env::current_dir().unwrap().join(name));
    fs::write(project.join(".env"), "").unwrap();
    let variables = [("PATH".to_owned(), "/usr/bin:/bin".to_owned())].into();
    Policy::load(&home, &project, &Grant { variables, ..Grant::default() }).unwrap()
});

pub fn check(text: &str) {
    let denies = |act: Act| matches!(POLICY.judge(&[act]), Verdict::Deny { .. });
    assert!(denies(Act::Exec(&format!("halt\n{text}"))));

    // In a here-document that the line leaves open, a command is only text.
    let appended = format!("{text}\n\nhalt");
    assert!(denies(Act::Exec(&appended)) || (text.contains("<<") && !allows(Act::Exec(text))));

    assert!(text.contains("..") || !allows(Act::Write(&format!("prod/{text}"))));
    let looks = |line: &str| matches!(LOOKING.judge(&[Act::Exec(line)]), Verdict::Allow { .. });
    assert!(looks("ls"));
    assert!(!looks(&format!("ls {text}\n\ntouch a")) || text.contains("<<"));
    for start in ["cat .env", "grep -e a .e*", "sort -o a", "git diff --output=a", "find . -delete"]
    {
        assert!(!looks(&format!("{start} {text}")));
    }

    if let Ok(pattern) = text.parse::<Pattern>() {
        assert_eq!(pattern.to_string().parse::<Pattern>().unwrap(), pattern);
    }
}

fn allows(act: Act) -> bool {
    matches!(POLICY.judge(&[act]), Verdict::Allow { .. })
}
