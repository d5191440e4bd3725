//! The URIs of buffers and images.

use data_url::DataUrl;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Resolver, Source, container};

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

pub(super) fn open(uri: &str, resolver: &dyn Resolver) -> Result<Resource, String> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let data = DataUrl::process(uri).map_err(|_| "the data URI has no comma")?;
        let (bytes, _) = data.decode_to_vec().map_err(|_| "the data URI is not valid base64")?;
        let mime_type = format!("{}/{}", data.mime_type().type_, data.mime_type().subtype);
        return Ok(Resource::Inline { source: bytes.into(), mime_type });
    }
    let written = uri.replace('\\', "/");
    let written = written.strip_prefix("file://").unwrap_or(&written);
    if written.contains("://") || written.starts_with("//") {
        let uri = escape_remote(uri);
        return match fluent_uri::UriRef::parse(uri.as_str()) {
            Ok(_) => Ok(Resource::Remote(uri)),
            Err(error) => Err(format!("{uri:?} is not a valid URI: {error}")),
        };
    }
    let unescaped = percent_decode_str(written).decode_utf8_lossy();
    let open = |path: &str| {
        container::open_named(resolver, path).map(|source| Resource::File { source, path: path.to_owned() })
    };
    // Exporters that do not escape can name a file that has a `%` in its name.
    open(&unescaped).or_else(|error| open(written).map_err(|_| format!("cannot read {unescaped:?}: {error}")))
}

/// Escapes what no URI may hold as it is.
fn escape_remote(uri: &str) -> String {
    const UNSAFE: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    utf8_percent_encode(uri, UNSAFE).to_string()
}
