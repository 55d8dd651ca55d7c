//! A long text from a tool that we know nothing about, such as a web page, in one line.
//!
//! No extract can tell what such a page was fetched for. So the line has its opening, and the few places that stand out
//! in any language: what has changed, an alert, a reference, a price.

use rustc_hash::FxHashSet;

use super::log::lines_of;
use super::outcome::SEARCHED_BYTES;
use crate::conventions::results;
use crate::text::{cut_before, one_line, secrets};

const OPENING_BYTES: usize = 90;
const EXCERPT_BYTES: usize = 150;
const MOST_EXCERPTS: usize = 3;
/// If no more lines than this are new, or have a number in them, those are what the page has to say.
const FEW_LINES: usize = 6;
const CURRENCY_SIGNS: [char; 14] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '₴', '฿', '円', '元'];
const CURRENCY_WORDS: [&str; 17] =
    ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "BRL", "PLN", "SEK", "zł", "kr", "Kč", "Ft", "lei"];

pub fn summary_of_page(page: &str, previous: &str) -> String {
    let lines: Vec<&str> = lines_of(page).collect();
    // What a page shares with the one before is the site's frame, or what an action left as it was.
    let seen: FxHashSet<&str> = lines_of(&previous[..cut_before(previous, SEARCHED_BYTES)]).collect();
    let new_lines: Vec<&str> = lines.iter().copied().filter(|line| !seen.contains(line)).collect();
    let with_numbers: Vec<&str> = new_lines.iter().copied().filter(|line| line.contains(char::is_numeric)).collect();

    let mut excerpts = Vec::new();
    let mut add = |found: &mut dyn Iterator<Item = String>| {
        while let Some(excerpt) = found.next().filter(|_| excerpts.len() < MOST_EXCERPTS) {
            excerpts.push(excerpt);
        }
    };
    let whole = |line: &&str| one_line(line, EXCERPT_BYTES);
    add(&mut new_lines.iter().filter(|line| results::is_alert(line)).take(1).map(whole));
    if let Some(few) =
        [&new_lines, &with_numbers].into_iter().find(|some| some.len() <= FEW_LINES && some.len() < lines.len())
    {
        add(&mut few.iter().skip(usize::from(few.first() == lines.first())).map(excerpt_of));
    } else {
        add(&mut with_numbers.iter().filter_map(|line| words_around(line, is_reference)).take(2));
        add(&mut with_numbers.iter().filter_map(|line| words_around(line, is_price)));
    }

    let opening = one_line(lines.first().filter(|first| first.len() >= 12).unwrap_or(&page), OPENING_BYTES);
    let mut parts = vec![opening.trim_end_matches('…')];
    for excerpt in &excerpts {
        if !parts.contains(&excerpt.as_str()) {
            parts.push(excerpt);
        }
    }
    format!("{} …", parts.join(" … "))
}

/// A line, or the part of a long one where it gives a number.
fn excerpt_of(line: &&str) -> String {
    let around_number = || words_around(line, |word| word.contains(char::is_numeric));
    (line.len() > EXCERPT_BYTES).then(around_number).flatten().unwrap_or_else(|| one_line(line, EXCERPT_BYTES))
}

/// The first wanted word in a line, with the words before it, which say what it is, and a few after.
fn words_around(line: &str, is_wanted: fn(&str) -> bool) -> Option<String> {
    const BEFORE: usize = 8;
    const AFTER: usize = 5;
    let line = secrets::masked(line);
    let words: Vec<&str> = line.split_whitespace().collect();
    let found = words.iter().position(|word| is_wanted(word))?;
    let excerpt = words[found.saturating_sub(BEFORE)..words.len().min(found + 1 + AFTER)].join(" ");
    Some(one_line(&excerpt, EXCERPT_BYTES))
}

/// A code such as `XK72PQ` or `INV-20931`: capitals and digits, with both in it.
fn is_reference(word: &str) -> bool {
    word.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').any(|code| {
        let has = |test: fn(&u8) -> bool| code.as_bytes().iter().any(test);
        (6..=24).contains(&code.len())
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_uppercase)
            && !has(u8::is_ascii_lowercase)
    })
}

fn is_price(word: &str) -> bool {
    word.contains(CURRENCY_SIGNS) || CURRENCY_WORDS.contains(&word.trim_end_matches(['.', ',']))
}
