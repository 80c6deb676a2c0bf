//! The master key, and the two encrypted formats.

use std::{borrow::Cow, sync::Arc};

use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit};
use base64::{Engine, prelude::BASE64_STANDARD};
use hkdf::Hkdf;
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::{Error, Result};

pub(super) const FILE_MAGIC: &[u8] = b"CHATCLI_ENC_v2\n";
/// No JSON begins with this byte, so it tells an encrypted record from a plain one.
pub(super) const RECORD_MAGIC: &[u8] = &[1];
const SALT: usize = 32;
const NONCE: usize = 12;
const TAG: usize = 16;
/// What encryption adds to a file.
pub(super) const FILE_OVERHEAD: usize = Format::File.head() + NONCE + TAG;

/// Both are `magic | salt | nonce | ciphertext | tag`, with magic and salt as associated data.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    /// Has a key of its own.
    File,
    /// Has no salt. All records share one key, so that reading a log derives none.
    Record,
}

impl Format {
    pub(crate) const fn magic(self) -> &'static [u8] {
        match self {
            Self::File => FILE_MAGIC,
            Self::Record => RECORD_MAGIC,
        }
    }

    const fn head(self) -> usize {
        self.magic().len() + if matches!(self, Self::File) { SALT } else { 0 }
    }
}

/// The user's master key.
#[derive(Clone)]
pub struct Key(Arc<Keys>);

struct Keys {
    master: Zeroizing<Vec<u8>>,
    records: Aes256Gcm,
    id: String,
}

impl Key {
    /// `None` unless the text is 32 bytes in base64.
    pub fn from_base64(text: &str) -> Option<Self> {
        let master = Zeroizing::new(BASE64_STANDARD.decode(text).ok()?);
        (master.len() == 32).then(|| Self::new(master))
    }

    /// A key that is as hard to guess as `secret` is.
    pub(crate) fn from_secret(secret: &str) -> Self {
        Self::new(Zeroizing::new(secret.into()))
    }

    fn new(master: Zeroizing<Vec<u8>>) -> Self {
        let records = cipher(&master, &[], "chatcli-journal");
        let id = platform::text::hex(&derive(&master, &[], "chatcli-key-id")[..8]);
        Self(Arc::new(Keys { master, records, id }))
    }

    pub(crate) fn encrypt_bytes(&self, format: Format, bytes: &[u8]) -> Result<Vec<u8>> {
        self.encrypt(format, |buffer| {
            buffer.extend(bytes);
            Ok(())
        })
    }

    /// Tells keys apart, and gives nothing of them away.
    pub(crate) fn id(&self) -> &str {
        &self.0.id
    }

    /// Encrypts what `fill` appends, in the buffer that it was appended to.
    pub(super) fn encrypt(
        &self,
        format: Format,
        fill: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut nonce = [0; NONCE];
        let mut bytes = format.magic().to_vec();
        bytes.resize(format.head(), 0);
        getrandom::fill(&mut bytes[format.magic().len()..]).map_err(Error::Random)?;
        getrandom::fill(&mut nonce).map_err(Error::Random)?;
        bytes.extend(nonce);
        fill(&mut bytes)?;
        let (front, text) = bytes.split_at_mut(format.head() + NONCE);
        let head = &front[..format.head()];
        let tag =
            self.aes_for(format, head).encrypt_inout_detached(&nonce.into(), head, text.into());
        bytes.extend(tag.map_err(|_| Error::TooLongToEncrypt)?);
        Ok(bytes)
    }

    /// Decrypts in place. `None` if another key encrypted it, or if it has changed since.
    pub(crate) fn decrypt(&self, format: Format, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let (head, rest) = bytes.split_at_mut_checked(format.head())?;
        let (&mut nonce, rest) = rest.split_first_chunk_mut::<NONCE>()?;
        let (text, &mut tag) = rest.split_last_chunk_mut::<TAG>()?;
        let aes = self.aes_for(format, head);
        aes.decrypt_inout_detached(&nonce.into(), head, text.into(), &tag.into()).ok()?;
        bytes.truncate(bytes.len() - TAG);
        bytes.drain(..format.head() + NONCE);
        Some(bytes)
    }

    fn aes_for(&self, format: Format, head: &[u8]) -> Cow<'_, Aes256Gcm> {
        let salt = &head[format.magic().len()..];
        match format {
            Format::File => Cow::Owned(cipher(&self.0.master, salt, "chatcli-session")),
            Format::Record => Cow::Borrowed(&self.0.records),
        }
    }
}

fn cipher(master: &[u8], salt: &[u8], purpose: &str) -> Aes256Gcm {
    Aes256Gcm::new((&*derive(master, salt, purpose)).into())
}

fn derive(master: &[u8], salt: &[u8], purpose: &str) -> Zeroizing<[u8; 32]> {
    let mut key = Zeroizing::new([0; 32]);
    Hkdf::<Sha256>::new(Some(salt), master)
        .expand(purpose.as_bytes(), &mut *key)
        .expect("HKDF gives up to 8160 bytes");
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes 0 to 31.
    const MASTER: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
    const TEXT: &str = r#"{"version": 2, "note": "olá"}"#;
    /// Made from [`TEXT`] by Python's `cryptography`.
    const VECTORS: [(Format, &str); 2] = [
        (
            Format::File,
            "Q0hBVENMSV9FTkNfdjIKHJjU926V1mxVGTPoAir91L93P24SvBvmsdMaL+JX0ezjHZKksm0Y3ZfSFyotnQDP\
             CHAl25q7H5qULJU9a763Q3jUdk95Evcnmq1zkVR/D0IEVF6fptRvIuSt",
        ),
        (
            Format::Record,
            "AeMdkqSybRjdl9IXKoVL3CBx4oeWOBQ/SjSIiA/Y9jmWox8SjDw/WF/Z9Setl5VzGz9jm65CANJQ5/M=",
        ),
    ];

    fn key() -> Key {
        Key::from_base64(MASTER).unwrap()
    }

    #[test]
    fn what_python_encrypted_is_read() {
        for (format, vector) in VECTORS {
            let stored = BASE64_STANDARD.decode(vector).unwrap();
            assert_eq!(key().decrypt(format, stored).unwrap(), TEXT.as_bytes());
        }
        assert_eq!(key().id(), "bee02ce1032a68d0");
    }

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        for (format, vector) in VECTORS {
            let stored = BASE64_STANDARD.decode(vector).unwrap();
            for at in 0..stored.len() {
                let mut changed = stored.clone();
                changed[at] ^= 1;
                assert_eq!(key().decrypt(format, changed), None, "changed at {at}");
                assert_eq!(key().decrypt(format, stored[..at].to_vec()), None, "cut at {at}");
            }
        }
    }

    #[test]
    fn the_same_text_never_looks_the_same() {
        for (format, _) in VECTORS {
            let fill = |bytes: &mut Vec<u8>| {
                bytes.extend(TEXT.as_bytes());
                Ok(())
            };
            let [first, second] = [(); 2].map(|()| key().encrypt(format, fill).unwrap());
            assert_ne!(first, second);
            assert_eq!(key().decrypt(format, first).unwrap(), TEXT.as_bytes());
        }
    }
}
