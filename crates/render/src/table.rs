//! Tables, held until they end so that their columns line up.

use std::mem;

use anstyle::Style;

use crate::{
    inline::inline,
    markers,
    style::{BOLD, DIM, PLAIN, paint},
    styled::Styled,
    width,
};

/// A larger table is shown in parts, each under the header, which bounds the cost of a preview.
const MAX_HELD_BYTES: usize = 16 * 1024;
const MAX_HEADER_BYTES: usize = 1024;
/// Columns are not squeezed below this; the table becomes a list of records instead.
const MIN_COLUMN: usize = 10;
const GAP: &str = "  ";

#[derive(Clone)]
pub struct Table {
    header: String,
    /// Empty until a delimiter row shows that the header is more than prose with a `|` in it.
    alignments: Vec<Alignment>,
    body: String,
}

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Centre,
    Right,
}

impl Table {
    pub fn start(line: &str) -> Option<Self> {
        (line.contains('|') && line.len() <= MAX_HEADER_BYTES).then(|| Self {
            header: line.into(),
            alignments: Vec::new(),
            body: String::new(),
        })
    }

    /// Takes the line if it continues the table.
    pub fn accept(&mut self, line: &str) -> bool {
        if !line.contains('|') || line.len() > MAX_HELD_BYTES || markers::fence(line).is_some() {
            return false;
        }
        if self.alignments.is_empty() {
            let alignments = split(line).into_iter().map(alignment).collect::<Option<_>>();
            self.alignments = alignments.unwrap_or_default();
            return !self.alignments.is_empty();
        }
        self.body.extend([line, "\n"]);
        true
    }

    /// Once too many rows are held, moves all but the last into a table of their own.
    pub fn split_if_full(&mut self) -> Option<Self> {
        if self.body.len() <= MAX_HELD_BYTES {
            return None;
        }
        let last = self.body.split_off(self.body.trim_end().rfind('\n')? + 1);
        let body = mem::replace(&mut self.body, last);
        Some(Self { body, ..self.clone() })
    }

    pub fn rows(&self, room: usize) -> Vec<String> {
        if self.alignments.is_empty() {
            return inline(&self.header, PLAIN).wrap(room);
        }
        let mut grid = vec![cells(&self.header, BOLD)];
        grid.extend(self.body.lines().map(|line| cells(line, PLAIN)));
        let Some(columns) = columns(&grid, room) else { return records(&grid, room) };
        let rule: Vec<_> = columns.iter().map(|&cells| "─".repeat(cells)).collect();
        let mut rows = self.align(&grid[0], &columns);
        rows.push(paint(DIM, &rule.join(GAP)));
        rows.extend(grid[1..].iter().flat_map(|cells| self.align(cells, &columns)));
        rows
    }

    fn align(&self, cells: &[Styled], columns: &[usize]) -> Vec<String> {
        let wrapped: Vec<_> = cells.iter().zip(columns).map(|(c, &room)| c.wrap(room)).collect();
        let height = wrapped.iter().map(Vec::len).max().unwrap_or(0);
        let row = |index: usize| {
            let padded = wrapped.iter().zip(columns).enumerate().map(|(column, (cell, room))| {
                let text = cell.get(index).map_or("", String::as_str);
                let spare = room.saturating_sub(width(text));
                let left = match self.alignments.get(column) {
                    Some(Alignment::Right) => spare,
                    Some(Alignment::Centre) => spare / 2,
                    Some(Alignment::Left) | None => 0,
                };
                " ".repeat(left) + text + &" ".repeat(spare - left)
            });
            padded.collect::<Vec<_>>().join(GAP)
        };
        (0..height).map(row).collect()
    }
}

/// The width of each column, with the widest squeezed until all fit.
fn columns(grid: &[Vec<Styled>], room: usize) -> Option<Vec<usize>> {
    let mut columns = vec![1; grid.iter().map(Vec::len).max()?];
    for cells in grid {
        for (column, cell) in columns.iter_mut().zip(cells) {
            *column = width(cell.text()).min(room).max(*column);
        }
    }
    let room = room.checked_sub(GAP.len() * columns.len().saturating_sub(1))?;
    while columns.iter().sum::<usize>() > room {
        *columns.iter_mut().max().filter(|widest| **widest > MIN_COLUMN)? -= 1;
    }
    Some(columns)
}

/// Each row as `heading: value` lines.
fn records(grid: &[Vec<Styled>], room: usize) -> Vec<String> {
    let Some((header, body)) = grid.split_first() else { return Vec::new() };
    if body.is_empty() {
        return header.iter().flat_map(|heading| heading.wrap(room)).collect();
    }
    let mut rows = Vec::new();
    for cells in body {
        rows.extend((!rows.is_empty()).then(String::new));
        for (column, cell) in cells.iter().enumerate() {
            let mut field = header.get(column).cloned().unwrap_or_default();
            if !field.text().is_empty() {
                field.push(PLAIN, ": ");
            }
            field.append(cell);
            rows.extend(field.wrap(room));
        }
    }
    rows
}

fn cells(line: &str, style: Style) -> Vec<Styled> {
    split(line).iter().map(|cell| inline(&cell.replace(r"\|", "|"), style)).collect()
}

/// Splits at each `|` that is neither escaped nor in a code span.
fn split(line: &str) -> Vec<&str> {
    let line = line.trim();
    let (mut escaped, mut in_code) = (false, false);
    let is_border = |character| {
        let was_escaped = mem::replace(&mut escaped, character == '\\');
        in_code ^= character == '`';
        character == '|' && !was_escaped && !in_code
    };
    line.strip_prefix('|').unwrap_or(line).split_terminator(is_border).map(str::trim).collect()
}

fn alignment(cell: &str) -> Option<Alignment> {
    let dashes = cell.trim_matches(':');
    let alignment = match (cell.starts_with(':'), cell.ends_with(':')) {
        (true, true) => Alignment::Centre,
        (false, true) => Alignment::Right,
        (_, false) => Alignment::Left,
    };
    (!dashes.is_empty() && dashes.bytes().all(|byte| byte == b'-')).then_some(alignment)
}
