//! Writing users' text safely as C++ identifiers, string literals and comments.

use std::fmt::Write;

/// Returns the prefix of all identifiers in a header.
///
/// Every identifier gets a suffix, so none is a keyword, a macro or a function of the C library, as `class`, `PI`,
/// `clock` and `floor` are. None has the double or leading underscore that C++ reserves.
pub(super) fn prefix(name: &str) -> String {
    let spell = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => " ".to_owned(),
        // Code points keep names in other scripts distinct.
        _ => format!("u{:04x}", u32::from(letter)),
    };
    let spelled: String = name.chars().map(spell).collect();
    let lead = (!spelled.trim_start().starts_with(char::is_alphabetic)).then_some("model");
    lead.into_iter().chain(spelled.split_whitespace()).collect::<Vec<_>>().join("_")
}

/// Returns an ASCII string literal with the bytes of `text`. Question marks are escaped, since they could start a
/// trigraph.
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

/// Returns a comment for the end of a line, if there is any text. Quoting and escaping keep it on that one line.
pub(super) fn line_comment(text: Option<&str>) -> String {
    text.map(|text| format!(" // {text:?}")).unwrap_or_default()
}
