//! Finds where a JSON string, object or list ends, 64 bytes at a time.
//!
//! Each mask has one bit for each byte of a block, with the first byte lowest.

use wide::u8x16;

const BLOCK: usize = 64;
const EVEN: u64 = 0x5555_5555_5555_5555;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Unclosed,
    TooDeep,
}

/// The length of the value that `bytes` starts with, which may nest `max_depth` levels. The first
/// byte must be a quote or an opening bracket.
pub(super) fn length(bytes: &[u8], max_depth: usize) -> Result<usize, Stop> {
    let (blocks, tail) = bytes.as_chunks();
    let mut last = [b' '; BLOCK];
    last[..tail.len()].copy_from_slice(tail);
    let is_string = bytes.first() == Some(&b'"');
    let (mut depth, mut in_string, mut pending_escape) = (0, false, false);
    for index in 0..=blocks.len() {
        let block = blocks.get(index).unwrap_or(&last);
        let through = |mask: u64| index * BLOCK + mask.trailing_zeros() as usize + 1;
        let quotes = mask(block, 0, b'"') & !escaped(mask(block, 0, b'\\'), &mut pending_escape);
        if in_string && quotes == 0 {
            continue;
        }
        let text = running_parity(quotes) ^ if in_string { u64::MAX } else { 0 };
        in_string = text >> 63 == 1;
        if is_string && !text != 0 {
            return Ok(through(!text));
        }
        // Square and curly brackets differ only in the bit 0x20.
        let opening = mask(block, 0x20, b'{');
        let mut brackets = (opening | mask(block, 0x20, b'}')) & !text;
        while brackets != 0 {
            let bracket = brackets & brackets.wrapping_neg();
            depth = if opening & bracket != 0 { depth + 1 } else { depth - 1 };
            if depth == 0 {
                return Ok(through(bracket));
            } else if depth > max_depth {
                return Err(Stop::TooDeep);
            }
            brackets ^= bracket;
        }
    }
    Err(Stop::Unclosed)
}

/// The bytes that equal `wanted` once the bits of `set` are set.
// Inlined and unrolled by hand, since the policy is optimised for size.
#[inline(always)]
fn mask(block: &[u8; BLOCK], set: u8, wanted: u8) -> u64 {
    let bits = |lane: usize| {
        let bytes = u8x16::from_array(block.as_chunks().0[lane]) | u8x16::splat(set);
        u64::from(bytes.simd_eq(u8x16::splat(wanted)).to_bitmask())
    };
    bits(0) | bits(1) << 16 | bits(2) << 32 | bits(3) << 48
}

/// The bytes that follow an odd run of backslashes. `pending` carries one into the next block.
///
/// Adding a run's lowest bit to it carries to the byte after it. The run is odd if that byte and
/// the run's start differ in parity.
fn escaped(backslashes: u64, pending: &mut bool) -> u64 {
    let first = u64::from(*pending);
    let runs = backslashes & !first;
    let starts = runs & !(runs << 1);
    let from_even = runs.wrapping_add(starts & EVEN);
    let from_odd;
    (from_odd, *pending) = runs.overflowing_add(starts & !EVEN);
    (from_even & !EVEN | from_odd & EVEN) & !runs | first
}

/// The bytes with an odd number of bits set up to and including their own.
fn running_parity(mut bits: u64) -> u64 {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^ bits << 32
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::*;

    /// A value whose text is dense with escapes and brackets, and its depth.
    fn awkward(rng: &mut Rng, levels: usize) -> (Value, usize) {
        let marks = ["\\", "\\", "\"", "{", "]", "\n", "\u{e9}", "a longer plain stretch"];
        let text = |rng: &mut Rng| {
            (0..rng.usize(..60)).map(|_| rng.choice(marks).unwrap()).collect::<String>()
        };
        if levels == 0 || rng.u8(..4) == 0 {
            return (json!(text(rng)), 0);
        }
        let (items, depths): (Vec<_>, Vec<_>) =
            (0..rng.usize(..4)).map(|_| awkward(rng, levels - 1)).unzip();
        let value = match rng.bool() {
            true => json!(items),
            false => items
                .into_iter()
                .enumerate()
                .map(|(index, item)| (format!("{index}{}", text(rng)), item))
                .collect(),
        };
        (value, depths.into_iter().max().unwrap_or(0) + 1)
    }

    #[test]
    fn the_end_and_depth_are_those_of_the_value_that_was_written() {
        let mut rng = Rng::with_seed(6);
        for _ in 0..5000 {
            let (value, depth) = awkward(&mut rng, 4);
            let text = value.to_string();
            assert_eq!(
                length(format!("{text},\"a\":[[[[[[]]]]]]}}").as_bytes(), depth),
                Ok(text.len()),
                "{text}"
            );
            assert_eq!(length(text.as_bytes(), depth), Ok(text.len()), "{text}");
            assert_eq!(
                length(&text.as_bytes()[..rng.usize(1..text.len())], depth),
                Err(Stop::Unclosed),
                "{text}"
            );
            if depth > 0 {
                assert_eq!(length(text.as_bytes(), depth - 1), Err(Stop::TooDeep), "{text}");
            }
        }
    }
}
