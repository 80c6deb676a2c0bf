//! Giving the user's words to a task, which any process may do.

use std::time::{Duration, Instant};

use store::{Role, State, host_of};
use transcript::{Decision, Entry, Prompt, Step, Terms};

use super::{Conversation, prompting::notice_of_stop};
use crate::{Error, Result, prompt::PROMPT_LIMIT};

const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// Longer than a host that is about to exit may take to send its notice.
const PATIENCE: Duration = Duration::from_secs(35);

impl Conversation<'_> {
    /// If its tasks have ended, the words are a new prompt under the terms of the last one.
    pub fn tell(&mut self, words: &str) -> Result<()> {
        self.add_words(words, true).map(drop)
    }

    /// Like [`Self::tell`], but if its tasks have ended it does nothing, and gives false.
    pub(crate) fn steer(&mut self, words: &str) -> Result<bool> {
        self.add_words(words, false)
    }

    /// After [`Self::tell`]: whether another host goes on with the words. One that exits with its
    /// task may just have finished, so this waits until it either takes them up or is gone.
    pub async fn is_taken_up_elsewhere(&self) -> Result<bool> {
        let (hosts, start) = (self.journal.hosts(), Instant::now());
        loop {
            let row = self.journal.conversations().get(&self.id)?;
            let has_moved_on = row.head != self.head;
            let Some(owner) = hosts.live_owner(&row).filter(|&it| it != self.host.id()) else {
                return Ok(has_moved_on && row.state == State::Done);
            };
            let stays = matches!(host_of(owner).1, Role::Terminal | Role::Daemon);
            let is_at_work =
                || hosts.at_work().any(|it| it.conversation == row.id && it.host == owner);
            if stays || has_moved_on || is_at_work() || start.elapsed() > PATIENCE {
                return Ok(true);
            }
            tokio::time::sleep(LOOK_INTERVAL).await;
        }
    }

    fn add_words(&mut self, words: &str, may_prompt: bool) -> Result<bool> {
        self.refuse_if_served()?;
        if words.len() as u64 > PROMPT_LIMIT {
            return Err(Error::PromptTooLarge);
        }
        let words = self.secrets().hide(words).into_owned();
        loop {
            self.catch_up_with_clock()?;
            self.journal.conversations().check_words_are_encrypted(&self.id)?;
            let entries = match self.transcript.next_step() {
                Step::Idle if may_prompt => self.as_new_prompt(words.clone())?,
                Step::Idle => return Ok(false),
                _ => self.refusal().into_iter().chain([Entry::Told(words.clone())]).collect(),
            };
            match self.record_with(entries, |it| it.journal.log().check_head(&it.id, it.head)) {
                Err(Error::Store(store::Error::Overtaken)) => {}
                recorded => {
                    // A turn in this same process may be waiting.
                    self.host.changes.send_replace(());
                    return recorded.map(|()| true);
                }
            }
        }
    }

    /// Words in place of an answer refuse the call that is asked about.
    fn refusal(&self) -> Option<Entry> {
        let call = self.transcript.question()?.call.clone();
        Some(Entry::Decided { call, decision: Decision::Refuse { message: None } })
    }

    fn as_new_prompt(&self, text: String) -> Result<Vec<Entry>> {
        let terms = self.transcript.latest_terms().ok_or_else(|| Error::NoTask(self.id.clone()))?;
        let prompt = Prompt {
            text,
            images: Vec::new(),
            instructions: self.instructions(terms),
            terms: Terms { began_at: Some(self.host.clock.now()), ..terms.clone() },
        };
        Ok(notice_of_stop(self).into_iter().chain([Entry::Prompt(prompt)]).collect())
    }
}
