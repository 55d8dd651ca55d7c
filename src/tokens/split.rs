//! Splits text into the pieces that are merged apart from each other. This is o200k's pattern, written out by hand:
//!
//! ```text
//!   [^\r\n\p{L}\p{N}]? UPPER* LOWER+ contraction?
//! | [^\r\n\p{L}\p{N}]? UPPER+ LOWER* contraction?
//! | NUMBER{1,3}
//! | " "? SYMBOL+ [\r\n/]*
//! | \s* [\r\n]+ | \s+ (?!\S) | \s+
//! ```

use super::class::{BLOCK, LOWER, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER};

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_index.bin"));
static BLOCKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_blocks.bin"));

const LETTER: u8 = UPPER | LOWER;

/// Where the piece that begins at `start` ends. `text` is UTF-8, and a character begins at `start`.
#[inline(always)]
pub fn piece_end(text: &[u8], start: usize) -> usize {
    let (first, second_at) = read(text, start);
    let (second, _) = read(text, second_at);
    // Each rule is called from one place, which keeps the inlined loop small and so quick for V8 to optimise.
    let has_prefix = first & (LETTER | NUMBER | NEWLINE) == 0;
    if (if has_prefix { second } else { first }) & LETTER != 0 {
        word_end(text, if has_prefix { second_at } else { start })
    } else if first == SYMBOL || second == SYMBOL && text[start] == b' ' {
        symbols_end(text, second_at)
    } else if first == NUMBER {
        number_end(text, second_at)
    } else {
        space_end(text, start)
    }
}

/// The class of the character at `at` (none past the end), and where the next begins.
#[inline(always)]
fn read(text: &[u8], at: usize) -> (u8, usize) {
    match text.get(at) {
        Some(&byte) if byte < 0x80 => (BLOCKS[usize::from(byte)], at + 1),
        _ => {
            let both = read_wide(text, at);
            (both as u8, at + (both >> 8))
        }
    }
}

/// Reads a character that is not ASCII. The low byte of the answer is its class and the rest is its length in bytes,
/// because wasm would return a pair through memory.
#[inline(never)]
fn read_wide(text: &[u8], at: usize) -> usize {
    let Some(text @ [_, ..]) = text.get(at..) else { return 0 };
    let bits = |at: usize| usize::from(text[at] & 0x3F);
    let (point, len) = match text[0] {
        ..0xE0 => (bits(0) << 6 | bits(1), 2),
        0xE0..0xF0 => ((bits(0) & 0xF) << 12 | bits(1) << 6 | bits(2), 3),
        _ => ((bits(0) & 0x7) << 18 | bits(1) << 12 | bits(2) << 6 | bits(3), 4),
    };
    len << 8 | usize::from(BLOCKS[usize::from(INDEX[point / BLOCK]) * BLOCK + point % BLOCK])
}

#[inline(always)]
fn skip(text: &[u8], mut at: usize, classes: u8) -> usize {
    loop {
        match read(text, at) {
            (class, next) if class & classes != 0 => at = next,
            _ => return at,
        }
    }
}

#[inline(always)]
fn word_end(text: &[u8], mut at: usize) -> usize {
    // With no lower-case letter after the capitals, the pattern backs up to the last letter that has no case.
    let mut caseless_end = None;
    let end = loop {
        let (class, next) = read(text, at);
        match class & LETTER {
            LOWER => break skip(text, next + lower_ascii_len(text, next), LOWER),
            LETTER => caseless_end = Some(next),
            UPPER => {}
            _ => break caseless_end.unwrap_or(at),
        }
        at = next;
    };
    if text.get(end) == Some(&b'\'') { end + contraction_len(&text[end + 1..]) } else { end }
}

/// How many of the next 8 bytes are a to z, found without the branch that would mispredict at the end of each word.
#[inline(always)]
fn lower_ascii_len(text: &[u8], at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk) else { return 0 };
    let word = u64::from_le_bytes(*bytes);
    // A carry starts only at a byte that is not ASCII, and spoils only the bytes after it.
    let others = word | !word.wrapping_add(ONES * 0x1F) | word.wrapping_add(ONES * 0x05);
    (others & (ONES * 0x80)).trailing_zeros() as usize / 8
}

/// The length of `'s`, `'t`, `'m`, `'d`, `'re`, `'ve` or `'ll` in any case, given what follows the apostrophe.
#[inline(never)]
fn contraction_len(rest: &[u8]) -> usize {
    let lower = |at: usize| rest.get(at).map_or(0, u8::to_ascii_lowercase);
    match (lower(0), lower(1)) {
        (b's' | b't' | b'm' | b'd', _) => 2,
        (b'r' | b'v', b'e') | (b'l', b'l') => 3,
        // Unicode folds the long s, U+017F, to s.
        (0xC5, 0xBF) => 3,
        _ => 0,
    }
}

#[inline(never)]
fn number_end(text: &[u8], mut at: usize) -> usize {
    for _ in 0..2 {
        let (NUMBER, next) = read(text, at) else { break };
        at = next;
    }
    at
}

#[inline(always)]
fn symbols_end(text: &[u8], at: usize) -> usize {
    let mut at = skip(text, at, SYMBOL);
    while let Some(b'\r' | b'\n' | b'/') = text.get(at) {
        at += 1;
    }
    at
}

/// White space runs to its last line break. With none, it leaves its last character to whatever follows.
#[inline(always)]
fn space_end(text: &[u8], start: usize) -> usize {
    let (mut at, mut last, mut line_end) = (start, start, None);
    loop {
        let (class, next) = read(text, at);
        match class {
            NEWLINE => line_end = Some(next),
            SPACE => {}
            _ => return line_end.unwrap_or(if last == start || at == text.len() { at } else { last }),
        }
        (last, at) = (at, next);
    }
}
