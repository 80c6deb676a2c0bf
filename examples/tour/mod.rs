//! The tour's arguments, and what it prints.

mod display;
mod picture;
mod row;
mod script;
mod stage;
mod story;

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use clap::Parser;

use self::{display::Display, stage::Stage};
use crate::common::Result;

const NEXT_STEP: &str = "
That model was scripted. For a real one, run this.
It asks for a key, or finds a running Ollama:

    cargo install --locked --path . && chatcli
";

/// Shows a confined task that waits, is killed, is redirected and finishes. The model is scripted
#[derive(Parser)]
#[command(name = "tour")]
struct Arguments {
    /// Print plain text, and draw the run into this SVG file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
}

pub fn run() -> Result {
    let Arguments { picture } = Arguments::parse();
    let mut stage = Stage::new(if picture.is_some() { Display::plain() } else { Display::open() });
    story::play(&mut stage)?;
    let rows = stage.close();
    if let Some(path) = picture {
        fs::write(&path, picture::draw(&rows))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(io::stdout().write_all(NEXT_STEP.as_bytes())?)
}
