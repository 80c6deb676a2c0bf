//! Which of a history's images a model is sent.

use std::{
    borrow::Cow,
    collections::{HashSet, VecDeque},
    ptr,
};

use crate::{Image, Message, Transcript};

pub(crate) struct Sight<'a> {
    sent: VecDeque<&'a Image>,
    refused: HashSet<String>,
}

impl Transcript {
    /// The latest images that fit in a request, but for those that `origin` has refused and those
    /// whose digests are `withheld`.
    pub(crate) fn sight(&self, origin: &str, withheld: &[String]) -> Sight<'_> {
        let known = self.refused_images.get(origin).into_iter().flatten();
        let refused: HashSet<_> = known.chain(withheld).cloned().collect();
        let mut sent = VecDeque::new();
        for message in &self.messages {
            let mut older = sent.len();
            sent.extend(message.images().filter(|image| !refused.contains(&image.digest)));
            if sent.len() == older || Image::fit(sent.iter().copied(), 1) {
                continue;
            }
            // Leaving one out costs the cache, so half the room is freed at once.
            while !Image::fit(sent.iter().copied(), if older > 0 { 2 } else { 1 }) {
                sent.pop_front();
                older = older.saturating_sub(1);
            }
        }
        Sight { sent, refused }
    }

    /// The images to withhold next if `origin` refuses a request that lacks only `withheld`: those
    /// that no reply has followed yet, or else all.
    pub fn suspect_images(&self, origin: &str, withheld: &[String]) -> Vec<&Image> {
        let Sight { sent, refused } = self.sight(origin, withheld);
        let round = self.messages.iter().rposition(|it| matches!(it, Message::Round(_)));
        let latest = self.messages[round.unwrap_or(0)..].iter().flat_map(Message::images);
        let new: Vec<_> = latest.filter(|&it| sent.iter().any(|&one| ptr::eq(one, it))).collect();
        if !new.is_empty() {
            return new;
        }
        // Older ones would take the place of those that are sent.
        let all = self.messages.iter().flat_map(Message::images);
        all.filter(|image| !refused.contains(&image.digest)).collect()
    }
}

impl<'a> Sight<'a> {
    /// Those of `images` that are sent. Each of the others adds a line to `text`.
    pub(crate) fn show(&self, images: &'a [Image], text: &mut Cow<'a, str>) -> Vec<&'a Image> {
        let (shown, left_out): (Vec<_>, Vec<_>) =
            images.iter().partition(|&image| self.sent.iter().any(|&it| ptr::eq(it, image)));
        for Image { name, digest, .. } in left_out {
            let cause = match self.refused.contains(digest) {
                true => "your provider refused it",
                false => "newer images took its place",
            };
            *text.to_mut() += &format!("\n[You cannot see the image {name}: {cause}]");
        }
        shown
    }
}
