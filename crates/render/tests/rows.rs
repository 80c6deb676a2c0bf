use platform::text::strip_escapes;
use render::{
    Markdown, diff, fit,
    style::{ACCENT, BOLD, DIM, GOOD},
    width,
};

fn rows(text: &str, width: usize) -> Vec<String> {
    let mut markdown = Markdown::new(width);
    [markdown.push(text), markdown.finish()].concat()
}

fn plain(rows: &[String]) -> String {
    strip_escapes(&rows.join("\n")).into_owned()
}

#[test]
fn markdown_reads_well_without_styles() {
    for (text, shown) in [
        ("\n\n# Title\n\n\none\r\ntwo\n\n", "# Title\n\none\ntwo"),
        ("**a** *b* `c` Vec<T>", "a b `c` Vec<T>"),
        ("[a](b) <http://c>", "a (b) http://c"),
        ("- one two three four five\n  - six\n- x", "• one two three four\n  five\n  • six\n• x"),
        ("1. a\n  - b\n\n   c\n2. d", "1. a\n   • b\n\n   c\n2. d"),
        ("> one two three four five\n>\n> b", "│ one two three four\n│ five\n│\n│ b"),
        ("* * *", "────────────────────"),
        ("日本語日本語日本語日本語", "日本語日本語日本語日\n本語"),
        ("- a\n  ```\n  if *x*:\n\n\n  \ty\n  ```\nb", "• a\n```\nif *x*:\n\n\n\ty\n```\nb"),
        ("````\n```\n*one two three four five*\n\n", "````\n```\n*one two three four five*"),
        ("|a|b|\n|-|-:|\n|日本|10|\nc", "a      b\n────  ──\n日本  10\nc"),
        ("a|b\n-|-\n`x|y`|z|more", "a      b\n─────  ─  ────\n`x|y`  z  more"),
        ("a|b\n-|-\nx|one two three four", "a  b\n─  ─────────────────\nx  one two three\n   four"),
        ("a|b\n-|-\n0123456789|0123456789", "a: 0123456789\nb: 0123456789"),
        ("ls | wc\nb", "ls | wc\nb"),
        ("a\x1b[31mb\x1b]0;t\x07&#27;&#155;&#x202e;", r"ab\u{202e}"),
    ] {
        assert_eq!(plain(&rows(text, 20)), shown, "{text:?}");
    }
}

#[test]
fn a_style_is_closed_and_reopened_at_a_wrap() {
    assert_eq!(rows("**a b**", 2), [format!("{BOLD}a{BOLD:#}"), format!("{BOLD}b{BOLD:#}")]);
}

