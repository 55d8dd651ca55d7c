//! Shortening prose by whole sentences.

use unicode_segmentation::UnicodeSegmentation;

use super::cut_before;

/// The first sentences of the text, within `bytes`. A sentence that is too long by itself is cut.
pub fn opening(text: &str, bytes: usize) -> &str {
    let window = &text[..cut_before(text, bytes)];
    if window.len() == text.len() {
        return text;
    }
    // The last sentence in the window is taken to be cut off.
    let last_start = window.split_sentence_bound_indices().last().map_or(0, |(start, _)| start);
    if last_start < window.len() / 3 { window } else { window[..last_start].trim_end() }
}

/// The last sentences of the text, within about `bytes`.
pub fn ending(text: &str, bytes: usize) -> &str {
    let window = &text[cut_before(text, text.len().saturating_sub(bytes))..];
    if window.len() == text.len() {
        return text;
    }
    // The first sentence in the window is taken to be cut off.
    match window.split_sentence_bound_indices().nth(1) {
        Some((second_start, _)) if !window[second_start..].trim().is_empty() => &window[second_start..],
        _ => window,
    }
}
