//! Secrets that show by their shape: an issuer's prefix, a long random run, or a private key's block.

use std::ops::Range;

#[rustfmt::skip]
const PREFIXES: [&str; 27] = [
    "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
    "xoxb-", "xoxp-", "xoxa-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "gsk_", "SG.", "shpat_",
    "eyJ",
];
/// With fewer bytes after it, a prefix is only the start of a word.
const SHORTEST_AFTER_PREFIX: usize = 8;
const SHORTEST_BYTES: usize = 11;
/// Shorter random words are mostly ids, which the model needs.
const SHORTEST_RANDOM_BYTES: usize = 28;
const KEY_BLOCK: (&str, &str) = ("PRIVATE KEY-----", "-----END");

pub fn has_secret_shape(word: &str) -> bool {
    is_issued(word) || (word.len() >= SHORTEST_RANDOM_BYTES && is_random(word.as_bytes()))
}

fn is_issued(word: &str) -> bool {
    let mut may_match = PREFIXES.iter().filter(|prefix| prefix.as_bytes().first() == word.as_bytes().first());
    let rest = may_match.find_map(|prefix| word.strip_prefix(prefix)).unwrap_or("");
    rest.len() >= SHORTEST_AFTER_PREFIX && rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}

/// Random text keeps changing between small letters, capitals and digits. Names and paths run on in one of them.
fn is_random(word: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| word.iter().filter(|byte| test(byte)).count();
    let is_change = |pair: &&[u8]| {
        let is_to_capital = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        is_to_capital || pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    let has_both_cases = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 6 >= word.len();
    has_both_cases && word.windows(2).filter(is_change).count() * 15 >= word.len() * 4
}

pub fn shaped_secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut start = 0;
    for run in
        text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'-' | b'+' | b'/' | b'.'))
    {
        if run.len() >= SHORTEST_BYTES && (is_issued(&text[start..start + run.len()]) || !is_id_label(&text[..start])) {
            add_secrets_in_run(text[start..start + run.len()].trim_end_matches('.'), start, &mut secrets);
        }
        start += run.len() + 1;
    }
    if !text.contains("-----") {
        return secrets;
    }
    for (at, opening) in text.match_indices(KEY_BLOCK.0) {
        let start = at + opening.len();
        let is_new = secrets.last().is_none_or(|last| last.end <= at || last.start > at);
        if is_new && text[..at].rsplit('-').next().is_some_and(|name| name.starts_with("BEGIN")) {
            secrets.push(start..text[start..].find(KEY_BLOCK.1).map_or(text.len(), |length| start + length));
        }
    }
    secrets
}

/// A `/` is part of a secret in base64, and parts one from the rest of a URL.
fn add_secrets_in_run(run: &str, mut start: usize, secrets: &mut Vec<Range<usize>>) {
    if has_secret_shape(run) {
        return secrets.push(start..start + run.len());
    }
    for word in run.split('/') {
        if has_secret_shape(word) {
            secrets.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
}

/// Whether the text ends as `"id": "` or `orderId=` do.
pub fn is_id_label(text: &str) -> bool {
    let before = text.as_bytes();
    let end = before.iter().rposition(|byte| !b"\"' :=".contains(byte)).map_or(0, |last| last + 1);
    match &before[..end] {
        [.., b'I', b'd'] | [b'i', b'd'] => true,
        [.., other, b'i', b'd'] => !other.is_ascii_alphabetic(),
        _ => false,
    }
}
