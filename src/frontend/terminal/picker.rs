//! Choosing from a list, with the arrow keys or by typing a part of a row.

use std::io;

use render::style::{ACCENT, DIM};

use super::screen::{self, Screen};
use crate::tty::{
    console::paint,
    keyboard::{IDLE_CHECK, Key, Keyboard},
};

const MOST_ROWS: usize = 10;

/// Each choice comes with its cells. `None` if the user backs out.
pub async fn pick<T, const N: usize>(
    keyboard: &mut Keyboard,
    choices: Vec<(T, [String; N])>,
) -> io::Result<Option<T>> {
    let (mut values, cells): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    let rows = render::columns(&cells, usize::MAX);
    let (mut screen, mut filter, mut at) = (Screen::default(), String::new(), 0_usize);
    loop {
        let wanted = filter.to_lowercase();
        let matching: Vec<_> =
            (0..rows.len()).filter(|&index| rows[index].to_lowercase().contains(&wanted)).collect();
        at = at.min(matching.len().saturating_sub(1));
        let height = screen::size().1.saturating_sub(3).clamp(1, MOST_ROWS);
        let shown = matching.iter().enumerate().skip((at + 1).saturating_sub(height)).take(height);
        let mut live: Vec<_> = shown
            .map(|(place, &index)| match &rows[index] {
                row if place == at => paint(ACCENT, &format!("❯ {row}")),
                row => format!("  {row}"),
            })
            .collect();
        let place = format!("{} of {}", matching.len().min(at + 1), matching.len());
        live.push(paint(DIM, &format!("{place} · ↑↓ moves · Enter opens · Esc cancels")));
        live.push(format!("{} {}", paint(DIM, "filter:"), filter.replace('\n', " ")));
        screen.update(&[], live);
        match keyboard.next(IDLE_CHECK).await? {
            Key::Up => at = at.saturating_sub(1),
            Key::Down => at += 1,
            Key::Enter if let Some(&index) = matching.get(at) => {
                keyboard.last_key.set(None);
                return Ok(Some(values.swap_remove(index)));
            }
            Key::Escape | Key::Interrupt | Key::EndOfInput => return Ok(None),
            Key::Suspend => {
                screen.update(&[], Vec::new());
                keyboard.modes.suspend()?;
            }
            key => {
                key.edit(&mut filter);
                at = 0;
            }
        }
    }
}
