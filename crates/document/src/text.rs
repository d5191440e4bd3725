//! Decodes the bytes of a text file.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Decodes a text file, and returns the text with its legacy encoding, which is `None` for Unicode.
///
/// A byte order mark decides the encoding, and valid UTF-8 is borrowed as it is. Any other text is decoded as
/// `legacy_encoding` or, without one, in the encoding that a browser would detect.
pub fn decode_text<'a>(
    bytes: &'a [u8],
    legacy_encoding: Option<&'static Encoding>,
) -> (Cow<'a, str>, Option<&'static Encoding>) {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return (encoding.decode_with_bom_removal(bytes).0, None);
    }
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        return (text, None);
    }
    let encoding = legacy_encoding.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny)
    });
    (encoding.decode_without_bom_handling(bytes).0, Some(encoding))
}
