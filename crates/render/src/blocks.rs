//! Lists, quotes, headings and fences, a line at a time.
//!
//! A CommonMark parser needs a whole block before it commits to anything, so a long list would be
//! parsed again for each piece and never become final. Here a line is final when it ends, unless
//! it may belong to a table. The price is that emphasis and links do not span lines.

use std::mem;

use crate::{
    highlight::Highlighter,
    inline::inline,
    markers,
    style::{ACCENT, BOLD, DIM, PLAIN, paint},
    styled::Styled,
    table::Table,
};

/// Markers nested deeper than this are shown as text.
const MAX_DEPTH: usize = 12;
const CODE_INDENT: usize = 4;

#[derive(Clone, Default)]
pub struct Blocks {
    width: usize,
    containers: Vec<Container>,
    code: Option<Code>,
    table: Option<Table>,
    rows: Vec<String>,
    started: bool,
    /// Blank rows are held until something follows them.
    blanks: usize,
}

#[derive(Clone)]
enum Container {
    Quote,
    /// `label` is the bullet or number until that has been shown, and as many spaces afterwards.
    Item {
        marker_column: usize,
        text_column: usize,
        label: String,
    },
}

#[derive(Clone)]
struct Code {
    fence: String,
    indent: usize,
    highlighter: Highlighter,
}

impl Blocks {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn push(&mut self, line: &str) {
        if self.continue_code(line) {
            return;
        }
        let (depth, rest) = self.continued_containers(line);
        if depth == self.containers.len() && self.table.as_mut().is_some_and(|t| t.accept(rest)) {
            if let Some(full) = self.table.as_mut().and_then(Table::split_if_full) {
                self.show_table(&full);
            }
            return;
        }
        self.end_table();
        self.containers.truncate(depth);
        let rest = self.open_containers(rest);
        if let Some((fence, info)) = markers::fence(rest) {
            // Code in a list is not indented on screen, so the list's indent goes too.
            let before = &line[..line.len() - rest.trim_start().len()];
            let margin = before.rsplit_once('>').map_or(before, |(_, m)| markers::dedent(m, 1));
            let indent = markers::indent(margin) + margin.trim_start().len();
            if self.containers.len() > depth && !margin.trim().is_empty() {
                self.show_in_margin(vec![String::new()]);
            }
            self.show(paint(DIM, rest.trim()));
            let highlighter = Highlighter::new(info);
            self.code = Some(Code { fence: fence.into(), indent, highlighter });
        } else {
            self.leaf(rest);
        }
    }

    pub fn take_rows(&mut self) -> Vec<String> {
        mem::take(&mut self.rows)
    }

    pub fn finish(mut self) -> Vec<String> {
        self.end_table();
        self.rows
    }

    /// Takes the line if it belongs to an open fence.
    fn continue_code(&mut self, line: &str) -> bool {
        let Some(mut code) = self.code.take() else { return false };
        let mut quotes = self.containers.iter().filter(|c| matches!(c, Container::Quote));
        let Some(line) = quotes.try_fold(line, |rest, _| markers::quote(rest)) else {
            return false;
        };
        let line = markers::dedent(line, code.indent);
        let closes = markers::indent(line) < CODE_INDENT
            && markers::fence(line)
                .is_some_and(|(run, info)| run.starts_with(&code.fence) && info.is_empty());
        if closes {
            self.show(paint(DIM, line.trim()));
            return true;
        }
        if line.is_empty() {
            self.blanks += 1;
        } else {
            self.show(code.highlighter.row(line));
        }
        self.code = Some(code);
        true
    }

    /// How many of the open containers the line stays in, and the line without their marks.
    fn continued_containers<'a>(&self, mut line: &'a str) -> (usize, &'a str) {
        for (depth, container) in self.containers.iter().enumerate() {
            let inner = match container {
                Container::Quote => markers::quote(line),
                // Two spaces nest, even under `10.`, because that is how models write.
                Container::Item { marker_column, text_column, .. } => (line.trim().is_empty()
                    || markers::indent(line) >= marker_column + 2)
                    .then(|| markers::dedent(line, *text_column)),
            };
            let Some(inner) = inner else { return (depth, line) };
            line = inner;
        }
        (self.containers.len(), line)
    }

    fn open_containers<'a>(&mut self, mut line: &'a str) -> &'a str {
        while self.containers.len() < MAX_DEPTH && markers::indent(line) < CODE_INDENT {
            if let Some(rest) = markers::quote(line) {
                self.containers.push(Container::Quote);
                line = rest;
            } else if let Some((marker, rest)) = markers::item(line) {
                let marker_column = markers::indent(line);
                let text_column = marker_column + marker.len() + 1 + markers::indent(rest);
                let label = format!("{} ", if marker.len() == 1 { "•" } else { marker });
                self.containers.push(Container::Item { marker_column, text_column, label });
                line = rest.trim_start();
            } else {
                break;
            }
        }
        line
    }

    fn leaf(&mut self, line: &str) {
        if line.trim().is_empty() {
            self.show_in_margin(vec![String::new()]);
        } else if markers::indent(line) >= CODE_INDENT {
            self.show_in_margin(vec![line.into()]);
        } else if markers::is_rule(line) {
            self.show_in_margin(vec![paint(DIM, &"─".repeat(self.room().min(40)))]);
        } else if let Some((level, title)) = markers::heading(line) {
            let style = if level <= 2 { ACCENT.bold() } else { BOLD };
            let mut heading = Styled::default();
            heading.push(DIM, &"#".repeat(level));
            heading.push(PLAIN, " ");
            heading.append(&inline(title.trim(), style));
            self.show_in_margin(heading.wrap(self.room()));
        } else if let Some(table) = Table::start(line) {
            self.table = Some(table);
        } else {
            self.show_in_margin(inline(line, PLAIN).wrap(self.room()));
        }
    }

    fn end_table(&mut self) {
        if let Some(table) = self.table.take() {
            self.show_table(&table);
        }
    }

    fn show_table(&mut self, table: &Table) {
        self.show_in_margin(table.rows(self.room()));
    }

    /// The cells left beside the margin: at least enough for a wide character.
    fn room(&self) -> usize {
        self.width.saturating_sub(crate::width(&self.margin())).max(2)
    }

    fn margin(&self) -> String {
        let marks = self.containers.iter().map(|container| match container {
            Container::Quote => paint(DIM, "│") + " ",
            Container::Item { label, .. } => label.clone(),
        });
        marks.collect()
    }

    fn show_in_margin(&mut self, rows: Vec<String>) {
        for row in rows {
            let mut row = self.margin() + &row;
            row.truncate(row.trim_end().len());
            self.show(row);
            for container in &mut self.containers {
                if let Container::Item { label, .. } = container {
                    *label = " ".repeat(label.chars().count());
                }
            }
        }
    }

    fn show(&mut self, row: String) {
        if row.is_empty() {
            self.blanks = usize::from(self.started);
            return;
        }
        self.rows.resize(self.rows.len() + mem::take(&mut self.blanks), String::new());
        self.rows.push(row);
        self.started = true;
    }
}
