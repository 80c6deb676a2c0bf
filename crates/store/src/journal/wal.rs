//! Finding damage in the write-ahead log before SQLite does.
//!
//! SQLite takes any bad frame for a write that was cut off, and drops all from there on without a
//! word. The format is at <https://sqlite.org/fileformat2.html#walformat>.

use std::io::{self, ErrorKind, Read};

const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
/// Its last bit gives the byte order of the checksums.
const MAGIC: u32 = 0x377f_0682;

/// Whether more than the last write would be dropped.
pub(super) fn is_damaged(mut log: impl Read) -> io::Result<bool> {
    let mut header = [0; HEADER];
    if !fill(&mut log, &mut header)? {
        return Ok(false);
    }
    let (magic, page_size, salts) = (word(&header), word(&header[8..]), &header[16..24]);
    let mut sum = Checksum { is_big_endian: magic & 1 == 1, sums: [0; 2] };
    if magic & !1 != MAGIC || page_size > 1 << 16 || !sum.add(&header[..24]).is(&header[24..]) {
        return Ok(true);
    }
    // Frames with other salts are left over from before the log last began anew.
    let is_commit = |frame: &[u8]| &frame[8..16] == salts && word(&frame[4..]) != 0;
    let mut frame = vec![0; FRAME_HEADER + page_size as usize];
    let mut dropped_commits = 0;
    while fill(&mut log, &mut frame)? {
        let (head, page) = frame.split_at(FRAME_HEADER);
        let has_salts = &head[8..16] == salts;
        if !has_salts || !sum.add(&head[..8]).add(page).is(&head[16..]) {
            // A frame whose header is gone may have been a commit.
            dropped_commits = usize::from(!has_salts || is_commit(head));
            break;
        }
    }
    while fill(&mut log, &mut frame)? {
        // A log grows only by what is written, so a frame of zeros was something else once.
        dropped_commits += usize::from(is_commit(&frame) || frame.iter().all(|&byte| byte == 0));
    }
    Ok(dropped_commits > 1)
}

/// False if the log ends first.
fn fill(log: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match log.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        read => read.map(|()| true),
    }
}

fn word(bytes: &[u8]) -> u32 {
    bytes.first_chunk().copied().map_or(0, u32::from_be_bytes)
}

/// It runs on from each frame to the next.
struct Checksum {
    is_big_endian: bool,
    sums: [u32; 2],
}

impl Checksum {
    fn add(&mut self, bytes: &[u8]) -> &mut Self {
        let read = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let [first, second] = &mut self.sums;
        for [one, other] in bytes.as_chunks().0.as_chunks().0 {
            *first = first.wrapping_add(read(*one)).wrapping_add(*second);
            *second = second.wrapping_add(read(*other)).wrapping_add(*first);
        }
        self
    }

    fn is(&self, stored: &[u8]) -> bool {
        self.sums == [word(stored), word(&stored[4..])]
    }
}
