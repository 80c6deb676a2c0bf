//! However it ends, the terminal is as it was.

use super::*;

const BINARY: &str = env!("CARGO_BIN_EXE_chatcli");

#[track_caller]
fn assert_restored(t: &Terminal) {
    assert_eq!(t.modes(), t.modes_at_start());
    assert!(!t.marks_pastes());
}

fn shell(s: &mut Story) -> Terminal {
    s.set("PS1", "sh% ");
    let t = Terminal::shell(s, 50, 100);
    t.wait_for_ending("sh%");
    t
}

#[test]
fn exit_and_ctrl_d_leave_and_ctrl_c_says_so() {
    for keys in ["/exit\r", CTRL_D] {
        let s = story([]);
        let mut t = open(&s, &[]);
        assert_ne!(t.modes(), t.modes_at_start());
        t.send(CTRL_C);
        t.wait_for_ending(&format!("to leave, press Ctrl-D or type /exit\n{CHAT}"));
        t.send(keys);
        assert_eq!(t.finish().exit_code(), 0);
        assert_restored(&t);
    }
}

/// A window whose turn runs until the file `go` appears, and in which Ctrl-D has been pressed.
fn about_to_leave(s: &Story) -> Terminal {
    let t = open(s, &["--yes"]);
    t.send_line("/coder Go");
    t.wait_for("running");
    t.send(CTRL_D);
    t.wait_for("next: leave");
    t
}

const UNTIL_GO: &str = "until test -f go; do sleep 0.05; done";

#[test]
fn ctrl_d_in_a_turn_leaves_once_the_turn_has_ended() {
    let s = story([exec(UNTIL_GO), says("Finished")]);
    let mut t = about_to_leave(&s);
    s.write("go", "");
    assert_eq!(t.finish().exit_code(), 0);
    assert_has(&t.screen(), "Finished");
    assert_restored(&t);
}

#[test]
fn typing_on_or_stopping_the_turn_takes_ctrl_d_back() {
    for (keys, shown) in [("/coder more\r", "Heard"), (CTRL_C, "stopped")] {
        let s = story([exec(UNTIL_GO), says("Finished"), says("Heard")]);
        let t = about_to_leave(&s);
        t.send(keys);
        wait_until("the keys to count", || !t.screen().contains("next: leave"));
        s.write("go", "");
        t.wait_for(shown);
        enter(&t, "/usage", "this conversation: ");
    }
}

#[test]
fn a_signal_ends_it_at_the_prompt_in_a_turn_and_at_a_question() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        for (keys, step, shown) in [
            ("half a line", says("Unused"), "half a line"),
            ("Go\r", says("Begun").stalled(), "Begun"),
            ("/coder Go\r", exec("true"), QUESTION),
        ] {
            let s = story([step]);
            let mut t = open(&s, &[]);
            t.send(keys);
            t.wait_for(shown);
            t.signal(signal);
            assert_eq!(t.finish().exit_code(), code, "{shown}");
            assert_restored(&t);
        }
    }
}

#[test]
fn a_closed_window_ends_it() {
    for term in ["xterm", "dumb"] {
        let mut s = story([]);
        s.set("TERM", term);
        let mut t = open(&s, &[]);
        t.close_window();
        assert_eq!(t.finish().exit_code(), 129, "{term}");
    }
}

#[test]
fn a_panic_is_readable_and_restores_the_modes() {
    let mut s = story([]);
    s.set("CHATCLI_PANIC_AT", "turn");
    let mut t = open(&s, &[]);
    t.send_line("Go");
    assert_eq!(t.finish().exit_code(), 101);
    assert_has(&t.screen(), "\nasked to at turn");
    assert_restored(&t);
}

#[test]
fn ctrl_z_gives_the_shell_its_modes_and_fg_gives_the_line_back() {
    for (keys, shown) in [("half a line", "half a line"), ("Go\r", "Ctrl-C stops")] {
        let mut s = story([says("Begun").stalled()]);
        let t = shell(&mut s);
        let shells_modes = t.modes();
        t.send_line(&format!("'{BINARY}'"));
        t.wait_for_ending(CHAT);
        t.send(keys);
        t.wait_for_ending(shown);

        t.send("\x1a");
        t.wait_for_ending("sh%");
        assert_eq!(t.modes(), shells_modes);
        assert_lacks(&t.screen(), shown);
        t.send_line("fg");
        t.wait_for_ending(shown);
        assert_ne!(t.modes(), shells_modes);
    }
}

#[test]
fn a_reader_that_leaves_early_ends_it_quietly() {
    let mut s = story([says("word\n\n".repeat(30_000))]);
    let t = shell(&mut s);
    t.send_line(&format!("echo Go | ('{BINARY}'; echo $? > code) | head -1"));
    t.wait_for_ending("\nword\nsh%");
    assert_eq!(s.read("code"), "141\n");
}
