//! A change to a file, as the journal keeps it for `chatcli log`.

use std::time::Duration;

use similar::TextDiff;

use crate::Change;

const KEPT_BYTES: usize = 64 * 1024;
/// After this the diff is as exact, but longer than it need be.
const SEARCH_TIME: Duration = Duration::from_millis(100);

impl Change {
    /// A unified diff, without the names of the files. It may block.
    pub fn diff(&self) -> String {
        let before = self.before.as_deref().unwrap_or_default();
        let lines = TextDiff::configure().timeout(SEARCH_TIME).diff_lines(before, &self.after);
        let diff = lines.unified_diff().to_string();
        if diff.len() <= KEPT_BYTES {
            return diff;
        }
        let kept = &diff[..diff.floor_char_boundary(KEPT_BYTES)];
        format!("{kept}\n[{} more bytes of this diff are not kept]\n", diff.len() - kept.len())
    }
}
