//! One row of styled text, from chatcli's screen or from the narrator.

use anstyle::{Ansi256Color, Effects, Style};
use vt100::{Cell, Color, Screen};

#[derive(Clone, Default, PartialEq)]
pub struct Row(pub Vec<(Style, String)>);

impl Row {
    /// The last row ends at the cursor, so that whoever prints it leaves theirs in that place.
    pub fn up_to_cursor(screen: &Screen) -> Vec<Self> {
        let (cursor_row, cursor_column) = screen.cursor_position();
        let read = |row| {
            let cells: Vec<_> = (0..).map_while(|column| screen.cell(row, column)).collect();
            let used = cells.iter().rposition(|cell| cell.has_contents()).map_or(0, |at| at + 1);
            let end = if row == cursor_row { used.max(cursor_column.into()) } else { used };
            Self::of(cells.into_iter().take(end))
        };
        (0..=cursor_row).map(read).collect()
    }

    pub fn wrapped(style: Style, text: &str, columns: u16) -> Vec<Self> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ') {
            match lines.last_mut() {
                Some(line) if render::width(line) + render::width(word) < columns.into() => {
                    *line += &format!(" {word}");
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.into_iter().map(|line| Self(vec![(style, line)])).collect()
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }

    pub fn painted(&self) -> String {
        self.0.iter().map(|(style, text)| format!("{style}{text}{style:#}")).collect()
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    fn of<'a>(cells: impl Iterator<Item = &'a Cell>) -> Self {
        let mut spans: Vec<(Style, String)> = Vec::new();
        for cell in cells.filter(|cell| !cell.is_wide_continuation()) {
            let text = if cell.has_contents() { cell.contents() } else { " " };
            match spans.last_mut() {
                Some((style, span)) if *style == style_of(cell) => *span += text,
                _ => spans.push((style_of(cell), text.to_owned())),
            }
        }
        Self(spans)
    }
}

/// chatcli draws with the basic colours only.
fn style_of(cell: &Cell) -> Style {
    let colour = match cell.fgcolor() {
        Color::Idx(index) => Ansi256Color(index).into_ansi().map(Into::into),
        Color::Default | Color::Rgb(..) => None,
    };
    let effects = Effects::new().set(Effects::BOLD, cell.bold()).set(Effects::DIMMED, cell.dim());
    Style::new().fg_color(colour).effects(effects)
}
