//! Code-like names, ranked by how likely the model is to want them again.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::secrets::shows_secret_file;
use crate::text::secrets::has_secret_shape;
use crate::transcript::{ItemIndex, PartKind, Role, Transcript};
use crate::value::scan;

const SHORTEST: usize = 7;
const LONGEST: usize = 64;
/// `)` ends the receiver of a method in Go.
#[rustfmt::skip]
const DECLARING_WORDS: [&str; 17] = [
    "fn", "func", "fun", "function", "def", "class", "struct", "enum", "trait", "interface", "type", "export const",
    "static", "async", "private", "void", ")",
];
#[rustfmt::skip]
const FILE_ENDINGS: [&str; 33] = [
    "c", "cc", "cpp", "cs", "css", "csv", "go", "h", "html", "java", "js", "json", "jsonl", "jsx", "kt", "md", "mdx", "mjs",
    "pdf", "php", "py", "rb", "rs", "sh", "sql", "swift", "toml", "ts", "tsx", "txt", "vue", "yaml", "yml",
];
/// As git abbreviates one.
const LONGEST_COMMIT: usize = 12;
/// How many names a chapter keeps in reserve, for when it is written again.
const RESERVE: usize = 1500;
/// Among this many names in one part, each counts half.
const CROWD: f32 = 60.0;

/// Calls `visit` on each identifier, file name or id in the text. None can hold a space, a quote or a bracket.
pub fn each_name<'a>(text: &'a str, visit: &mut dyn FnMut(&'a str)) {
    let bytes = text.as_bytes();
    // No name starts before `start`.
    let mut start = 0;
    while start < bytes.len() {
        let in_word = Classes::at(bytes, start).in_word();
        // A bit stays where seven in a row were set. Most words are shorter.
        let threes = in_word & in_word >> 1 & in_word >> 2;
        let sevens = threes & threes >> 3 & threes >> 4;
        if sevens == 0 {
            start += scan::WIDTH - in_word.leading_ones() as usize;
            continue;
        }
        start += sevens.trailing_zeros() as usize;
        let mut end = start + SHORTEST;
        while let more @ 1.. = Classes::at(bytes, end).in_word().trailing_ones() as usize {
            end += more;
        }
        if end - start <= LONGEST {
            let is_inner = |at: &usize| !matches!(bytes[*at], b'.' | b'-');
            let first = (start..end).find(is_inner).unwrap_or(end);
            let name = first..(first..end).rfind(is_inner).map_or(end, |last| last + 1);
            if name.len() >= SHORTEST && is_code_like(bytes, name.clone()) {
                visit(&text[name]);
            }
        }
        start = end + 1;
    }
}

/// Which of sixteen bytes are of each class that a name can hold.
struct Classes {
    lower: u16,
    upper: u16,
    /// The digits, `_` and `.`, which a plain word lacks.
    marks: u16,
    hyphens: u16,
}

impl Classes {
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        let window = scan::Window::at(bytes, at);
        Self {
            lower: window.within(b'a'..=b'z'),
            upper: window.within(b'A'..=b'Z'),
            marks: window.within(b'0'..=b'9') | window.equal_to(b'_') | window.equal_to(b'.'),
            hyphens: window.equal_to(b'-'),
        }
    }

    #[inline(always)]
    fn in_word(&self) -> u16 {
        self.lower | self.upper | self.marks | self.hyphens
    }
}

fn is_code_like(bytes: &[u8], place: Range<usize>) -> bool {
    let (mut signs_of_code, mut letters) = (0, 0);
    // The windows overlap by a byte, so that a capital is seen together with the letter before it.
    let mut at = place.start;
    while at < place.end {
        let Classes { lower, upper, marks, .. } = Classes::at(bytes, at);
        let inside = u16::MAX >> (at + scan::WIDTH).saturating_sub(place.end);
        signs_of_code |= (marks | lower << 1 & upper) & inside;
        letters |= (lower | upper) & inside;
        at += scan::WIDTH - 1;
    }
    let name = &bytes[place];
    signs_of_code != 0 && letters != 0 && !is_measurement(name) && !is_line_number(name)
}

