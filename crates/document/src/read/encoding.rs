//! The character encoding of a model's text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector is slow, and needs no more.
const SAMPLE_BYTES: usize = 64 << 10;
const PIECE_BYTES: usize = 256;

/// What a browser would take the text for. Decoding lets a byte order mark overrule that.
pub(super) fn guess(text: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Of a large model only a few names and comments are not ASCII.
    let mut rest = text;
    let mut fed = 0;
    while let start = Encoding::ascii_valid_up_to(rest)
        && start < rest.len()
        && fed < SAMPLE_BYTES
    {
        let line_start = memchr::memrchr(b'\n', &rest[..start]).unwrap_or(0).max(start.saturating_sub(PIECE_BYTES));
        let line_end = memchr::memchr(b'\n', &rest[start..]).map_or(rest.len(), |end| start + end);
        let piece = &rest[line_start..line_end.min(start + SAMPLE_BYTES)];
        detector.feed(piece, false);
        rest = &rest[line_start + piece.len()..];
        fed = fed + piece.len();
    }
    if fed == 0 { encoding_rs::UTF_8 } else { detector.guess(None, Utf8Detection::Allow) }
}
