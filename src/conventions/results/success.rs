//! Whether a write is confirmed.

use super::{Unwrapped, unwrap};

/// A result that confirms a write opens with one of these, or says "successfully".
const CONFIRMING_OPENINGS: [&str; 13] = [
    "ok",
    "done",
    "success",
    "wrote",
    "written",
    "saved",
    "created",
    "updated",
    "file written",
    "file saved",
    "file created",
    "file updated",
    "todos have been modified",
];
const CONFIRMING_PHRASES: [&str; 2] = ["successfully", " has been updated"];
/// Words that take a confirmation back.
const DOUBTING_WORDS: [&str; 22] = [
    "no",
    "not",
    "nothing",
    "never",
    "t",
    "cannot",
    "unable",
    "unsuccessfully",
    "but",
    "false",
    "0",
    "error",
    "failed",
    "denied",
    "refused",
    "rejected",
    "blocked",
    "skipped",
    "unchanged",
    "dry",
    "pending",
    "queued",
];
/// Only a result's opening is judged. What follows may quote the file.
const OPENING_BYTES: usize = 300;

/// Whether a result plainly says that its call did what was asked.
///
/// A refusal can come in any words and any language, and some formats have no flag for one. So it is success that has
/// to be recognised, and whatever else a result says counts as doubt.
pub fn confirms_success(text: &str) -> bool {
    let Unwrapped { body, exit_code, .. } = unwrap(text);
    // A patch in one of Codex's scripts gives nothing, and stops the script if it fails.
    if text.starts_with("Script completed") && matches!(body.trim(), "" | "{}") {
        return true;
    }
    let first_line = body.trim_start().lines().next().unwrap_or("");
    let opening = first_line[..crate::text::cut_before(first_line, OPENING_BYTES)].to_lowercase();
    // A path or a file's name can hold any word.
    let prose = opening.split([' ', '"']).filter(|word| !word.trim_end_matches('.').contains(['/', '\\', '.', '_']));
    let words: Vec<&str> =
        prose.flat_map(|word| word.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty()).collect();
    let sentence = format!("{} ", words.join(" "));
    let sentence = sentence.strip_prefix("status ").unwrap_or(&sentence);

    let confirms =
        CONFIRMING_OPENINGS.iter().any(|word| sentence.strip_prefix(word).is_some_and(|rest| rest.starts_with(' ')))
            || CONFIRMING_PHRASES.iter().any(|phrase| sentence.contains(phrase));
    confirms && exit_code.is_none_or(|code| code == 0) && !words.iter().any(|word| DOUBTING_WORDS.contains(word))
}