#[test]
fn code_is_highlighted() {
    for (language, code, marked) in [
        (
            "rust",
            "fn f<'a>(x: &'a u8) { 'c' } // d",
            "<k>fn</> f<'a>(x: &'a u8) { <s>'c'</> } <c>// d</>",
        ),
        ("c", "/* a\nb */ 1", "<c>/* a</>\n<c>b */</> <n>1</>"),
        ("py", r##"x = "a\"#" # b"##, "x = <s>\"a\\\"#\"</> <c># b</>"),
        ("sh", "echo $# --if it's", "echo $# --if it's"),
        ("json", r#"{"a": "b"}"#, r#"{<n>"a"</>: <s>"b"</>}"#),
        ("SQL", "SELECT a", "<k>SELECT</> a"),
        ("diff", "+a\n b", "<s>+a</>\n b"),
        ("unknown", "if 1", "if 1"),
    ] {
        let shown = rows(&format!("```{language}\n{code}"), 20)[1..]
            .join("\n")
            .replace("\x1b[35m", "<k>")
            .replace(&GOOD.to_string(), "<s>")
            .replace(&DIM.to_string(), "<c>")
            .replace(&ACCENT.to_string(), "<n>")
            .replace("\x1b[0m", "</>");
        assert_eq!(shown, marked);
    }
}

#[test]
fn cuts_never_matter_and_no_control_gets_through() {
    let parts: Vec<_> = "\n,\n,\n,\r, ,  ,\t,word,日本,👩‍💻,e\u{301},*,**,`,```,```rust\n,```yaml\n,- ,1. ,\
        > ,# ,|,a|b\n-|-\n,---,[a](,),\",',\\,/*,\x1b,[2J,\x1b[41m,\x1b]0;,\x07,\u{9b},&#27;,&#10;,\u{a0}"
        .split(',')
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1500 {
        let text: String = (0..40).map(|_| parts[random.usize(..parts.len())]).collect();
        let room = random.usize(..50);
        let mut markdown = Markdown::new(room);
        let mut streamed = Vec::new();
        for piece in text.split_inclusive(|_| random.u8(..5) == 0) {
            streamed.extend(markdown.push(piece));
            assert!(markdown.preview().iter().all(|row| width(row) <= room), "{text:?}");
        }
        streamed.extend(markdown.finish());
        assert_eq!(streamed, rows(&text, room), "{text:?}");
        for row in streamed {
            assert!(row.rfind('\x1b').is_none_or(|last| row[last..].starts_with("\x1b[0m")));
            let bare = [0, 1, 2, 3, 32, 35, 36]
                .iter()
                .fold(row, |row, code| row.replace(&format!("\x1b[{code}m"), ""));
            assert!(!bare.contains(|c: char| c.is_control() && c != '\t'), "{text:?}");
        }
    }
}

#[test]
fn wrapped_prose_fits_and_keeps_every_character() {
    let parts = [" ", " ", "a", "word", "日本", "。", "👩‍💻", "e\u{301}"];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let words: String = (0..40).map(|_| parts[random.usize(..parts.len())]).collect();
        let room = random.usize(4..30);
        let shown = rows(&format!("- {words}"), room);
        assert!(shown.iter().all(|row| width(row) <= room), "{shown:?} in {room}");
        assert_eq!(shown.concat().replace([' ', '•'], ""), words.replace(' ', ""));
    }
}

#[test]
fn a_preview_stays_small_and_nothing_is_lost() {
    for text in ["x ".repeat(20_000), format!("a|b\n-|-\n{}", "x|0123456789\n".repeat(5000))] {
        let mut markdown = Markdown::new(80);
        let mut shown = markdown.push(&text);
        assert!((1..1500).contains(&markdown.preview().len()));
        shown.extend(markdown.finish());
        assert_eq!(shown.concat().matches('x').count(), text.matches('x').count());
    }
}

#[test]
fn rows_are_cut_by_cells() {
    for (row, room, fitted) in [
        ("abc", 3, "abc"),
        ("abcd", 3, "ab…"),
        ("abc", 0, ""),
        ("日本語", 4, "日…"),
        ("👩‍💻👩‍💻", 3, "👩‍💻…"),
        ("a\tb", 9, "a       b"),
        ("\x1b[1mabcd\x1b[0m", 3, "\x1b[1mab…\x1b[0m"),
    ] {
        assert_eq!(fit(row, room), fitted);
    }
}

#[test]
fn a_diff_hides_nothing() {
    for (before, after, shown) in [
        ("a\n", "a\n", ""),
        ("a\r\n", "a\n", "1 - a\\r\n1 + a"),
        ("a\n", "a", "1 - a\n1 + a\n  \\ no newline at end of file"),
        ("", "\x1b[2K\u{202e} \t\n", r"1 + \u{1b}[2K\u{202e}·→"),
        (
            "a\nb\nc\nd\ne\nf\ng\n",
            "b\nc\nd\ne\nf\nG\n",
            "1 - a\n1   b\n2   c\n⋮\n4   e\n5   f\n7 - g\n6 + G",
        ),
    ] {
        assert_eq!(plain(&diff(before, after)), shown);
    }
}
