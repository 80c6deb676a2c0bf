//! Text with images, as each wire writes it.

use serde::{Serialize, Serializer, ser::SerializeSeq};
use serde_json::json;
use transcript::Image;

use crate::endpoint::Wire;

/// A plain string if there is no image, since some servers take nothing else.
pub struct Content<'a> {
    wire: Wire,
    text: &'a str,
    images: Vec<&'a Image>,
}

impl Wire {
    pub(super) fn content<'a>(self, text: &'a str, images: &[&'a Image]) -> Content<'a> {
        Content { wire: self, text, images: images.to_vec() }
    }
}

impl Serialize for Content<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.images.is_empty() {
            return serializer.serialize_str(self.text);
        }
        let mut parts = serializer.serialize_seq(None)?;
        let kind = if self.wire == Wire::Responses { "input_text" } else { "text" };
        parts.serialize_element(&json!({ "type": kind, "text": self.text }))?;
        for Image { media_type, base64, .. } in &self.images {
            let url = || format!("data:{media_type};base64,{base64}");
            parts.serialize_element(&match self.wire {
                Wire::Messages => json!({
                    "type": "image",
                    "source": { "type": "base64", "media_type": media_type, "data": base64 },
                }),
                Wire::Responses => {
                    json!({ "type": "input_image", "image_url": url(), "detail": "auto" })
                }
                Wire::Chat => json!({ "type": "image_url", "image_url": { "url": url() } }),
            })?;
        }
        parts.end()
    }
}
