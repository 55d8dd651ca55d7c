//! Cuts a file's bytes into JSON values as they arrive, and gets past damaged lines.

use std::borrow::Cow;

use super::is_host_record;
use crate::value::Value;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// How pi, Claude Code and Codex start a record.
const RECORD_STARTS: [&str; 3] = [r#"{"type":"#, r#"{"parentUuid":"#, r#"{"timestamp":"#];
/// Keeps the search for a record inside a damaged line linear.
const MOST_CANDIDATES: usize = 256;

/// Takes a value and the line it starts on.
pub type Sink<'a> = &'a mut dyn FnMut(Value, usize);

/// The lines that share a fault.
#[derive(Default)]
pub struct Lines {
    pub count: usize,
    pub first: usize,
}

impl Lines {
    pub fn add(&mut self, line: usize) {
        self.first = if self.count == 0 { line } else { self.first };
        self.count += 1;
    }

    pub fn warning(&self, what: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("line {}: {what}", self.first)),
            count => Some(format!("line {} and {} more: {what}", self.first, count - 1)),
        }
    }
}

#[derive(Default, PartialEq)]
enum Layout {
    #[default]
    Unknown,
    /// A record to a line. Only the line being read is held.
    Lines,
    /// The first value does not end on its line, so the file is held until it ends.
    Indented,
}

#[derive(Default)]
pub struct Records {
    layout: Layout,
    pending: Vec<u8>,
    line: usize,
    pub damaged: Lines,
    pub not_utf8: Lines,
    /// Why and where the JSON first broke.
    pub first_error: Option<String>,
}

impl Records {
    pub fn push(&mut self, mut bytes: &[u8], sink: Sink) {
        while self.layout != Layout::Indented
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            self.pending.extend_from_slice(&bytes[..=end]);
            bytes = &bytes[end + 1..];
            self.end_line(sink);
        }
        self.pending.extend_from_slice(bytes);
    }

    pub fn finish(&mut self, sink: Sink) {
        if self.layout != Layout::Indented {
            self.end_line(sink);
        }
        if self.layout == Layout::Indented {
            self.end_indented(sink);
        }
    }

    fn end_line(&mut self, sink: Sink) {
        let bytes = std::mem::take(&mut self.pending);
        let text = readable(&bytes);
        let mut parsed = parse(&text);
        if self.layout == Layout::Unknown {
            if parsed.values.is_empty() && parsed.error.as_ref().is_some_and(serde_json::Error::is_eof) {
                self.layout = Layout::Indented;
                self.pending = bytes;
                return;
            }
            self.layout = if text.trim().is_empty() { Layout::Unknown } else { Layout::Lines };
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
        parsed.values.into_iter().for_each(|(value, _)| sink(value, self.line));
    }

    fn end_indented(&mut self, sink: Sink) {
        let bytes = std::mem::take(&mut self.pending);
        let text = readable(&bytes);
        let parsed = parse(&text);
        if let Some(error) = &parsed.error {
            self.first_error = Some(describe(error, self.line + error.line()));
            // Where a session's first record is torn, its second line is a whole one.
            let second = text.lines().skip(1).find(|line| !line.trim().is_empty()).unwrap_or("");
            if Value::from_json(second).is_ok_and(|record| !second.starts_with(' ') && record.has("type")) {
                self.layout = Layout::Lines;
                self.push(&bytes, sink);
                return self.end_line(sink);
            }
            self.damaged.add(self.line + error.line());
        }
        if let Err(error) = str::from_utf8(&bytes) {
            self.not_utf8.add(self.line + 1 + line_breaks(&bytes[..error.valid_up_to()]));
        }
        let (mut line, mut counted) = (self.line + 1, 0);
        for (value, start) in parsed.values {
            line += line_breaks(&text.as_bytes()[counted..start]);
            counted = start;
            sink(value, line);
        }
    }
}

struct Parsed {
    /// Each with the offset at which it starts.
    values: Vec<(Value, usize)>,
    /// Where the values end, and the error if they do so early.
    end: usize,
    error: Option<serde_json::Error>,
}

fn parse(text: &str) -> Parsed {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut values = Vec::new();
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_ascii_start().len();
        match stream.next() {
            Some(Ok(value)) => values.push((value, start)),
            Some(Err(error)) => return Parsed { values, end: start, error: Some(error) },
            None => return Parsed { values, end: start, error: None },
        }
    }
}

/// A host that died in the middle of a record appends its next one to the same line.
fn after_torn_record(torn: &str) -> Vec<(Value, usize)> {
    let starts = memchr::memchr_iter(b'{', torn.as_bytes()).map(|start| &torn[start..]);
    let candidates = starts.filter(|rest| RECORD_STARTS.iter().any(|start| rest.starts_with(start)));
    let is_whole = |it: &Parsed| it.error.is_none() && it.values.iter().any(|(value, _)| is_host_record(value));
    candidates.take(MOST_CANDIDATES).map(parse).find(is_whole).map(|parsed| parsed.values).unwrap_or_default()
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

/// The text without what may pad a line, and with U+FFFD for what is no character.
fn readable(bytes: &[u8]) -> Cow<'_, str> {
    fn trim(text: &str) -> &str {
        // A crash can leave a run of NULs where the file had grown.
        text.trim_matches([BYTE_ORDER_MARK, '\0', '\x1a'])
    }
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) => without_lone_surrogates(trim(text)),
        Cow::Owned(text) => without_lone_surrogates(trim(&text)).into_owned().into(),
    }
}

/// `JSON.stringify` writes half an emoji as an escape that serde_json refuses.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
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
