//! Plain text in aligned columns, for lists.

use std::iter;

use crate::{style::PLAIN, styled::Styled, width};

const GAP: &str = "  ";
const INDENT: &str = "  ";

/// The columns that do not fit in `room` go below their record, indented and wrapped.
pub fn columns<const N: usize>(records: &[[String; N]], room: usize) -> Vec<String> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        records.iter().map(|record| width(&record[column])).max().unwrap_or(0)
    });
    let fits =
        |count: &usize| widths[..*count].iter().sum::<usize>() + GAP.len() * (count - 1) <= room;
    let aligned = (1..=N).take_while(fits).last().unwrap_or(1);
    let rows_of = |record: &[String; N]| {
        let (head, rest) = record.split_at(aligned);
        let padded = iter::zip(head, widths)
            .map(|(cell, cells)| format!("{cell}{}{GAP}", " ".repeat(cells - width(cell))));
        let mut below = Styled::default();
        below.push(PLAIN, rest.join(GAP).trim_start());
        let below = below.wrap(room.saturating_sub(INDENT.len()).max(2));
        iter::once(padded.collect::<String>().trim_end().to_owned())
            .chain(below.into_iter().map(|row| format!("{INDENT}{row}")))
    };
    records.iter().flat_map(rows_of).collect()
}
