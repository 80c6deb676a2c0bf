//! The images in a request, and the shape that each wire wants them in.

use serde_json::Value;

use super::{Wire, list};

/// How each format begins, in base64.
const SIGNATURES: [(&str, &str); 4] = [
    ("image/png", "iVBORw0KGg"),
    ("image/jpeg", "/9j/"),
    ("image/gif", "R0lGOD"),
    ("image/webp", "UklGR"),
];

/// The base64 of each, in order.
pub fn images(wire: Wire, body: &Value) -> Result<Vec<String>, String> {
    let mut found = Vec::new();
    for message in list(&body[if wire == Wire::Responses { "input" } else { "messages" }]) {
        let outer = list(&message["content"]).iter().chain(list(&message["output"]));
        let parts = outer.flat_map(|part| [part].into_iter().chain(list(&part["content"])));
        for part in parts.filter(|it| it["type"].as_str().is_some_and(|it| it.contains("image"))) {
            let may_hold = message["role"] == "user" || message["type"] == "function_call_output";
            require!(may_hold, "{} takes no image", message["role"]);
            let (media_type, data) = source(wire, part).ok_or("an image has the wrong shape")?;
            let is_true = SIGNATURES.iter().any(|it| it.0 == media_type && data.starts_with(it.1));
            require!(is_true && data.len() % 4 == 0, "the image is not {media_type} in base64");
            require!(data.len() <= 5 << 20, "the image exceeds 5 MB");
            found.push(data.to_owned());
        }
    }
    Ok(found)
}

fn source(wire: Wire, part: &Value) -> Option<(&str, &str)> {
    let url = match (wire, part["type"].as_str()?) {
        (Wire::Anthropic, "image") if part["source"]["type"] == "base64" => {
            return part["source"]["media_type"].as_str().zip(part["source"]["data"].as_str());
        }
        (Wire::Responses, "input_image") => &part["image_url"],
        (Wire::Chat, "image_url") => &part["image_url"]["url"],
        _ => return None,
    };
    url.as_str()?.strip_prefix("data:")?.split_once(";base64,")
}
