//! What a character is to a search: part of a word or not, and which plain letter it stands for.

static BASE_LETTERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/base_letters.bin"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// No part of a word.
    None,
    /// Spaces set its words apart.
    Spaced,
    /// Chinese, Japanese and Korean: a character is a syllable, and words run on or have their particles attached.
    Syllables,
    /// Thai, Lao, Burmese and Khmer: a character is a letter, and words run on.
    Unspaced,
}

#[inline(always)]
pub fn script_of(c: char) -> Script {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => Script::Spaced,
        '\0'..='\x7f' => Script::None,
        _ => script_beyond_ascii(c),
    }
}

fn script_beyond_ascii(c: char) -> Script {
    match c {
        // The full stops of Indian scripts, and the dot between words in katakana.
        '\u{964}' | '\u{965}' | '・' => Script::None,
        // Indian scripts have signs inside a word that are not letters.
        '\u{900}'..='\u{dff}' => Script::Spaced,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Script::Unspaced,
        '々' | '\u{3040}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' => Script::Syllables,
        _ if is_word_alone(c) => Script::Syllables,
        _ if is_optional(c) || c.is_alphanumeric() => Script::Spaced,
        _ => Script::None,
    }
}

/// A Chinese character or a Korean syllable, which can be a whole word.
pub fn is_word_alone(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// What one writer puts in a word and another leaves out: accents, Hebrew and Arabic vowels, and invisible joiners.
fn is_optional(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5bf}'..='\u{5c7}' | '\u{640}')
        || matches!(c, '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{200c}' | '\u{200d}' | '\u{3099}' | '\u{309a}')
}

/// Adds the character in lower case and without its accents.
#[inline(always)]
pub fn push_folded(folded: &mut String, c: char) {
    if c.is_ascii() { folded.push(c.to_ascii_lowercase()) } else { push_beyond_ascii(folded, c) }
}

fn push_beyond_ascii(folded: &mut String, c: char) {
    if is_word_alone(c) {
        return folded.push(c);
    }
    let base = base_of(c.to_lowercase().next().unwrap_or(c));
    match base {
        // Unicode does not take these apart.
        'ß' => folded.push_str("ss"),
        'æ' => folded.push_str("ae"),
        'œ' => folded.push_str("oe"),
        'ł' => folded.push('l'),
        'ø' => folded.push('o'),
        'đ' | 'ð' => folded.push('d'),
        'ħ' => folded.push('h'),
        'ı' => folded.push('i'),
        'ς' => folded.push('σ'),
        // Full-width letters and digits, and then the Arabic, Persian and Devanagari digits.
        '\u{ff01}'..='\u{ff5e}' => folded.push(char::from((base as u32 - 0xfee0) as u8)),
        '\u{660}'..='\u{669}' | '\u{6f0}'..='\u{6f9}' => folded.push(char::from(b'0' + (base as u8 & 0xf))),
        '\u{966}'..='\u{96f}' => folded.push(char::from(b'0' + (base as u8 & 0xf) - 6)),
        _ if is_optional(base) => {}
        _ => folded.push(base),
    }
}

/// A small letter without its accents.
fn base_of(letter: char) -> char {
    let (pairs, _) = BASE_LETTERS.as_chunks::<4>();
    let code = |high, low| u32::from(u16::from_be_bytes([high, low]));
    match pairs.binary_search_by_key(&u32::from(letter), |pair| code(pair[0], pair[1])) {
        Ok(at) => char::from_u32(code(pairs[at][2], pairs[at][3])).unwrap_or(letter),
        Err(_) => letter,
    }
}

/// The whole text in lower case and without accents.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| push_folded(&mut folded, c));
    folded
}