/// Such as `748.9ms`. A commit can open with a digit too.
fn is_measurement(name: &[u8]) -> bool {
    name[0].is_ascii_digit() && !name.iter().all(u8::is_ascii_hexdigit)
}

/// `main.go-463` is how a search numbers a line.
fn is_line_number(name: &[u8]) -> bool {
    name.last().is_some_and(u8::is_ascii_digit)
        && name.contains(&b'.')
        && name.rsplit(|&byte| byte == b'-').next().is_some_and(|end| end.iter().all(u8::is_ascii_digit))
}

/// The names that some text already shows.
#[derive(Debug, Clone, Default)]
pub struct Shown(FxHashSet<u64>);

impl Shown {
    /// `a.b` also shows `a` and `b`.
    pub fn add(&mut self, text: &str) {
        each_name(text, &mut |name| self.add_name(name));
    }

    fn add_name(&mut self, name: &str) {
        self.0.insert(key_of(name));
        if name.as_bytes().contains(&b'.') {
            for member in name.as_bytes().split(|&byte| byte == b'.').filter(|member| member.len() >= SHORTEST) {
                self.0.insert(xxh3_64(member));
            }
        }
    }

    pub fn has(&self, name: &Name) -> bool {
        self.0.contains(&name.key)
    }
}

fn key_of(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

pub struct Name<'a> {
    text: &'a str,
    key: u64,
    score: f32,
}

/// A list of names in one string. A plan holds thousands, and is kept between calls.
#[derive(Debug, Clone, Default)]
pub struct Names {
    text: String,
    /// Where each name ends, and its score.
    entries: Vec<(u32, f32)>,
}

impl Names {
    pub fn push(&mut self, name: &str, score: f32) {
        self.text.push_str(name);
        self.entries.push((self.text.len() as u32, score));
    }

    fn iter(&self) -> impl Iterator<Item = Name<'_>> {
        let mut start = 0;
        self.entries.iter().map(move |&(end, score)| {
            let text = &self.text[start..end as usize];
            start = end as usize;
            Name { text, key: key_of(text), score }
        })
    }
}

#[derive(Default)]
pub struct Ranking<'a> {
    /// In the order first met, which settles ties.
    scores: Vec<(&'a str, f32)>,
    /// Each name's place in `scores`, and the last part that held it.
    places: FxHashMap<u64, (usize, usize)>,
    parts: usize,
    /// The names that have stood in a secret's place.
    secrets: Shown,
}

impl<'a> Ranking<'a> {
    /// A name that someone wrote is a better bet than one that a tool printed, and one of a few than one of hundreds.
    pub fn add_item(&mut self, transcript: &'a Transcript, item: ItemIndex, freshness: f32) {
        let (part, role) = (transcript.part(item), transcript.items[item].role);
        self.parts += 1;
        if part.kind == PartKind::Result && shows_secret_file(&transcript.call_of(item).tool) {
            return;
        }
        let mut found = Vec::new();
        // What a result only uses is mostly a library's, and the model knows that.
        let is_output = matches!(part.kind, PartKind::Result | PartKind::Attachment);
        let mut add_names = |text: &'a str, takes_any: bool| {
            each_name(text, &mut |name| {
                if is_worth_listing(name) && (takes_any || is_file(name) || is_declared(name, text)) {
                    found.extend(self.place_once(name, key_of(name)));
                }
            });
        };
        add_names(&part.text, !is_output);
        part.tool.plain_arguments().each_string(&mut |text| add_names(text, !text.contains('\n')));
        let weight = match (part.kind, role) {
            (PartKind::Result | PartKind::Attachment, _) => 1.0,
            (PartKind::Call, _) | (_, Role::User) => 3.0,
            _ => 2.0,
        };
        let weight = freshness * weight / (1.0 + found.len() as f32 / CROWD);
        for place in found {
            self.scores[place].1 += weight;
        }
    }

    /// No name in this text will be listed.
    pub fn add_secret(&mut self, secret: &str) {
        self.secrets.add(secret);
    }

    pub fn add_ranked(&mut self, names: &'a Names, freshness: f32) {
        self.parts += 1;
        self.places.reserve(names.entries.len());
        for name in names.iter() {
            if let Some(place) = self.place_once(name.text, name.key) {
                self.scores[place].1 += name.score * freshness;
            }
        }
    }

    fn place_once(&mut self, name: &'a str, key: u64) -> Option<usize> {
        let (place, part) = self.places.entry(key).or_insert((self.scores.len(), 0));
        if *place == self.scores.len() {
            self.scores.push((name, 0.0));
        }
        (std::mem::replace(part, self.parts) != self.parts).then_some(*place)
    }

    /// Best first.
    pub fn finish(self) -> Names {
        // A long name costs more to keep. Scores are positive, so their bits sort as they do.
        let worth = |&(name, score): &(&str, f32)| score / (12.0 + name.len() as f32);
        let key = |(place, scored)| u64::from(!worth(scored).to_bits()) << 32 | place as u64;
        let mut order: Vec<u64> = self.scores.iter().enumerate().map(key).collect();
        order.sort_unstable();
        let mut names = Names::default();
        let is_secret = |name: &str| self.secrets.0.contains(&key_of(name)) || may_be_key(name);
        let ranked = order.iter().map(|&key| self.scores[key as u32 as usize]);
        for (name, score) in ranked.filter(|(name, _)| !is_secret(name)).take(RESERVE) {
            names.push(name, score);
        }
        names.text.shrink_to_fit();
        names.entries.shrink_to_fit();
        names
    }
}

