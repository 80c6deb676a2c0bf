//! A picture in a prompt or in a call's result.

use base64::{Engine, engine::general_purpose::STANDARD};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The most that any provider takes.
const LONGEST_SIDE: usize = 8000;
/// Providers scale a larger image down to about this.
const LONGEST_SEEN_SIDE: usize = 2576;
const PIXELS_PER_TOKEN: usize = 28 * 28;
/// With more images in a request, Anthropic takes only small ones.
const MOST_IN_A_REQUEST: usize = 20;
/// Gemini takes 20 MB in all.
const MOST_BASE64_IN_A_REQUEST: usize = 16_000_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// Where it came from, such as its path.
    pub name: String,
    pub media_type: String,
    pub width: usize,
    pub height: usize,
    /// Tells one image from another.
    pub digest: String,
    pub base64: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("it is not a whole PNG, JPEG, GIF or WebP image")]
    Unreadable,
    #[error("the image is too large: the limit is 3.75 MB. Scale it down, or save it as a JPEG")]
    TooManyBytes,
    #[error(
        "the image is too large: it has {0}x{1} pixels, and the limit is {LONGEST_SIDE} a side. \
         Scale it down or crop it"
    )]
    TooManyPixels(usize, usize),
    #[error("one message takes at most {MOST_IN_A_REQUEST} images, and 12 MB of them")]
    TooMany,
}

impl Image {
    /// As base64 this is 5 MB, the lowest limit among the providers.
    pub const MOST_BYTES: usize = 3_750_000;

    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, ImageError> {
        let media_type = Self::media_type_of(bytes).ok_or(ImageError::Unreadable)?.to_owned();
        if bytes.len() > Self::MOST_BYTES {
            return Err(ImageError::TooManyBytes);
        }
        let size = imagesize::blob_size(bytes).ok().filter(|it| it.width.min(it.height) > 0);
        let imagesize::ImageSize { width, height } = size.ok_or(ImageError::Unreadable)?;
        if width.max(height) > LONGEST_SIDE {
            return Err(ImageError::TooManyPixels(width, height));
        }
        let digest = Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let (name, base64) = (name.to_owned(), STANDARD.encode(bytes));
        Ok(Self { name, media_type, width, height, digest, base64 })
    }

    pub fn from_base64(name: &str, base64: &str) -> Result<Self, ImageError> {
        Self::new(name, &STANDARD.decode(base64).map_err(|_| ImageError::Unreadable)?)
    }

    /// `None` if a file that begins with `start` is no image that a model takes.
    pub fn media_type_of(start: &[u8]) -> Option<&'static str> {
        // Text too may begin with `GIF8`, but holds no zero.
        match imagesize::image_type(start).ok().filter(|_| start.contains(&0))? {
            ImageType::Png => Some("image/png"),
            ImageType::Jpeg => Some("image/jpeg"),
            ImageType::Gif => Some("image/gif"),
            ImageType::Webp => Some("image/webp"),
            _ => None,
        }
    }

    /// Whether every provider takes `images` in one request, and would take `times` as many.
    pub fn fit<'a>(images: impl ExactSizeIterator<Item = &'a Self>, times: usize) -> bool {
        images.len() * times <= MOST_IN_A_REQUEST
            && images.map(|it| it.base64.len()).sum::<usize>() * times <= MOST_BASE64_IN_A_REQUEST
    }

    /// What stands for it in text.
    pub fn caption(&self) -> String {
        format!("[Image {}, {}x{}]", self.name, self.width, self.height)
    }

    /// An estimate, which goes by pixels as the providers do.
    pub fn tokens(&self) -> usize {
        let longest = self.width.max(self.height).max(LONGEST_SEEN_SIDE);
        let seen = |side: usize| side.saturating_mul(LONGEST_SEEN_SIDE) / longest;
        (seen(self.width) * seen(self.height)).div_ceil(PIXELS_PER_TOKEN)
    }
}
