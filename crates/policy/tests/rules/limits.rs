use policy::{
    Act::{self, Exec},
    Action::{Allow, Ask, Deny},
    Verdict,
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{World, action};

fn nest(open: &str, close: &str, levels: usize) -> String {
    format!("{}a{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn past_the_limits_a_line_is_asked_about_or_refused() {
    let lines = [
        "a".repeat((64 << 10) + 1),
        nest("a $(", ")", 65),
        nest("{ ", "; }", 65),
        nest("env ", "", 65),
        nest("eval ", "", 65),
        nest("$(", ")", 20_000),
        nest("${a:-", "}", 2_000),
        nest("(", "", 60_000),
        nest("( ", "; a", 40),
        nest("case a in a) ", "\nesac", 40),
        nest("if echo fi; then ", "; fi", 2_000),
        nest("coproc ", "", 9_000),
        format!("[[ {} ]]", nest("! ", "", 30_000)),
        format!("a[{}=1", nest("${a[", "]}", 30)),
    ];
    let lines = lines.each_ref().map(String::as_str);
    World::new(&["allow @coder exec"]).expect(Ask, Exec, &lines);
    World::new(&["allow @coder exec", "deny rm"]).expect(Deny, Exec, &lines);
}

#[test]
fn within_the_limits_a_line_is_judged() {
    let lines = [
        "a".repeat(64 << 10),
        nest("a $(", ")", 64),
        nest("a \"b $(", ")\"", 40),
        nest("{ ", "; }", 64),
        "if a; then (b); fi\n".repeat(1_000),
        format!("cat <<'E'\n{}E\na $(b)", "if (v) { cout << \"it's\" << x; }\n".repeat(1_000)),
        format!("[[ {} ]]", nest("a && ", "", 13_000)),
        format!("cat <<'E'\n{}\nE", "if ( { case ".repeat(1_000)),
    ];
    let lines = lines.each_ref().map(String::as_str);
    World::new(&["allow @coder exec", "deny rm"]).expect(Allow, Exec, &lines);
}

#[test]
fn input_that_trips_the_parser_is_asked_about() {
    let lines = [
        "a 99999999999>f",
        "a <<'' (",
        "a $(b <<  ",
        "a <<E\n$($($($($($(",
        "cat <<\r<(i)${)=)${)=\"$(b `c`)\" \"$(b `c`)\" $O",
    ];
    World::new(&["allow @coder exec", "deny rm"]).expect(Ask, Exec, &lines);
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", ";", "&", "|", "(", ")", "{", "}", "[", "]", "$", "$(", "${", "$((", "))", "`", "'",
    "\"", "\\", "$'", "<", ">", "<<", "<<-", "<<<", "#", "=", "~", "*", "-", "/", "..", "é", "\0", "7",
    "a", "E", "rm ", "git ", "-c ", "sh ", "env ", "eval ", "find -exec ", "xargs ", "cd ", "if ",
    "then ", "fi", "case ", " in ", "esac", "[[ ", " ]]",
];

#[test]
fn judging_never_panics_and_never_allows_a_denied_command() {
    let policy = World::new(&["allow @coder", "deny rm"]).policy();
    let config = Config {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let texts = vec(select(FRAGMENTS), 0..14).prop_map(|fragments| fragments.concat());
    let outcome = TestRunner::new(config).run(&texts, |text| {
        // A panic while parsing would be caught, and reported as a line past the limits.
        if let Verdict::Deny { reason } = policy.judge(&[Exec(&text)]) {
            prop_assert!(!reason.contains("limit"), "{reason}");
        }
        prop_assert_eq!(action(&policy.judge(&[Exec(&format!("rm x\n{text}"))])), Deny);
        prop_assert_ne!(action(&policy.judge(&[Act::Write(&text)])), Deny);
        let url = Act::Park(policy::Park::ForUrl(&text));
        prop_assert_eq!(action(&policy.judge(&[url])), Ask);
        Ok(())
    });
    outcome.unwrap();
}
