//! What a person knows a session by: the first thing that they asked in it.

use crate::conventions::host_texts::{HostText, recognise};
use crate::text::cut_before;
use crate::transcript::{PartKind, Role, Transcript};

const LONGEST_BYTES: usize = 200;

/// The start of the user's first prompt, on one line. A command to the host, such as `/clear`, is no prompt.
pub fn title(transcript: &Transcript) -> Option<String> {
    for (index, item) in transcript.items.iter_enumerated() {
        let part = transcript.part(index);
        if item.role != Role::User || part.kind != PartKind::Text {
            continue;
        }
        // Claude Code logs the output of a command that it has answered itself.
        let next = index.next();
        let is_answered_by_host = part.text.starts_with("<command-")
            && next < transcript.end()
            && transcript.part(next).text.starts_with("<local-command-std");
        let is_stray_command = part.text.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphabetic));
        let line = opening_line(&as_typed(&part.text));
        if !line.is_empty() && !is_answered_by_host && !is_stray_command {
            return Some(line);
        }
    }
    None
}

/// The text without what the host put around it.
fn as_typed(text: &str) -> String {
    // Claude Code stores a command and its arguments in tags.
    if let Some(command) = between(text, "<command-name>", "</command-name>").filter(|_| text.starts_with("<command-"))
    {
        return format!("{command} {}", between(text, "<command-args>", "</command-args>").unwrap_or(""));
    }
    match recognise(text) {
        None => text.into(),
        Some(HostText::Rules { end, .. }) => text[end..].into(),
        Some(HostText::Notice) => String::new(),
    }
}

fn between<'a>(text: &'a str, opening: &str, closing: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(opening)?;
    Some(rest.split_once(closing)?.0)
}

/// `text::one_line` would escape tags for a model to read. This is for a person.
fn opening_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(LONGEST_BYTES).collect();
    let mut line = words.join(" ");
    if line.len() > LONGEST_BYTES {
        line.truncate(cut_before(&line, LONGEST_BYTES));
        line.push('…');
    }
    line
}
