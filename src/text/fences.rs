//! The markers that a host puts around text that it does not trust, such as `<untrusted>` and `</untrusted>`.
//!
//! An excerpt must not leave such a fence open, which would put all that follows inside it. Nor may it take text out.

use super::{cut_before, one_line};

/// A host may put a warning before the opening marker and a remark after the closing one, but no more than this.
const MARGIN_BYTES: usize = 2000;
const LONGEST_MARKER_BYTES: usize = 160;
/// Some hosts fence each field of a result, with an id of its own.
const MOST_MARKERS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fence {
    opening: String,
    closing: String,
}

/// How the two markers of a fence start, and what ends each.
struct Shape {
    opening: String,
    closing: String,
    end: &'static str,
}

impl Fence {
    /// The outermost fence in the text, and the text without that fence's markers.
    pub fn take_from(text: &str) -> Option<(Self, String)> {
        let head = &text[..cut_before(text, MARGIN_BYTES)];
        let tail = &text[cut_before(text, text.len().saturating_sub(MARGIN_BYTES))..];
        let starts = memchr::memchr_iter(b'<', head.as_bytes()).chain(head.find("BEGIN")).chain(head.find("START"));
        let closed = starts.filter_map(|at| {
            let shape = shape_at(head, at)?;
            Some((tail.rfind(&shape.closing)?, shape))
        });
        let (last, shape) = closed.max_by_key(|(closing_at, _)| *closing_at)?;

        let opening = marker(&text[text.find(&shape.opening)?..], shape.end)?;
        let first_closing = text.find(&shape.closing).map_or(&tail[last..], |at| &text[at..]);
        let fence = Self { opening: line_of(opening), closing: line_of(marker(first_closing, shape.end)?) };
        Some((fence, without(&without(text, &shape.closing, shape.end), &shape.opening, shape.end)))
    }

    pub fn around(&self, excerpt: &str) -> String {
        if excerpt.is_empty() {
            String::new()
        } else {
            format!("{} {excerpt} {}", self.opening, self.closing).trim().into()
        }
    }
}

/// `one_line`, within the fence that the text has.
pub fn fenced_line(text: &str, bytes: usize) -> String {
    match Fence::take_from(text).filter(|_| text.len() > bytes) {
        Some((fence, bare)) => fence.around(&one_line(&bare, bytes)),
        None => one_line(text, bytes),
    }
}

/// Knows `<name …>` with `</name>`, `<<<NAME …>>>` with `<<<END_NAME …>>>`, and a line with `BEGIN` or `START`.
fn shape_at(text: &str, at: usize) -> Option<Shape> {
    let (before, rest) = text.split_at(at);
    let name_in = |rest: &str| {
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c)).next()?;
        name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| name.to_owned())
    };
    if let Some(name) = rest.strip_prefix("<<<").and_then(name_in) {
        let closing = format!("<<<END_{}", name.trim_start_matches("BEGIN_"));
        return Some(Shape { opening: format!("<<<{name}"), closing, end: ">>>" });
    }
    if let Some(after) = rest.strip_prefix('<') {
        // A tag in the middle of a line is code or markup. In JSON, a string is a text of its own.
        let opens_line = before.is_empty() || before.ends_with(['\n', '"']) || before.ends_with("\\n");
        let name = name_in(after).filter(|_| opens_line)?;
        return Some(Shape { opening: format!("<{name}"), closing: format!("</{name}"), end: ">" });
    }
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next()?.trim();
    let is_marker = line.starts_with(['[', '-', '=', '#', '*']) && !line.contains("PRIVATE KEY");
    is_marker.then(|| Shape { opening: line.into(), closing: line.replacen(&rest[.."BEGIN".len()], "END", 1), end: "" })
}

/// The marker that the text opens with.
fn marker<'a>(text: &'a str, end: &str) -> Option<&'a str> {
    let start = &text[..cut_before(text, LONGEST_MARKER_BYTES)];
    if end.is_empty() { start.lines().next() } else { start.find(end).map(|at| &start[..at + end.len()]) }
}

fn line_of(marker: &str) -> String {
    one_line(&marker.replace("\\\"", "\""), LONGEST_MARKER_BYTES)
}

fn without(text: &str, marker_start: &str, end: &str) -> String {
    let (mut bare, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(marker_start).take(MOST_MARKERS) {
        if let Some(marker) = marker(&text[at..], end).filter(|_| at >= done) {
            bare += &text[done..at];
            done = at + marker.len();
        }
    }
    bare + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_stays_inside_the_hosts_fence() {
        let page = "word ".repeat(900);
        for (opening, closing) in [
            ("<untrusted-7 from=\"web\">", "</untrusted-7>"),
            ("<<<OUTSIDE id=\"9f\">>>", "<<<END_OUTSIDE id=\"9f\">>>"),
            ("--- BEGIN WEB PAGE ---", "--- END WEB PAGE ---"),
        ] {
            let text = format!("Careful.\n{opening}\n<b>Hi</b>\n{page}\n{closing}\nDone.");
            assert_eq!(fenced_line(&text, 23), format!("{opening} Careful. <b>Hi</b> word… {closing}"));
        }
        assert_eq!(fenced_line(&format!("a <b>c</b> {page}"), 10), "a <b>c</b>…");
    }
}
