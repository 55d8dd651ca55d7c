//! What a provider's error says of the size of the request.

const TOO_LONG: [&str; 10] = [
    " too long",
    " too large",
    " too many tokens",
    " context length",
    " context window",
    " context size",
    " token limit",
    " token count",
    " maximum prompt",
    " 413 ",
];
const THROTTLED: [&str; 5] = [" rate limit", " ratelimit", " too many requests", " throttl", " quota"];
/// A host may retry an overflow only once, so with nothing to go by the cut has to be deep.
const UNKNOWN_SHARE: f64 = 0.6;
const LEAST_SHARE: f64 = 0.1;

pub fn is_of_length(error: &str) -> bool {
    let words = format!(" {} ", error.to_lowercase().replace(|it: char| !it.is_alphanumeric(), " "));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    says(&TOO_LONG) && !says(&THROTTLED)
}

/// The share of the refused request that the provider would have taken. Most refusals name both sizes.
pub fn accepted_share(error: &str) -> f64 {
    // A number that is part of an id, a date or a version stays in its word, and so is not read.
    let words = error.split(|it: char| !it.is_alphanumeric() && !"_-.,".contains(it));
    let numbers = words.filter_map(|word| word.trim_end_matches('.').replace(',', "").parse::<u32>().ok());
    let mut sizes = numbers.filter(|size| (1000..100_000_000).contains(size)).map(f64::from);
    match (sizes.next(), sizes.next()) {
        (Some(one), Some(other)) => (one.min(other) / one.max(other)).max(LEAST_SHARE),
        _ => UNKNOWN_SHARE,
    }
}
