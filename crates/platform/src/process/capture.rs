//! The two ends of any amount of output.

use std::collections::VecDeque;

use crate::secrets::{MARGIN, Secrets};

/// Keeps the first `head` and last `tail` bytes of any amount of output in flat memory, with a
/// margin in which to recognise a secret that a cut would split.
#[derive(Debug, Clone)]
pub struct Capture {
    head: Vec<u8>,
    head_limit: usize,
    tail: VecDeque<u8>,
    tail_limit: usize,
    total: u64,
}

impl Capture {
    pub fn new(head: usize, tail: usize) -> Self {
        Self {
            head: Vec::new(),
            head_limit: head,
            tail: VecDeque::new(),
            tail_limit: tail,
            total: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) =
            bytes.split_at(bytes.len().min(self.head_limit + MARGIN - self.head.len()));
        self.head.extend_from_slice(head);
        let room = self.tail_limit + MARGIN;
        let tail = &rest[rest.len().saturating_sub(room)..];
        self.tail.drain(..(self.tail.len() + tail.len()).saturating_sub(room));
        self.tail.extend(tail);
    }

    /// What was kept, as lossy UTF-8. A line between the ends counts the bytes left out, and no
    /// character is cut in two.
    pub fn into_text(self, secrets: &Secrets) -> String {
        let Self { head: mut bytes, head_limit, tail, tail_limit, total } = self;
        bytes.extend(tail);
        if total <= (head_limit + tail_limit) as u64 {
            return secrets.hide_part(&bytes, 0..bytes.len()).into_owned();
        }
        let head = 0..head_limit - unfinished_character(&bytes[..head_limit]);
        let mut tail = bytes.len() - tail_limit..bytes.len();
        tail.start +=
            bytes[tail.clone()].iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
        let left_out = total - (head.len() + tail.len()) as u64;
        let (head, tail) = (secrets.hide_part(&bytes, head), secrets.hide_part(&bytes, tail));
        let line_end = if head.is_empty() || head.ends_with('\n') { "" } else { "\n" };
        format!("{head}{line_end}[{left_out} bytes left out]\n{tail}")
    }
}

/// How many bytes at the end begin a character without completing it.
pub(super) fn unfinished_character(bytes: &[u8]) -> usize {
    (1..=bytes.len().min(3))
        .find(|length| {
            str::from_utf8(&bytes[bytes.len() - length..])
                .is_err_and(|error| error.error_len().is_none())
        })
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_both_ends_however_the_output_is_split() {
        let cases: [(&[u8], usize, usize, &str); 8] = [
            (b"", 4, 4, ""),
            (b"12345678", 4, 4, "12345678"),
            (b"123456789", 4, 4, "1234\n[1 bytes left out]\n6789"),
            (b"123456789", 0, 2, "[7 bytes left out]\n89"),
            (b"123\n56789", 4, 0, "123\n[5 bytes left out]\n"),
            ("ab€c".as_bytes(), 3, 3, "ab€c"),
            ("a😀😀😀b".as_bytes(), 4, 4, "a\n[12 bytes left out]\nb"),
            (b"a\xFFb", 4, 4, "a\u{FFFD}b"),
        ];
        for (bytes, head, tail, expected) in cases {
            for chunk in 1..16 {
                let mut capture = Capture::new(head, tail);
                bytes.chunks(chunk).for_each(|chunk| capture.push(chunk));
                assert_eq!(capture.into_text(&Secrets::default()), expected);
            }
        }
    }

    #[test]
    fn gigabytes_take_no_more_memory() {
        let mut capture = Capture::new(8, 8);
        let chunk = vec![b'x'; 1 << 20];
        (0..5 << 10).for_each(|_| capture.push(&chunk));
        assert!(capture.head.capacity() + capture.tail.capacity() <= 4 * MARGIN);
        assert_eq!(
            capture.into_text(&Secrets::default()),
            "xxxxxxxx\n[5368709104 bytes left out]\nxxxxxxxx"
        );
    }
}
