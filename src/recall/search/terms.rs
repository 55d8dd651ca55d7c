//! Turns text into terms, so that two spellings of a word meet. A passage and a query go through the same steps.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::letters::{Script, is_word_alone, push_folded, script_of};

/// Most languages inflect a word at its end, so its first letters stand for all its forms.
const PREFIX_LETTERS: usize = 5;
/// No ending is taken off if less than this would be left.
const LEAST_STEM_LETTERS: usize = 3;
/// A word that goes between letters and digits more often is a hash or a key, and its pieces mean nothing.
const MOST_DIGIT_CHANGES: usize = 2;
const DIGIT_SEPARATORS: [char; 8] = [',', '.', '\'', '’', ' ', '\u{a0}', '\u{2009}', '\u{202f}'];

/// A term's hash. Its lowest bits are clear, and the index keeps a count in them.
pub type Term = u32;
pub const COUNT_MASK: u32 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A word, a number or a whole identifier. A phrase is a row of these.
    Word,
    /// A piece of an identifier or of a number, or one character of a script without spaces.
    Piece,
    /// The first letters of the term before it.
    Prefix,
}

/// Keeps its buffers from one text to the next.
#[derive(Default)]
pub struct Splitter {
    terms: Vec<(Term, Kind)>,
    folded: String,
    /// Where the pieces of `folded` start.
    starts: Vec<usize>,
}

impl Splitter {
    pub fn split(&mut self, text: &str) -> &[(Term, Kind)] {
        self.terms.clear();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let script = script_of(first);
            let (run, after) = rest.split_at(run_length(rest, script));
            rest = match script {
                Script::None => self.skip_gap(run, after),
                Script::Spaced if run.len() <= 3 && is_number(run) => self.add_number(run, after),
                Script::Spaced => {
                    self.add_word(run);
                    after
                }
                Script::Syllables | Script::Unspaced => {
                    self.add_overlapping(run, if script == Script::Syllables { 2 } else { 3 });
                    after
                }
            };
        }
        &self.terms
    }

    /// `\nested` is a line break and "ested" in a quoted string, but a folder in a Windows path. Both are indexed.
    fn skip_gap<'a>(&mut self, gap: &str, after: &'a str) -> &'a str {
        if gap.as_bytes().last() == Some(&b'\\')
            && let Some(word) = after.strip_prefix(['n', 'r', 't'])
        {
            let first = self.terms.len();
            self.add_word(&word[..run_length(word, Script::Spaced)]);
            self.terms[first..].iter_mut().filter(|(_, kind)| *kind == Kind::Word).for_each(|it| it.1 = Kind::Piece);
        }
        after
    }

    /// 11,490 is one number, but it may be two in a list, so its groups are terms as well. Gives what follows it.
    fn add_number<'a>(&mut self, first_group: &str, mut after: &'a str) -> &'a str {
        self.folded.clear();
        self.folded.push_str(first_group);
        while let Some(rest) = after.strip_prefix(DIGIT_SEPARATORS)
            && rest.bytes().take_while(u8::is_ascii_digit).count() == 3
        {
            self.folded.push_str(&rest[..3]);
            self.terms.push((term(&rest[..3]), Kind::Piece));
            after = &rest[3..];
        }
        if self.folded.len() > first_group.len() {
            self.terms.push((term(first_group), Kind::Piece));
        }
        self.terms.push((term(&self.folded), Kind::Word));
        after
    }

    fn add_word(&mut self, word: &str) {
        if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return add_stem(&mut self.terms, word, Kind::Word);
        }
        self.fold_identifier(word);
        if self.starts.len() <= 1 {
            return add_stem(&mut self.terms, &self.folded, Kind::Word);
        }
        self.terms.push((term(stem(&self.folded)), Kind::Word));
        self.starts.push(self.folded.len());
        for piece in self.starts.windows(2) {
            add_stem(&mut self.terms, &self.folded[piece[0]..piece[1]], Kind::Piece);
        }
    }

    /// Folds the word, and records its pieces: those of `parse_header`, `parseHeader`, `HTTPServer` and `500ms`.
    fn fold_identifier(&mut self, word: &str) {
        self.folded.clear();
        self.starts.clear();
        let (mut previous, mut digit_changes) = ('_', 0);
        for (at, c) in word.char_indices() {
            if c != '_' {
                let changes_to_or_from_digit = previous != '_' && previous.is_ascii_digit() != c.is_ascii_digit();
                let opens_word = || word[at + c.len_utf8()..].starts_with(char::is_lowercase);
                if previous == '_'
                    || changes_to_or_from_digit
                    || c.is_uppercase() && (previous.is_lowercase() || opens_word())
                {
                    self.starts.push(self.folded.len());
                }
                digit_changes += usize::from(changes_to_or_from_digit);
                push_folded(&mut self.folded, c);
            }
            previous = c;
        }
        if digit_changes > MOST_DIGIT_CHANGES && !word.contains('_') {
            self.starts.clear();
        }
    }

    /// Where nothing shows where a word ends, every `length` characters in a row are a term.
    fn add_overlapping(&mut self, run: &str, length: usize) {
        self.folded.clear();
        run.chars().for_each(|c| push_folded(&mut self.folded, c));
        self.starts.clear();
        for (at, c) in self.folded.char_indices() {
            self.starts.push(at);
            if is_word_alone(c) {
                self.terms.push((term(&self.folded[at..at + c.len_utf8()]), Kind::Piece));
            }
        }
        self.starts.push(self.folded.len());
        for window in self.starts.windows(self.starts.len().min(length + 1)) {
            self.terms.push((term(&self.folded[window[0]..window[window.len() - 1]]), Kind::Word));
        }
    }
}

