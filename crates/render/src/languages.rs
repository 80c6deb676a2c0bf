//! What the highlighter knows of each language.

use anstyle::Style;

use crate::style::{DIM, GOOD};

pub struct Language {
    names: &'static str,
    keywords: &'static str,
    ignores_case: bool,
    /// What follows a key, in a language of keys and values.
    key_mark: Option<char>,
    pub comments: &'static [&'static str],
    /// The first that matches wins.
    pub spans: &'static [Span],
    pub has_lifetimes: bool,
    pub dashed_words: bool,
}

/// A string or a block comment.
#[derive(Clone, Copy)]
pub struct Span {
    pub open: &'static str,
    close: &'static str,
    escapes: bool,
    pub multiline: bool,
    pub style: Style,
}

pub fn find(name: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.names.split(' ').any(|known| known == name))
}

impl Language {
    pub fn is_keyword(&self, word: &str) -> bool {
        let mut keywords = self.keywords.split(' ');
        keywords.any(|known| known == word || self.ignores_case && known.eq_ignore_ascii_case(word))
    }

    pub fn is_key(&self, following: &str) -> bool {
        let value = self.key_mark.and_then(|mark| following.trim_start().strip_prefix(mark));
        value.is_some_and(|value| !value.starts_with(['/', '=']))
    }
}

impl Span {
    const fn string(quote: &'static str) -> Self {
        Self { open: quote, close: quote, escapes: true, multiline: false, style: GOOD }
    }

    const fn multiline(self) -> Self {
        Self { multiline: true, ..self }
    }

    const fn raw(self) -> Self {
        Self { escapes: false, ..self }
    }

    /// The offset just past the closing mark.
    pub fn end(&self, text: &str) -> Option<usize> {
        let mut characters = text.char_indices();
        while let Some((at, character)) = characters.next() {
            if text[at..].starts_with(self.close) {
                return Some(at + self.close.len());
            }
            if self.escapes && character == '\\' {
                characters.next();
            }
        }
        None
    }
}

const DOUBLE: Span = Span::string("\"");
const SINGLE: Span = Span::string("'");
const BACKTICK: Span = Span::string("`").multiline();
const TRIPLE_DOUBLE: Span = Span::string("\"\"\"").multiline();
const TRIPLE_SINGLE: Span = Span::string("'''").multiline();
const COMMENT: Span = Span { open: "/*", close: "*/", escapes: false, multiline: true, style: DIM };

const C_LIKE: Language = Language {
    names: "",
    keywords: "",
    ignores_case: false,
    key_mark: None,
    comments: &["//"],
    spans: &[COMMENT, DOUBLE, SINGLE],
    has_lifetimes: false,
    dashed_words: false,
};

const SHELL_LIKE: Language =
    Language { comments: &["#"], spans: &[DOUBLE, SINGLE.raw()], dashed_words: true, ..C_LIKE };

static LANGUAGES: &[Language] = &[
    Language {
        names: "rust rs",
        keywords: "as async await break const continue crate dyn else enum extern false fn for if \
            impl in let loop match mod move mut pub ref return self Self static struct super trait \
            true type unsafe use where while",
        spans: &[
            COMMENT,
            Span { open: "r#\"", close: "\"#", ..DOUBLE.multiline().raw() },
            DOUBLE.multiline(),
            SINGLE,
        ],
        has_lifetimes: true,
        ..C_LIKE
    },
    Language {
        names: "go golang",
        keywords: "break case chan const continue default defer else fallthrough false for func go \
            goto if import interface map nil package range return select struct switch true type var",
        spans: &[COMMENT, DOUBLE, SINGLE, BACKTICK.raw()],
        ..C_LIKE
    },
    Language {
        names: "python python3 py",
        keywords: "False None True and as assert async await break case class continue def del elif \
            else except finally for from global if import in is lambda match nonlocal not or pass \
            raise return try while with yield",
        comments: &["#"],
        spans: &[TRIPLE_DOUBLE, TRIPLE_SINGLE, DOUBLE, SINGLE],
        ..C_LIKE
    },
    Language {
        names: "javascript js jsx mjs typescript ts tsx",
        keywords: "as async await break case catch class const continue default delete do else enum \
            export extends false finally for from function if implements import in instanceof \
            interface let new null of private public readonly return static super switch this \
            throw true try type typeof undefined var void while yield",
        spans: &[COMMENT, DOUBLE, SINGLE, BACKTICK],
        ..C_LIKE
    },
    Language {
        names: "c h cpp c++ cc cxx hpp",
        keywords: "auto bool break case catch char class const constexpr continue default define \
            delete do double else endif enum extern false float for goto if ifdef ifndef include \
            inline int long namespace new nullptr private protected public return short signed \
            sizeof static struct switch template this throw true try typedef typename union \
            unsigned using virtual void volatile while",
        ..C_LIKE
    },
    Language {
        names: "java",
        keywords: "abstract boolean break byte case catch char class continue default do double \
            else enum extends false final finally float for if implements import instanceof int \
            interface long new null package private protected public record return short static \
            super switch synchronized this throw throws true try var void volatile while",
        spans: &[COMMENT, TRIPLE_DOUBLE, DOUBLE, SINGLE],
        ..C_LIKE
    },
    Language {
        names: "sql sqlite postgresql mysql",
        keywords: "add all alter and as asc begin between by case commit create default delete desc \
            distinct drop else end exists foreign from group having if in index inner insert into \
            is join key left like limit not null offset on or order outer primary references \
            returning right rollback select set table then union unique update values when where \
            with",
        ignores_case: true,
        comments: &["--"],
        spans: &[COMMENT, DOUBLE.raw(), SINGLE.raw()],
        ..C_LIKE
    },
    Language {
        names: "sh bash zsh shell",
        keywords: "case do done elif else esac exit export fi for function if in local return then \
            until while",
        ..SHELL_LIKE
    },
    Language {
        names: "json jsonc jsonl",
        keywords: "false null true",
        key_mark: Some(':'),
        ..C_LIKE
    },
    Language { names: "yaml yml", keywords: "false null true", key_mark: Some(':'), ..SHELL_LIKE },
    Language {
        names: "toml",
        keywords: "false true",
        key_mark: Some('='),
        spans: &[TRIPLE_DOUBLE, TRIPLE_SINGLE.raw(), DOUBLE, SINGLE.raw()],
        ..SHELL_LIKE
    },
    Language {
        names: "hcl terraform tf",
        keywords: "data dynamic false for if in locals module null output provider resource \
            terraform true variable",
        key_mark: Some('='),
        comments: &["#", "//"],
        spans: &[COMMENT, DOUBLE],
        ..SHELL_LIKE
    },
];
