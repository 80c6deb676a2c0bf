//! The headers of images.

use transcript::Image;

pub fn check(bytes: &[u8]) {
    let Ok(image) = Image::new("a", bytes) else { return };
    assert!([image.width, image.height].iter().all(|side| (1..=8000).contains(side)));
    assert!(Image::fit([&image].into_iter(), 1) && image.tokens() < 10_000);
    assert_eq!(Image::from_base64("a", &image.base64).unwrap(), image);
}