/// How many bytes at the start of the text are of this script.
fn run_length(text: &str, script: Script) -> usize {
    for (at, &byte) in text.as_bytes().iter().enumerate() {
        if !byte.is_ascii() {
            return text[at..].find(|c| script_of(c) != script).map_or(text.len(), |more| at + more);
        } else if script_of(byte.into()) != script {
            return at;
        }
    }
    text.len()
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn term(text: &str) -> Term {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32 & !COUNT_MASK
}

fn add_stem(terms: &mut Vec<(Term, Kind)>, word: &str, kind: Kind) {
    if word.is_empty() {
        return;
    }
    let stem = stem(word);
    terms.push((term(stem), kind));
    if stem.len() > PREFIX_LETTERS
        && !is_number(stem)
        && let Some((end, _)) = stem.char_indices().nth(PREFIX_LETTERS)
    {
        terms.push((term(&stem[..end]), Kind::Prefix));
    }
}

/// Takes off what a prefix cannot in a short word: a common ending, and then a last vowel or a doubled letter.
/// A wrong guess does little harm, since the query loses the same letters.
fn stem(word: &str) -> &str {
    if word.len() <= LEAST_STEM_LETTERS {
        return word;
    }
    let is_enough = |stem: &&str| stem.chars().nth(LEAST_STEM_LETTERS - 1).is_some();
    let bare = match word.as_bytes() {
        [.., b'i', b'n', b'g'] => &word[..word.len() - 3],
        [.., b'e', b'd' | b'n'] => &word[..word.len() - 2],
        [.., before, b's'] if *before != b's' => &word[..word.len() - 1],
        // Arabic joins its article to the front.
        [0xd8, ..] => word.strip_prefix("ال").unwrap_or(word),
        _ => word,
    };
    let mut stem = Some(bare).filter(is_enough).unwrap_or(word);
    while let Some(shorter) = stem.strip_suffix(is_vowel).filter(is_enough) {
        stem = shorter;
    }
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_lowercase() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

fn is_vowel(c: char) -> bool {
    matches!(c, 'a' | 'e' | 'i' | 'o' | 'u' | 'y') || !c.is_ascii() && "аеиоуыэюяіьαεηιουω".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<Term> {
        Splitter::default().split(text).iter().map(|&(term, _)| term).collect()
    }

    #[test]
    fn spellings_of_one_word_have_the_same_terms() {
        let groups: [&[&str]; 12] = [
            &["Łódź", "LODZ", "Lo\u{301}dz\u{301}", "Łodzi"],
            &["Straße", "STRASSE"],
            &["İstanbul", "ıstanbul", "ｉｓｔａｎｂｕｌ"],
            &["Việt", "VIET"],
            &["Ελλάδα", "ΕΛΛΑΔΑ"],
            &["パン", "ハ\u{309a}ン"],
            &["log", "logs", "logged", "logging"],
            &["retry", "retries", "retried"],
            &["цена", "Цены", "цену"],
            &["الكِتَاب", "كتاب"],
            &["2024", "٢٠٢٤", "२०२४"],
            &["parse_header", "parseHeader", "PARSE_HEADER"],
        ];
        for group in groups {
            assert!(group.iter().all(|word| terms(word) == terms(group[0])), "{group:?}");
        }
    }

    #[test]
    fn a_hash_is_not_split_and_is_found_by_its_start() {
        let (long, short) = (terms("9a4894a7c01f"), terms("9a4894a"));
        assert_eq!((long.len(), long[1]), (2, short[1]));
    }
}
