//! `@path` in a prompt.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use platform::{file, path};
use transcript::{Image, ImageError};

use crate::{Error, Result};

pub const PROMPT_LIMIT: u64 = 10 << 20;

const UNKNOWN_KIND: &str = "it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image";
const OPENING: &str = "\n\n<file path=";

/// The files that a prompt names.
#[derive(Default)]
pub struct Attachments {
    pub names: Vec<String>,
    /// To follow the prompt. It has a caption for each image.
    pub text: String,
    pub images: Vec<Image>,
}

impl Attachments {
    /// Reads the files that the user typed as `@path` or `@"a path"`. A word that names no file,
    /// such as `@team`, is just a word.
    pub fn of(prompt: &str, directory: &Path) -> Result<Self> {
        Self::checked(prompt, directory, |_| Ok(()))
    }

    /// `check` gets each name before its file is read.
    pub(crate) fn checked(
        prompt: &str,
        directory: &Path,
        check: impl Fn(&str) -> Result<()>,
    ) -> Result<Self> {
        let mut all = Self::default();
        for mention in mentions(prompt) {
            let spellings =
                [mention, mention.trim_end_matches([',', '.', ';', ':', '!', '?', ')'])];
            let found = spellings.into_iter().find_map(|name| {
                Some((name, path::find(directory, name.as_ref()).ok().filter(|it| it.is_file())?))
            });
            let Some((name, file)) =
                found.filter(|(name, _)| all.names.iter().all(|it| it != name))
            else {
                continue;
            };
            check(name)?;
            all.add(name, &file)
                .map_err(|source| Error::Attachment { name: name.to_owned(), source })?;
            if all.text.len() as u64 > PROMPT_LIMIT {
                return Err(Error::PromptTooLarge);
            }
        }
        Ok(all)
    }

    fn add(&mut self, name: &str, file: &Path) -> io::Result<()> {
        let bytes = match file::read_within(file, PROMPT_LIMIT) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge && is_image(file)? => {
                return Err(io::Error::other(ImageError::TooManyBytes));
            }
            bytes => bytes?,
        };
        let content = if Image::media_type_of(&bytes).is_some() {
            let image = Image::new(name, &bytes).map_err(io::Error::other)?;
            let caption = image.caption();
            self.images.push(image);
            if !Image::fit(self.images.iter(), 1) {
                return Err(io::Error::other(ImageError::TooMany));
            }
            caption
        } else {
            let is_binary = bytes.contains(&0);
            file::decode_text(bytes)
                .map_err(|error| if is_binary { io::Error::other(UNKNOWN_KIND) } else { error })?
        };
        self.text += &tagged(name, &content);
        self.names.push(name.to_owned());
        Ok(())
    }
}

fn is_image(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(file)?.take(1024).read_to_end(&mut start)?;
    Ok(Image::media_type_of(&start).is_some())
}

/// A file as the model gets it, to follow other text.
pub(crate) fn tagged(name: &str, content: &str) -> String {
    format!("{OPENING}{name:?}>\n{}\n</file>", content.trim_end_matches('\n'))
}

/// A prompt without the files that were attached to it.
pub fn as_typed(prompt: &str) -> &str {
    match prompt.split_once(OPENING) {
        Some((typed, _)) if mentions(typed).next().is_some() => typed,
        _ => prompt,
    }
}

fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    let begins_word = |at: usize| prompt[..at].chars().next_back().is_none_or(char::is_whitespace);
    prompt.match_indices('@').filter(move |&(at, _)| begins_word(at)).filter_map(|(at, _)| {
        let rest = &prompt[at + 1..];
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(char::is_whitespace).next(),
        }
    })
}
