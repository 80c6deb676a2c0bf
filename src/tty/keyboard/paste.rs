//! Telling a paste that the terminal has not marked from typing.

use std::{io, time::Duration};

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};

/// No typist is this fast.
const AT_ONCE: Duration = Duration::from_millis(2);
/// A long paste comes in pieces, with at most this between them.
const LONGEST_GAP: Duration = Duration::from_millis(40);

/// The line break or tab of a key that more keys follow at once, which makes it text.
pub fn as_pasted(event: &Event) -> io::Result<Option<char>> {
    let character = character_of(event).filter(char::is_ascii_control);
    // On Windows the key's own release may follow at once.
    let is_pasted = cfg!(unix) && character.is_some() && event::poll(AT_ONCE)?;
    Ok(character.filter(|_| is_pasted))
}

/// All of a paste from this key on, if it is part of one.
pub fn rest_of_paste(event: &Event) -> io::Result<Option<String>> {
    let Some(mut text) = as_pasted(event)?.map(String::from) else { return Ok(None) };
    while event::poll(LONGEST_GAP)? {
        match event::read()? {
            Event::Paste(more) => text += &more,
            other => text.extend(character_of(&other)),
        }
    }
    Ok(Some(text))
}

fn character_of(event: &Event) -> Option<char> {
    let key = event.as_key_event().filter(|key| key.kind == KeyEventKind::Press)?;
    match (key.code, key.modifiers) {
        (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
        (KeyCode::Char(character), KeyModifiers::NONE | KeyModifiers::SHIFT) => Some(character),
        _ => None,
    }
}
