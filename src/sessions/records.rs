//! Cuts a file's bytes into JSON values as they arrive, and gets past damaged lines.

use std::borrow::Cow;

use super::is_host_record;
use crate::value::Value;

const BYTE_ORDER_MARK: char = '\u{feff}';
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";
/// Some versions of `opencode export` print this and the session's id with no line break. `2>&1` puts it in the file.
const EXPORT_NOTICE: &str = "Exporting session: ";
/// How pi, Claude Code and Codex start a record.
const RECORD_STARTS: [&str; 3] = [r#"{"type":"#, r#"{"parentUuid":"#, r#"{"timestamp":"#];
/// This keeps the search for a record inside a damaged line linear.
const MOST_CANDIDATES: usize = 256;

/// Takes a value and the line it starts on.
pub type Sink<'a> = &'a mut dyn FnMut(Value, usize);

/// The lines that share a fault.
#[derive(Default)]
pub struct FaultyLines {
    pub count: usize,
    pub first: usize,
}

impl FaultyLines {
    pub fn add(&mut self, line: usize) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += 1;
    }

    /// Adds one warning for all the lines, if there are any.
    pub fn warn(&self, fault: &str, warnings: &mut Vec<String>) {
        match self.count {
            0 => {}
            1 => warnings.push(format!("line {}: {fault}", self.first)),
            count => warnings.push(format!("line {} and {} more: {fault}", self.first, count - 1)),
        }
    }
}

#[derive(Default, PartialEq)]
enum FileLayout {
    #[default]
    Unknown,
    /// Each record has a line of its own. Only the line being read is held.
    Lines,
    /// The first value does not end on its line, so the file is held until it ends.
    Indented,
}

#[derive(Default)]
pub struct RecordSplitter {
    layout: FileLayout,
    pending: Vec<u8>,
    line: usize,
    pub damaged: FaultyLines,
    pub not_utf8: FaultyLines,
    /// Why and where the JSON first broke.
    pub first_error: Option<String>,
    pub is_sqlite: bool,
}

impl RecordSplitter {
    pub fn push(&mut self, mut bytes: &[u8], sink: Sink) {
        while self.layout != FileLayout::Indented
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            self.pending.extend_from_slice(&bytes[..=end]);
            bytes = &bytes[end + 1..];
            self.end_line(sink);
        }
        self.pending.extend_from_slice(bytes);
    }

    pub fn finish(&mut self, sink: Sink) {
        if self.layout != FileLayout::Indented {
            self.end_line(sink);
        }
        // Ending the line may have shown that the file is indented, so this is not an `else`.
        if self.layout == FileLayout::Indented {
            self.end_indented(sink);
        }
    }

    fn end_line(&mut self, sink: Sink) {
        let bytes = std::mem::take(&mut self.pending);
        self.is_sqlite |= self.line == 0 && bytes.starts_with(SQLITE_HEADER);
        if self.is_sqlite {
            return;
        }
        let text = readable(&bytes);
        let mut parsed = parse(&text);
        if self.layout == FileLayout::Unknown {
            if parsed.values.is_empty() && parsed.error.as_ref().is_some_and(serde_json::Error::is_eof) {
                self.layout = FileLayout::Indented;
                self.pending = bytes;
                return;
            }
            // A first line of prose settles nothing: a program may print one before its indented JSON.
            if !text.trim().is_empty() && (self.line > 0 || !parsed.values.is_empty()) {
                self.layout = FileLayout::Lines;
            }
        }
        self.line += 1;
        if str::from_utf8(&bytes).is_err() {
            self.not_utf8.add(self.line);
        }
        if let Some(error) = &parsed.error {
            self.damaged.add(self.line);
            self.first_error.get_or_insert_with(|| describe(error, self.line));
            parsed.values.extend(after_torn_record(&text[parsed.end..]));
        }
        for (value, _) in parsed.values {
            sink(value, self.line);
        }
    }

    fn end_indented(&mut self, sink: Sink) {
        let bytes = std::mem::take(&mut self.pending);
        let text = readable(&bytes);
        let parsed = parse(&text);
        if let Some(error) = &parsed.error {
            self.first_error = Some(describe(error, self.line + error.line()));
            // A session whose first record is torn only looks indented, so it is read again line by line.
            if has_record_on_second_line(&text) {
                self.layout = FileLayout::Lines;
                self.push(&bytes, sink);
                self.end_line(sink);
                return;
            }
            self.damaged.add(self.line + error.line());
        }
        if let Err(error) = str::from_utf8(&bytes) {
            self.not_utf8.add(self.line + 1 + line_breaks(&bytes[..error.valid_up_to()]));
        }
        let mut line = self.line + 1;
        let mut counted_until = 0;
        for (value, start) in parsed.values {
            line += line_breaks(&text.as_bytes()[counted_until..start]);
            counted_until = start;
            sink(value, line);
        }
    }
}

fn has_record_on_second_line(text: &str) -> bool {
    let Some(second) = text.lines().skip(1).find(|line| !line.trim().is_empty()) else { return false };
    !second.starts_with(' ') && Value::from_json(second).is_ok_and(|record| record.has("type"))
}

struct ParsedText {
    /// Each value comes with the offset at which it starts.
    values: Vec<(Value, usize)>,
    /// Where the values end, and the error if they do so early.
    end: usize,
    error: Option<serde_json::Error>,
}

fn parse(text: &str) -> ParsedText {
    let mut stream = Value::json_source(text).into_iter::<Value>();
    let mut values = Vec::new();
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_ascii_start().len();
        match stream.next() {
            Some(Ok(value)) => values.push((value, start)),
            Some(Err(error)) => return ParsedText { values, end: start, error: Some(error) },
            None => return ParsedText { values, end: start, error: None },
        }
    }
}

/// A host that died in the middle of a record appends its next one to the same line.
fn after_torn_record(torn: &str) -> Vec<(Value, usize)> {
    let mut tried = 0;
    for brace in memchr::memchr_iter(b'{', torn.as_bytes()) {
        let rest = &torn[brace..];
        if !RECORD_STARTS.iter().any(|start| rest.starts_with(start)) {
            continue;
        }
        let parsed = parse(rest);
        if parsed.error.is_none() && parsed.values.iter().any(|(value, _)| is_host_record(value)) {
            return parsed.values;
        }
        tried += 1;
        if tried == MOST_CANDIDATES {
            break;
        }
    }
    Vec::new()
}

fn describe(error: &serde_json::Error, line: usize) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    if error.is_eof() {
        format!("line {line} is cut off")
    } else {
        format!("{cause} at line {line}, column {}", error.column())
    }
}

fn line_breaks(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

/// Decodes the bytes and trims their padding. Anything that is not a character becomes U+FFFD.
fn readable(bytes: &[u8]) -> Cow<'_, str> {
    fn trim(text: &str) -> &str {
        // A crash can leave a run of NULs where the file had grown.
        let text = text.trim_matches([BYTE_ORDER_MARK, '\0', '\x1a']);
        match text.strip_prefix(EXPORT_NOTICE) {
            Some(rest) => rest.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_'),
            None => text,
        }
    }
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) => without_lone_surrogates(trim(text)),
        Cow::Owned(text) => without_lone_surrogates(trim(&text)).into_owned().into(),
    }
}

/// `JSON.stringify` writes half an emoji as an escape that serde_json refuses, so such escapes become U+FFFD.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    // A backslash before this offset is part of an escape that has been read.
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit_at(at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(at + 6), Some(0xdc00..=0xdfff)) => next = at + 12,
            Some(0xd800..=0xdfff) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    mended
}
