//! Bytes to text, and changes to that text back into the bytes.

use std::borrow::Cow;

/// A byte-order mark chooses the encoding. Bad bytes become U+FFFD, as they do in kubectl.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        let units = pairs.iter().copied().map(unit).chain(odd.iter().map(|_| 0xfffd));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

/// `bytes` with ranges of their decoded text replaced, and every other byte kept. The ranges are in
/// order and do not overlap.
#[cfg(feature = "manifest")]
pub(crate) fn splice(bytes: &[u8], edits: &[(std::ops::Range<usize>, &str)]) -> Vec<u8> {
    let (mark, unit) = match bytes {
        [0xff, 0xfe, ..] => (2, Some(u16::to_le_bytes as fn(u16) -> [u8; 2])),
        [0xfe, 0xff, ..] => (2, Some(u16::to_be_bytes as _)),
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        _ => (0, None),
    };
    let text = decode(bytes);
    // How many bytes each character of the text came from.
    let mut widths: Box<dyn Iterator<Item = usize>> = match unit {
        Some(_) => Box::new(text.chars().map(|c| 2 * c.len_utf16())),
        None => Box::new(bytes[mark..].utf8_chunks().flat_map(|chunk| {
            chunk
                .valid()
                .chars()
                .map(char::len_utf8)
                .chain(Some(chunk.invalid().len()).filter(|bad| *bad > 0))
        })),
    };
    let (mut out, mut in_text, mut in_bytes) = (bytes[..mark].to_vec(), 0, mark);
    for (range, new) in edits {
        let mut width = |part: &str| widths.by_ref().take(part.chars().count()).sum::<usize>();
        let kept = width(&text[in_text..range.start]);
        out.extend_from_slice(&bytes[in_bytes..in_bytes + kept]);
        (in_text, in_bytes) = (range.end, in_bytes + kept + width(&text[range.clone()]));
        match unit {
            Some(unit) => out.extend(new.encode_utf16().flat_map(unit)),
            None => out.extend(new.bytes()),
        }
    }
    out.extend_from_slice(&bytes[in_bytes..]);
    out
}
