//! `/rewind`.

use agent::{ChangedFile, Point, Rewound};
use clap::Args;
use platform::text::strip_escapes;

use super::{Terminal, screen};
use crate::{
    messages::{
        failure::Failure,
        wording::{self, count, short},
    },
    tty::{console, keyboard::Echo},
};

const MENU_ROWS: usize = 20;

#[derive(Args)]
pub struct Rewind {
    /// Which prompt to undo, with all after it; 1 is the latest
    #[arg(value_name = "N")]
    number: Option<String>,
    /// Put back the files that write and edit changed since
    #[arg(long, conflicts_with = "keep_files")]
    files: bool,
    /// Leave all files as they are
    #[arg(long)]
    keep_files: bool,
}

impl Terminal<'_, '_> {
    pub(super) async fn rewind(&mut self, request: Rewind) -> Result<(), Failure> {
        let points = Point::all(&self.conversation)?;
        if points.is_empty() {
            return Err(Failure::new("there is no prompt to go back to"));
        }
        let number = match request.number {
            Some(number) => Some(number),
            None => self.ask_for_point(&points).await?,
        };
        let Some(number) = number else { return Ok(()) };
        let point = point_numbered(&points, &number)?;
        let mut files = Vec::new();
        if !request.keep_files {
            files = point.files_changed_since(&self.conversation)?;
        }
        if !request.files && files.iter().any(ChangedFile::is_as_written) {
            match self.offer_to_put_back(&files).await? {
                Some(true) => {}
                Some(false) => files.clear(),
                None => {
                    console::say("nothing was undone");
                    return Ok(());
                }
            }
        }
        self.go_back(point, &files)
    }

    fn go_back(&mut self, point: &Point, files: &[ChangedFile]) -> Result<(), Failure> {
        // The files go first, so that after a crash the same command does the rest.
        files.iter().for_each(|file| self.put_back(file));
        let Rewound { conversation: branch, cancelled } = point.rewind(&mut self.conversation)?;
        console::say(&format!("rewound to before: {}", headline(point)));
        for park in cancelled {
            let purpose = wording::one_line(&wording::purpose(&park, &self.app.host.now()));
            console::say(&format!("cancelled park {}: {purpose}", short(&park.token)));
        }
        let undone = short(self.conversation.id());
        console::say(&format!("what was undone is kept: /session open {undone}"));
        self.switch_to(branch)?;
        // Lines that were typed ahead are the user's next words already.
        if let Some(keyboard) = self.input.keyboard()
            && keyboard.queued.is_empty()
            && !keyboard.has_ended
            && keyboard.draft.text().is_empty()
        {
            keyboard.draft.before_cursor = strip_escapes(agent::as_typed(&point.prompt)).into();
        }
        Ok(())
    }

    async fn ask_for_point(&mut self, points: &[Point]) -> Result<Option<String>, Failure> {
        if let Some(more @ 1..) = points.len().checked_sub(MENU_ROWS) {
            console::say(&format!("     … {}", count(more, "earlier prompt")));
        }
        for (index, point) in points.iter().enumerate().take(MENU_ROWS).rev() {
            console::say(&format!("{:>3}  {}", index + 1, headline(point)));
        }
        let Some(keyboard) = self.input.keyboard() else {
            console::say("go back with /rewind N");
            return Ok(None);
        };
        if !keyboard.quiet().await? {
            return Ok(None);
        }
        let question = "Go back to before which prompt? (Enter for none) ";
        let answer = keyboard.ask(question, Echo::Shown).await?;
        Ok(answer.filter(|answer| !answer.is_empty()))
    }

    /// `None` if the user backs out of the whole rewind.
    async fn offer_to_put_back(&mut self, files: &[ChangedFile]) -> Result<Option<bool>, Failure> {
        console::say("changed since that prompt:");
        for file in files {
            let remark = match (file.is_as_written(), file.is_new()) {
                (false, _) => " (also changed by something else, so it stays)",
                (true, true) => " (new)",
                (true, false) => "",
            };
            console::say(&format!("  {}{remark}", self.name_of(file)));
        }
        let Some(keyboard) = self.input.keyboard() else {
            console::note("the files stay as they are: piped input needs --files to put them back");
            return Ok(Some(false));
        };
        Ok(keyboard.confirm("Put the files back?", None).await?)
    }

    fn put_back(&self, file: &ChangedFile) {
        let name = self.name_of(file);
        match file.put_back(&self.conversation) {
            Ok(true) if file.is_new() => console::say(&format!("removed {name}")),
            Ok(true) => console::say(&format!("put back {name}")),
            Ok(false) => console::warn(&format!("left {name}: something else has changed it too")),
            Err(error) => console::warn(&error.to_string()),
        }
    }

    fn name_of(&self, file: &ChangedFile) -> String {
        let path = file.path.strip_prefix(self.conversation.directory()).unwrap_or(&file.path);
        wording::one_line(&path.to_string_lossy())
    }
}

fn point_numbered<'a>(points: &'a [Point], number: &str) -> Result<&'a Point, Failure> {
    let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    index.and_then(|index| points.get(index)).ok_or_else(|| {
        Failure::usage(format!("there is no prompt {}", wording::one_line(number)))
            .hint(format!("give a number from 1, the latest, to {}", points.len()))
    })
}

fn headline(point: &Point) -> String {
    let width = screen::size().0.saturating_sub(20).max(20);
    render::fit(&wording::one_line(agent::as_typed(&point.prompt)), width)
}
