//! Searching many logs at once. An entry is read once, however many of them share it.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use rusqlite::Row;
use transcript::Entry;

use super::{EntryId, Log};
use crate::{Error, Result};

/// Where a text was found.
#[derive(Clone)]
pub struct Matches {
    /// The words around the first place.
    pub excerpt: Rc<str>,
    pub places: usize,
}

/// What a log holds, or why it cannot be searched.
pub type Finding = Result<Matches, Rc<Error>>;

impl Log<'_> {
    /// Gives what `search` finds in the log that ends at each of `heads`, if anything. An entry is
    /// parsed only if its JSON passes `may_match`.
    pub fn search(
        &self,
        heads: BTreeSet<EntryId>,
        may_match: impl Fn(&[u8]) -> bool,
        search: impl Fn(&Entry) -> Option<Matches>,
    ) -> Result<HashMap<EntryId, Finding>> {
        let look_in = |row: &Row<'_>| -> Result<_> {
            let stored = row.get_ref(2)?.as_blob().map_err(rusqlite::Error::from)?;
            let json = self.0.cipher.json_of(stored)?;
            // One that was cut short is parsed too, so that the user hears of it.
            let is_parsed = may_match(&json) || !json.ends_with(b"}");
            Ok(if is_parsed { search(&serde_json::from_slice(&json)?) } else { None })
        };
        let mut findings = HashMap::<EntryId, Finding>::new();
        for Visit { id, parent, own } in self.walk_back(heads, look_in)?.into_iter().rev() {
            let earlier = parent.and_then(|parent| findings.get(&parent)).cloned();
            let so_far = match (earlier, own) {
                (Some(Ok(earlier)), Some(Ok(own))) => {
                    Some(Ok(Matches { places: earlier.places + own.places, ..earlier }))
                }
                (Some(Ok(_)), Some(Err(error))) => Some(Err(error)),
                (earlier, own) => earlier.or(own),
            };
            findings.extend(so_far.map(|finding| (id, finding)));
        }
        Ok(findings)
    }

    /// Visits the entries that `wanted` lead to, the latest first. One scan serves for as long as
    /// the next row is the next one wanted, which costs far less than a seek for each.
    fn walk_back(
        &self,
        mut wanted: BTreeSet<EntryId>,
        look_in: impl Fn(&Row<'_>) -> Result<Option<Matches>>,
    ) -> Result<Vec<Visit>> {
        let sql = "SELECT id, parent, body FROM entries WHERE id <= ?1 ORDER BY id DESC";
        let (mut scan, mut visits) = (self.0.sqlite.prepare(sql)?, Vec::new());
        while let Some(&start) = wanted.last() {
            let mut rows = scan.query([start])?;
            let stop = loop {
                match rows.next() {
                    Ok(Some(row)) if wanted.last() == Some(&row.get(0)?) => {
                        let id = row.get(0)?;
                        let parent = row.get::<_, Option<EntryId>>(1)?.filter(|&it| it < id);
                        wanted.pop_last();
                        wanted.extend(parent);
                        let own = look_in(row).map_err(Rc::new).transpose();
                        visits.push(Visit { id, parent, own });
                    }
                    other => break other.err(),
                }
            };
            // It is still wanted if it is missing, or on a damaged page.
            if wanted.remove(&start) {
                let own = stop.map(|error| Err(Rc::new(error.into())));
                visits.push(Visit { id: start, parent: None, own });
            }
        }
        Ok(visits)
    }
}

struct Visit {
    id: EntryId,
    parent: Option<EntryId>,
    own: Option<Finding>,
}
