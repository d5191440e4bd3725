//! The URIs of buffers and images.

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::{Resolver, Source};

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
    Remote,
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
    if written.contains("://") {
        return Ok(Resource::Remote);
    }
    let unescaped = percent_decode_str(written).decode_utf8_lossy();
    let open = |path: &str| resolver.open(path).map(|source| Resource::File { source, path: path.to_owned() });
    // Exporters that do not escape can name a file that has a `%` in its name.
    open(&unescaped).or_else(|error| open(written).map_err(|_| format!("cannot read {unescaped:?}: {error}")))
}
