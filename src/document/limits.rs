//! The bounds on any input. Beyond one, the answer is a quick `too-large`.

use crate::report::{Code, Diagnostic};

/// The size of one file or admission request.
pub const MAX_INPUT_BYTES: usize = 64 << 20;
/// The size of one reply to a LIST.
pub const MAX_LIST_BYTES: usize = 16 << 20;
/// Levels of nesting, counting the outermost.
pub(crate) const MAX_DEPTH: usize = 256;
/// Values held for one object. No object that fits the API server's 3 MiB request has this many.
pub(crate) const MAX_VALUES: usize = 2 << 20;
/// Keys held of a listed configuration, down to its fields. They fit a pod of 128 MiB, and no
/// object within the API server's 3 MiB has as many.
pub(crate) const MAX_LISTED_KEYS: usize = 400_000;

pub(crate) fn check_size(bytes: &[u8], limit: usize) -> Result<(), Diagnostic> {
    if bytes.len() <= limit {
        return Ok(());
    }
    let message = format!("the input is larger than {} MiB", limit >> 20);
    Err(Diagnostic::error(Code::TooLarge, message)
        .help("split it, or leave out what is not needed"))
}

pub(crate) fn too_deep() -> Diagnostic {
    Diagnostic::error(
        Code::TooLarge,
        format!("values are nested more than {MAX_DEPTH} levels deep"),
    )
    .help("look for brackets that are opened and never closed")
}

pub(crate) fn too_many_values(limit: usize) -> Diagnostic {
    Diagnostic::error(Code::TooLarge, format!("one object holds more than {limit} values"))
        .help("split it: no API server stores an object this large")
}
