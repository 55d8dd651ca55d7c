//! Tells when two texts say the same, in any language: they differ only in the time that they give, or in numbers.

use std::hash::Hasher;

use rustc_hash::FxHasher;

/// A date has no more words than this before its clock time, as in "Monday, 2 March 2026 at".
const DATE_WORDS: usize = 5;
/// A longer word is no part of a date. Text without spaces has such words.
const LONGEST_DATE_WORD_BYTES: usize = 24;
/// In a shorter text, a time is what the text is about.
const SHORTEST_STAMPED_BYTES: usize = 80;
/// A longer text is a document, which is compared as it is.
const LONGEST_BYTES: usize = 4000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The same for texts that differ only in a time stamp.
    pub exact: u64,
    /// The same for those that also differ in other numbers.
    pub loose: u64,
}

impl Pattern {
    /// `speaker` keeps apart what different people say.
    pub fn of(speaker: &str, text: &str) -> Self {
        if text.len() > LONGEST_BYTES {
            let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
            return Self { exact: hash, loose: hash };
        }
        let mut words: Vec<&str> = Vec::new();
        for word in text.split_whitespace() {
            if text.len() >= SHORTEST_STAMPED_BYTES && is_clock_time(word) {
                words.truncate(words.len() - date_words_at_end(&words, word));
            } else {
                words.push(word);
            }
        }
        let (mut exact, mut loose) = (FxHasher::default(), FxHasher::default());
        for word in [speaker].into_iter().chain(words) {
            exact.write(word.as_bytes());
            word.as_bytes().split(u8::is_ascii_digit).filter(|it| !it.is_empty()).for_each(|it| loose.write(it));
        }
        Self { exact: exact.finish(), loose: loose.finish() }
    }
}

/// Such as `09:30`, `9:30:00,` or `2026-03-02T09:30:00Z`.
pub fn is_clock_time(word: &str) -> bool {
    let is_time = |it: &[u8]| it[1] == b':' && [it[0], it[2], it[3]].iter().all(u8::is_ascii_digit);
    word.len() <= 2 * LONGEST_DATE_WORD_BYTES && word.as_bytes().windows(4).any(is_time)
}

/// How many of the words before a clock time may be its date. None are, unless one of them has a year in it.
fn date_words_at_end(words: &[&str], time: &str) -> usize {
    let has_year = |word: &str| word.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
    let near = words.iter().rev().take(DATE_WORDS).take_while(|word| word.len() <= LONGEST_DATE_WORD_BYTES);
    // An ISO time has its date in it. Otherwise the weekday and the month can stand anywhere among these.
    if !has_year(time) && near.clone().any(|word| has_year(word)) { near.count() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_stamp_makes_no_difference_and_an_appointment_does() {
        let check = "Go through the watch list, and say nothing if all is quiet. It is now";
        let stamped = |stamp: &str| Pattern::of("", &format!("{check} {stamp}"));
        assert_eq!(stamped("Mon, 2 Mar 2026 09:30:00 GMT"), stamped("Thu, 30 Apr 2026 17:00:00 GMT"));
        assert_eq!(stamped("2026-03-02T09:30:00Z"), stamped("2026-04-30T17:00:00Z"));
        assert_eq!(stamped("2026年3月2日 星期一 09:30"), stamped("2026年4月30日 星期四 17:00"));
        assert_ne!(stamped("the dentist at 09:30").exact, stamped("the vet at 09:30").exact);

        let (nine, ten) = (Pattern::of("", "Wake me at 09:00"), Pattern::of("", "Wake me at 10:00"));
        assert!(nine.exact != ten.exact && nine.loose == ten.loose);
        assert_ne!(Pattern::of("ann", "Yes").loose, Pattern::of("bo", "Yes").loose);
    }
}
