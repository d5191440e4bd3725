//! The URIs of buffers and images.

use std::error::Error as _;
use std::io;

use data_url::DataUrl;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Resolver, Source, open_referenced};
use crate::{Error, Result};

pub(super) enum Resource {
    Inline {
        source: Source,
        mime_type: String,
    },
    File {
        source: Source,
        path: String,
    },
    /// Nothing is ever fetched from a network.
    Remote(String),
}

/// Decodes a data URI, opens a file, or validates a remote URI. The error has no place yet.
pub(super) fn resolve(uri: &str, resolver: &dyn Resolver) -> Result<Resource> {
    if is_data(uri) {
        let data =
            DataUrl::process(uri).map_err(|error| Error::input("the data URI has no comma").with_source(error))?;
        let not_base64 = |error| Error::input("the data URI is not valid base64").with_source(error);
        let (bytes, _) = data.decode_to_vec().map_err(not_base64)?;
        let mime_type = format!("{}/{}", data.mime_type().type_, data.mime_type().subtype);
        return Ok(Resource::Inline { source: bytes.into(), mime_type });
    }
    let mut failure: Option<Error> = None;
    for path in file_paths(uri) {
        match open_referenced(resolver, &path) {
            Ok(source) => return Ok(Resource::File { source, path }),
            Err(error) => {
                let error = Error::io(format_args!("cannot read {path:?}"), error);
                if failure.as_ref().is_none_or(|earlier| is_refusal(&error) && !is_refusal(earlier)) {
                    failure = Some(error);
                }
            }
        }
    }
    if let Some(failure) = failure {
        return Err(failure);
    }
    let uri = escape_remote(uri);
    match fluent_uri::UriRef::parse(uri.as_str()) {
        Ok(_) => Ok(Resource::Remote(uri)),
        Err(error) => Err(Error::input(format_args!("{uri:?} is not a valid URI: {error}"))),
    }
}

/// Returns whether the resolver refused to open a file. Unlike a missing file, that always fails the model.
pub(super) fn is_refusal(error: &Error) -> bool {
    let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    source.is_some_and(|source| source.kind() == io::ErrorKind::PermissionDenied)
}

fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// Returns whether a property name indicates a URI or a list of URIs, as `uri`, `audioUrl` and `faceURIs` do.
pub(crate) fn is_key(key: &str) -> bool {
    let key = key.strip_suffix('s').unwrap_or(key);
    let last_word = key.rsplit('_').next().unwrap_or(key);
    matches!(last_word, "uri" | "url") || ["Uri", "Url", "URI", "URL"].iter().any(|word| key.ends_with(word))
}

/// Returns the paths that a URI may mean, most likely first. Data URIs and remote URIs have none.
pub(crate) fn file_paths(uri: &str) -> Vec<String> {
    if is_data(uri) {
        return Vec::new();
    }
    let written = uri.replace('\\', "/");
    let written = written.strip_prefix("file://").unwrap_or(&written);
    if written.contains("://") || written.starts_with("//") {
        return Vec::new();
    }
    // Exporters that do not escape can name a file that has a `%` in its name.
    let mut paths = vec![percent_decode_str(written).decode_utf8_lossy().into_owned(), written.to_owned()];
    paths.dedup();
    paths
}

/// Percent-encodes the characters that no URI may contain.
fn escape_remote(uri: &str) -> String {
    const UNSAFE: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    utf8_percent_encode(uri, UNSAFE).to_string()
}