/// A member such as `self.assertIsNone` or a name such as `__future__` belongs to the language.
fn is_worth_listing(name: &str) -> bool {
    !name.starts_with("__") && (!name.contains('.') || is_file(name))
}

fn is_file(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending))
}

/// `name` is a slice of `text`.
fn is_declared(name: &str, text: &str) -> bool {
    let before = &text[..name.as_ptr().addr() - text.as_ptr().addr()];
    let is_constant = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let declares = |before: &str| DECLARING_WORDS.iter().any(|word| before.ends_with(word));
    is_constant || before.strip_suffix(' ').is_some_and(declares)
}

/// A name stands with nothing around it to say what it is. So one that is mostly not words is left out.
fn may_be_key(name: &str) -> bool {
    let changes =
        name.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    (name.len() > LONGEST_COMMIT && changes >= 4) || has_secret_shape(name)
}

/// The best names that are not yet shown, within `tokens`, with a space before each.
pub fn pick(ranked: &Names, mut tokens: usize, is_shown: impl Fn(&Name) -> bool) -> String {
    let (mut line, mut picked) = (String::new(), Shown::default());
    for name in ranked.iter() {
        if is_shown(&name) || picked.has(&name) {
            continue;
        }
        let start = line.len();
        line.push(' ');
        line.push_str(name.text);
        let Some(left) = tokens.checked_sub(crate::tokens::count(&line[start..])) else {
            line.truncate(start);
            break;
        };
        tokens = left;
        picked.add_name(name.text);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_name(word: &[u8]) -> bool {
        let is_marked = word.iter().any(|byte| byte.is_ascii_digit() || b"_.".contains(byte));
        let is_camel = word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let has_letter = word.iter().any(u8::is_ascii_alphabetic);
        (is_marked || is_camel) && has_letter && !is_measurement(word) && !is_line_number(word)
    }

    #[test]
    fn the_scan_finds_what_splitting_finds() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["a", "Bc", "_", ".", "-", "9", "camelCase", " ", "/", "é", "\n", "averyveryverylongplainword"];
        for _ in 0..2000 {
            let text: String = (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c));
            let names = words.filter(|word| word.len() <= LONGEST).map(|word| word.trim_matches(['.', '-']));
            let expected: Vec<_> = names.filter(|name| name.len() >= SHORTEST && is_name(name.as_bytes())).collect();
            let mut found = Vec::new();
            each_name(&text, &mut |name| found.push(name));
            assert_eq!(found, expected, "{text:?}");
        }
    }
}
