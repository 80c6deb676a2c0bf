//! `context`: named sets of files. Attaching one is the terminal's part.

use std::path::PathBuf;

use agent::{Gathered, Skip};
use clap::Subcommand;
use platform::file::size;
use store::Context;

use super::table;
use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{clock, count, some_of},
    },
    tty::console,
};

#[derive(Subcommand)]
pub enum Contexts {
    /// Copy files and folders into a named set
    Create {
        name: String,
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Replace the context of that name
        #[arg(long)]
        force: bool,
    },
    /// List the contexts, with their sizes
    List,
    /// List a context's files
    Show {
        #[arg(value_name = "CONTEXT")]
        name: String,
    },
    /// Remove a context; the files that it copied stay
    Delete {
        #[arg(value_name = "CONTEXT")]
        name: String,
    },
}

impl Contexts {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let contexts = app.host.contexts();
        match self {
            Self::Create { name, paths, force } => {
                let Gathered { context, skipped } =
                    agent::gather(&app.host, &app.directory, paths)?;
                tell_skipped(skipped);
                if context.files.is_empty() {
                    return Err(Failure::new("there is no text file to put in the context")
                        .hint("a file that you name is taken even if .gitignore lists it"));
                }
                contexts.write(name, &context, *force)?;
                console::say(&format!("created {}", summary(name, &context)));
            }
            Self::List => list(app, &contexts.names()?, "no contexts"),
            Self::Show { name } => {
                let context = contexts.read(name)?;
                console::say(&format!("{}, from {}", summary(name, &context), context.directory));
                let files = context.files.into_iter();
                let rows = files.map(|file| [size(file.text.len() as u64), file.path]);
                table::say(["SIZE", "FILE"], rows.collect(), "no files");
            }
            Self::Delete { name } => {
                contexts.delete(name)?;
                console::say(&format!("deleted {name}"));
            }
        }
        Ok(())
    }
}

pub fn summary(name: &str, context: &Context) -> String {
    format!("{name}: {}, {}", count(context.files.len(), "file"), size(context.size()))
}

pub fn list(app: &App, names: &[String], if_none: &str) {
    let row = |name: &String| match app.host.contexts().read(name) {
        Ok(context) => [
            name.clone(),
            context.files.len().to_string(),
            size(context.size()),
            clock(context.created_at, &app.host.now()),
            context.directory,
        ],
        Err(cause) => [name.clone(), "-".into(), "-".into(), "-".into(), cause.to_string()],
    };
    let header = ["NAME", "FILES", "SIZE", "COPIED", "FROM"];
    table::say(header, names.iter().map(row).collect(), if_none);
}

fn tell_skipped(mut skipped: Vec<(Skip, String)>) {
    skipped.sort();
    skipped.dedup();
    for alike in skipped.chunk_by(|(one, _), (other, _)| one == other) {
        let reason = match alike[0].0 {
            Skip::Secret => "may hold secrets",
            Skip::Binary => "not text",
            Skip::Special => "a link or special file",
            Skip::Unreadable => "cannot be read",
        };
        let names = some_of(alike.iter().map(|(_, name)| name));
        console::note(&format!("skipped ({reason}): {names}"));
    }
}
