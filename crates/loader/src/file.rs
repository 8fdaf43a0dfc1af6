//! Reads files within the core's limit on size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bootc_config::internal::files::MAX_INPUT_BYTES;

use crate::error::Error;

/// Reads a file, up to one byte more than the core accepts.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    File::open(path)
        .and_then(read_bounded)
        .map_err(|source| Error::File { path: path.into(), source })
}

/// Reads up to one byte more than the core accepts, so that endless input ends in `too-large`.
pub fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    input.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut contents)?;
    Ok(contents)
}
