//! Finding snapshots that the journal does not know.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use store::{Foreign, Park};

use super::Parks;
use crate::Result;

/// The park that a token, a prefix of one or a job's id stands for.
pub enum Found {
    Known(Park),
    Foreign(Foreign),
}

impl Parks<'_> {
    /// None is read for this. Both programs name a snapshot after its token.
    pub fn foreign_files(&self) -> Result<Vec<PathBuf>> {
        let go_folder = self.host.settings.go_park_folder.as_deref();
        Ok(self.host.journal.parks().foreign_files(&self.host.snapshots(), go_folder)?)
    }

    /// Each file with what it holds. A broken snapshot hides no other.
    pub fn foreign_snapshots(&self) -> Result<Vec<(PathBuf, store::Result<Foreign>)>> {
        let (mut found, mut tokens) = (Vec::new(), HashSet::new());
        for path in self.foreign_files()? {
            match self.host.snapshots().read(&path) {
                // A copy under another name.
                Ok(Foreign { ref park, .. })
                    if self.host.journal.parks().knows(&park.token)?
                        || !tokens.insert(park.token.clone()) => {}
                read => found.push((path, read)),
            }
        }
        Ok(found)
    }

    /// An open park or a foreign one goes before those that have ended.
    pub fn find(&self, name: &str) -> Result<Found> {
        let parks = self.host.journal.parks();
        let (mut matching, mut broken) = (Vec::new(), None);
        for (path, read) in self.foreign_snapshots()?.into_iter().filter(|_| !name.is_empty()) {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            match read {
                Ok(one) if one.park.token.starts_with(name) || one.park.job_id == name => {
                    matching.push(one);
                }
                Err(error) if file.starts_with(name) => broken = Some(error),
                _ => {}
            }
        }
        if matching.is_empty() {
            return match (parks.find(name), broken) {
                (Err(store::Error::Unknown { .. }), Some(error)) => Err(error.into()),
                (known, _) => Ok(Found::Known(known?)),
            };
        }
        let mut candidates = parks.tokens_for(name, true)?;
        candidates.extend(matching.iter().map(|foreign| foreign.park.token.clone()));
        if candidates.len() > 1 {
            let (kind, name) = (store::Subject::Park, name.to_owned());
            return Err(store::Error::Ambiguous { kind, name, candidates }.into());
        }
        Ok(Found::Foreign(matching.remove(0)))
    }

    pub fn find_in_file(&self, path: &Path) -> Result<Found> {
        let parks = self.host.journal.parks();
        let foreign = self.host.snapshots().read(path)?;
        Ok(match parks.knows(&foreign.park.token)? {
            true => Found::Known(parks.find(&foreign.park.token)?),
            false => Found::Foreign(foreign),
        })
    }
}
