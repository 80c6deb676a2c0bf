//! Go's regular expressions, rewritten for the `regex` crate where the two dialects differ.
//!
//! In Go, `\d`, `\s`, `\w` and `\b` are ASCII, `\Q…\E` quotes, `\012` is octal, a brace that starts
//! no repetition is a brace, and classes neither nest nor have operators.

use regex::Regex;

/// The error is a reason in a few words.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    let translated = Translator { rest: pattern, output: String::new() }.translate();
    Regex::new(&translated).map_err(|error| {
        // The lines before the last quote the translation, which nobody wrote.
        let report = error.to_string();
        report.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

/// Passes on whatever it cannot read, for `Regex::new` to refuse.
struct Translator<'a> {
    rest: &'a str,
    output: String,
}

impl<'a> Translator<'a> {
    fn translate(mut self) -> String {
        while !self.rest.is_empty() {
            if self.skip(r"\Q") {
                let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.output += &regex::escape(quoted);
                self.rest = rest;
                continue;
            }
            match self.take(1) {
                "\\" => self.escape(),
                "[" => self.class(),
                "{" if !self.at_repetition_counts() => self.output += r"\{",
                other => self.output += other,
            }
        }
        self.output
    }

    fn at_repetition_counts(&self) -> bool {
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        self.rest.split_once('}').is_some_and(|(counts, _)| {
            let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
            !least.is_empty() && is_number(least) && is_number(most)
        })
    }

    /// What follows a `[`.
    fn class(&mut self) {
        let opening = if self.skip("^") { "[^" } else { "[" };
        self.output += opening;
        // The first member may be `]`.
        while !self.rest.is_empty() {
            self.class_member();
            if self.skip("]") {
                return self.output.push(']');
            }
        }
    }

    fn class_member(&mut self) {
        if self.rest.starts_with("[:")
            && let Some((name, rest)) = self.rest.split_once(":]")
        {
            self.output.extend([name, ":]"]);
            self.rest = rest;
            return;
        }
        let escaped = self.rest.strip_prefix('\\').unwrap_or_default();
        let is_set = escaped.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']);
        self.class_atom();
        if !is_set && !self.rest.starts_with("-]") && self.skip("-") {
            self.output.push('-');
            self.class_atom();
        }
    }

    fn class_atom(&mut self) {
        match self.take(1) {
            // A word boundary is no member of a class.
            "\\" if self.rest.starts_with(['b', 'B']) => self.output.push('\\'),
            "\\" => self.escape(),
            literal => self.output += &regex::escape(literal),
        }
    }

    /// What follows a backslash.
    fn escape(&mut self) {
        let octal_digits =
            self.rest.bytes().take(3).take_while(|b| matches!(b, b'0'..=b'7')).count();
        if octal_digits > 1 || self.rest.starts_with('0') {
            let code = self.take(octal_digits).bytes().fold(0, |n, b| n * 8 + u32::from(b - b'0'));
            return self.output.push_str(&format!(r"\x{{{code:x}}}"));
        }
        match self.take(1) {
            "d" => self.output += "[0-9]",
            "D" => self.output += "[^0-9]",
            "s" => self.output += r"[\t\n\f\r ]",
            "S" => self.output += r"[^\t\n\f\r ]",
            "w" => self.output += "[0-9A-Za-z_]",
            "W" => self.output += "[^0-9A-Za-z_]",
            "b" => self.output += r"(?-u:\b)",
            "B" => self.output += r"(?-u:\B)",
            angle @ ("<" | ">") => self.output += angle,
            letter @ ("p" | "P" | "x") if self.skip("{") => {
                let letter = match letter {
                    "p" if self.skip("^") => "P",
                    "P" if self.skip("^") => "p",
                    _ => letter,
                };
                let name = self.take(self.rest.chars().take_while(|&c| c != '}').count() + 1);
                self.output.extend(["\\", letter, "{", name]);
            }
            letter @ ("p" | "P" | "x") => {
                let name = self.take(if letter == "x" { 2 } else { 1 });
                self.output.extend(["\\", letter, name]);
            }
            other => self.output.extend(["\\", other]),
        }
    }

    /// The next `count` characters, or as many as there are.
    fn take(&mut self, count: usize) -> &'a str {
        let end = self.rest.char_indices().nth(count).map_or(self.rest.len(), |(index, _)| index);
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn means_what_go_means() {
        for (pattern, hit, miss) in [
            (r"^\w+$", "acao", "ação"),
            (r"^\W$", "ç", "c"),
            (r"\d", "7", "٧"),
            (r"\s", "\t", "\u{b}\u{a0}"),
            (r"\bok\b", "éoké", "joke"),
            (r"a\B", "ab", "aé"),
            (r"\Qa.b\E+", "a.bb", "axb"),
            (r"\Q(a", "(a", "a"),
            (r#"{"n":\d{2,}}"#, r#"{"n":12}"#, r#"{"n":1}"#),
            (r"^a{,2}$", "a{,2}", "aa"),
            (r"\<b\>", "<b>", "b"),
            (r"^\101\0$", "A\0", "101"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^[^\D]$", "1", "a"),
            (r"^[][]+$", "[]", "a"),
            (r"^[a&&b~~-]+$", "a&b~-", "c"),
            (r"^[+--]$", ",", "."),
            (r"^[[:upper:]\x61-\x{63}]+$", "Zb", "d"),
            (r"^\p{^Greek}\pL$", "aé", "αé"),
            (r"(?i)(?P<word>ready)", "READY", "red"),
        ] {
            let regex = compile(pattern).unwrap();
            assert!(regex.is_match(hit), "{pattern} on {hit}");
            assert!(!regex.is_match(miss), "{pattern} on {miss}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for pattern in ["(", "[a", "[]", r"a\", r"(a)\1", "a(?=b)", "[z-a]", r"[\b]", r"\p{L"] {
            let reason = compile(pattern).unwrap_err();
            assert!(!reason.is_empty() && !reason.contains('\n'), "{pattern}: {reason}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn quoted_text_matches_itself(text in "[ -DF-~é]{0,12}") {
            let regex = compile(&format!(r"^\Q{text}\E$")).unwrap();
            prop_assert!(regex.is_match(&text));
        }

        #[test]
        fn noise_compiles_or_gets_a_reason(pattern in r"[\\\[\]{}^:,\-QEpxdb01é]{0,10}") {
            prop_assert_ne!(compile(&pattern).err(), Some(String::new()));
        }
    }
}
