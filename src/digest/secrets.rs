//! The secrets that calls and results have shown. Later they can turn up again without their label.

use crate::conventions::{files, results};
use crate::text::secrets::{MASK, is_secret_label, labelled_secrets, mentions_secret};
use crate::transcript::{ItemIndex, PartKind, Tool, Transcript};
use crate::value::Value;

/// A shorter value, or one without a digit, could be any word.
const SHORTEST_BYTES: usize = 6;
/// A secret with its host's wrapping is no longer than this.
const LONGEST_BARE_BYTES: usize = 1000;
/// A longer argument is a message, which can mention anything.
const LONGEST_ASKING_BYTES: usize = 300;
/// Each line is searched for each of them.
const MOST_KEPT: usize = 64;

/// Calls `visit` on each secret in the item's text or arguments.
pub fn each_secret(transcript: &Transcript, item: ItemIndex, visit: &mut dyn FnMut(&str)) {
    let part = transcript.part(item);
    visit_text(&part.text, visit);
    visit_arguments("", &part.tool.arguments, visit);
    if part.kind == PartKind::Result && part.text.len() <= LONGEST_BARE_BYTES {
        let body = results::unwrap(&part.text).body;
        if is_bare_secret(body.trim(), &transcript.call_of(item).tool) {
            visit(body.trim());
        }
    }
}

/// Whether a result is one word that its call asked for as a secret, as `echo $TOKEN` does.
pub fn is_bare_secret(body: &str, call: &Tool) -> bool {
    // Such as "ok", "true" or a count.
    let is_plain = body.len() < 4 || (body.len() < 8 && body.chars().all(char::is_alphabetic));
    if is_plain || body.contains(char::is_whitespace) || body.starts_with(['{', '[', '/']) || body.contains("://") {
        return false;
    }
    let mut asks = mentions_secret(&call.name);
    call.plain_arguments().each_string(&mut |text| asks |= text.len() <= LONGEST_ASKING_BYTES && mentions_secret(text));
    asks
}

pub fn shows_secret_file(call: &Tool) -> bool {
    call.meaning.script.shown.iter().any(|shown| files::holds_secrets(&shown.path))
}

fn visit_text(text: &str, visit: &mut dyn FnMut(&str)) {
    for secret in labelled_secrets(text) {
        visit(&text[secret]);
    }
}

fn visit_arguments(key: &str, value: &Value, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) if is_secret_label(key) => visit(text),
        Value::String(text) => visit_text(text, visit),
        Value::Array(elements) => elements.iter().for_each(|element| visit_arguments(key, element, visit)),
        _ => value.entries().iter().for_each(|(key, field)| visit_arguments(key, field, visit)),
    }
}

#[derive(Debug, Clone, Default)]
pub struct KnownSecrets(Vec<String>);

impl KnownSecrets {
    pub fn add(&mut self, secret: &str) {
        let is_distinct = secret.len() >= SHORTEST_BYTES && secret.contains(|c: char| c.is_ascii_digit());
        if is_distinct && !self.0.iter().any(|known| known == secret) {
            if self.0.len() == MOST_KEPT {
                self.0.remove(0);
            }
            self.0.push(secret.into());
        }
    }

    pub fn each(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn mask(&self, text: String) -> String {
        self.0.iter().fold(text, |text, secret| if text.contains(secret) { text.replace(secret, MASK) } else { text })
    }
}
