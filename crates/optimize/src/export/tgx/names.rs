//! Users' text in C++ source.

use std::fmt::Write;

/// The start of each identifier in a header.
///
/// All of them get a suffix, so none is a keyword, a macro or a function of the C library, as `class`, `PI`, `clock` and
/// `floor` are. None has the double or leading underscore that C++ reserves.
pub(super) fn prefix(name: &str) -> String {
    let spell = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => " ".to_owned(),
        // Names in other scripts stay apart.
        _ => format!("u{:04x}", u32::from(letter)),
    };
    let spelled: String = name.chars().map(spell).collect();
    let lead = (!spelled.trim_start().starts_with(char::is_alphabetic)).then_some("model");
    lead.into_iter().chain(spelled.split_whitespace()).collect::<Vec<_>>().join("_")
}

/// A string literal of plain ASCII, with the bytes of `text`. A question mark could start a trigraph.
pub(super) fn literal(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// A comment for the end of a line, if there is any text. Its quotes and escapes keep it from ending early or running on.
pub(super) fn remark(text: Option<&str>) -> String {
    text.map(|text| format!(" // {text:?}")).unwrap_or_default()
}
