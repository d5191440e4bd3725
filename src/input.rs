//! Turns an input path into a model for the library to read.

use std::io::{self, Read};
use std::path::Path;

use gltfpack_pipeline::{Error, Origin, Result};

use crate::arguments::is_standard_stream;

/// Returns the file at `path`, or the bytes of standard input if the path is `-`.
pub(crate) fn origin(path: &Path) -> Result<Origin<'_>> {
    if !is_standard_stream(path) {
        return Ok(Origin::File(path));
    }
    let name = "standard input";
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| Error::from(error).in_file(name))?;
    Ok(Origin::Piped { bytes, name, folder: Path::new("") })
}
