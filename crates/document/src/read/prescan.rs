//! One quick pass over the JSON, before a parser sees it.

use super::Limits;
use crate::{Error, Result};

const SHORT_STRING: usize = 16;

/// Checks the text against the limits, after which it may be parsed without a recursion limit. For valid JSON, returns
/// the offset at which the array of nodes starts, followed by the end of each node.
pub(super) fn prescan(text: &str, limits: &Limits) -> Result<Vec<usize>> {
    let bytes = text.as_bytes();
    let max_depth = limits.max_depth.min(Limits::DEPTH_CEILING);
    let mut at = 0;
    let mut depth = 0u32;
    let mut objects = 0;
    let mut is_in_nodes = false;
    let mut node_bounds = Vec::new();
    let place = |at: usize| format!("line {}", 1 + memchr::memchr_iter(b'\n', &bytes[..at]).count());
    while let Some(skipped) = bytes.get(at..).and_then(next_mark) {
        at += skipped;
        let byte = bytes[at];
        match byte {
            b'"' => {
                let end = end_of_string(bytes, at);
                let quoted = &bytes[at..bytes.len().min(end + 1)];
                if is_reserved(quoted) {
                    return Err(Error::at(place(at), "this name is reserved by the JSON parser"));
                } else if depth == 1 {
                    is_in_nodes = quoted == br#""nodes""# && node_bounds.is_empty();
                }
                at = end;
            }
            b'{' | b'[' => {
                depth += 1;
                objects += u64::from(byte == b'{');
                if depth > max_depth {
                    let problem = format!("the JSON nests deeper than the {max_depth} levels of --max-depth");
                    return Err(Error::limit(problem).with_place(place(at)));
                } else if objects > limits.max_objects {
                    let problem = format!("the JSON has more than the {} objects of --max-objects", objects - 1);
                    return Err(Error::limit(problem).with_place(place(at)));
                }
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
        if is_in_nodes && depth == 2 && (byte == b'}' || byte == b'[' && node_bounds.is_empty()) {
            node_bounds.push(at);
        }
    }
    Ok(node_bounds)
}

/// Returns the offset of the first quote, bracket or brace. The bit test also matches a few harmless bytes.
fn next_mark(bytes: &[u8]) -> Option<usize> {
    bytes.iter().position(|&byte| (byte == b'"') | (byte & 0x59 == 0x59))
}

/// Returns the offset of the closing quote, or the length of the text.
fn end_of_string(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    // Most strings are so short that starting a vectorized search would take longer.
    at += bytes[at..].iter().take(SHORT_STRING).take_while(|byte| !matches!(byte, b'"' | b'\\')).count();
    if bytes.get(at) == Some(&b'"') {
        return at;
    }
    while let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + skipped] == b'"' {
            return at + skipped;
        }
        at += skipped + 2;
    }
    bytes.len()
}

/// serde_json parses a string under such a key as JSON again, which would bypass the depth limit.
fn is_reserved(quoted: &[u8]) -> bool {
    matches!(quoted.get(1), Some(b'$' | b'\\'))
        && serde_json::from_slice::<String>(quoted).is_ok_and(|text| text.starts_with("$serde_json::private::"))
}
