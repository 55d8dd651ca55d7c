//! One part of a message. It knows where it stands in the original, so that an edit can be written back.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::opaque::{ENCRYPTED_BYTES_PER_TOKEN, collect_prose, whole_size};
use super::{Media, Size, Tool};
use crate::value::{Path, Text, Value};

/// What a provider wraps around each part. It is charged by part because formats group parts into messages differently.
pub const FRAME: Size = Size { tokens: 3, bytes: 160, images: 0 };
/// The JSON around each block inside a result.
const BLOCK_FRAME: Size = Size { tokens: 0, bytes: 32, images: 0 };

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PartKind {
    Text,
    /// An image or a file.
    Attachment,
    Reasoning(Signature),
    Call,
    Result,
    /// A question whether a call may run, or the answer to it. Both carry the same `tool.id`.
    Approval,
    /// A part that we know, and that holds nothing for us to read.
    Filler,
    Unknown,
}

/// Whether a provider has signed a block of reasoning, and what follows from that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signature {
    None,
    /// Claude's: the block can be left out.
    Removable,
    /// Other items depend on it, so it goes only with its whole step.
    Fixed,
}

/// How to write text of ours over a block of the original.
#[derive(Debug, Clone)]
pub enum Slot {
    /// The string at this path.
    String(Path),
    /// This field of the block at this path.
    Field(Path, &'static str),
    /// The whole value at this path, built anew.
    Swap(Path, fn(&str) -> Value),
    /// No text can stand here, but the value can be left out.
    Removable(Path),
    /// The block cannot be changed.
    Fixed,
}

/// How an earlier reader, which read less of a part, hashed it. Users have stored the ids that came of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Former {
    /// It had this hash, and so had a result that it was the only block of.
    Hash(u64),
    /// It had this hash, as an unknown part, and did not enter the hash of a result.
    Unknown(u64),
}

#[derive(Debug, Clone)]
pub struct Part {
    pub kind: PartKind,
    /// All its text, with a line break between blocks.
    pub text: Text,
    /// `text` as JS would have it, if it is JSON with a number that JS rounds. `hash` is then made from this.
    rounded_text: Option<Text>,
    pub text_slots: Vec<Slot>,
    pub media: Vec<(Media, Slot)>,
    /// The name of a document that holds its own text. An image or a file has its name in `media`.
    pub title: Text,
    pub tool: Tool,
    /// Where it stands, if the rest of the message can be sent without it.
    pub path: Option<Path>,
    /// Where the message repeats it. These are left out with it.
    pub copies: Vec<Path>,
    pub size: Size,
    /// The share of `size` that its text has.
    pub text_size: Size,
    /// Whether it is, or holds, something that we do not understand or that later steps may depend on.
    pub holds_unknown: bool,
    /// The share of `size` that we do not understand.
    pub unread_tokens: usize,
    /// The prose in those blocks of a result that we do not understand. Only recall shows it.
    pub unread_text: Text,
    /// A hash of the decoded content, or of a call's name and arguments.
    /// Recall ids are made from it, so how it is computed must never change.
    pub hash: u64,
    /// Oldest first. When a reader learns to read more of a part, it adds one with a `once_` method.
    former: Vec<Former>,
}

impl Part {
    fn new(kind: PartKind, text: Text, text_size: Size, text_slots: Vec<Slot>, media: Vec<(Media, Slot)>) -> Self {
        let hash = content_hash(&text, &media);
        // Formats differ in whether they spell out an empty text, and SDKs leave it out.
        let is_blank = text.is_empty() && matches!(kind, PartKind::Text | PartKind::Filler);
        let frame = Size { tokens: if is_blank { 0 } else { FRAME.tokens }, ..FRAME };
        let size = frame + text_size + media.iter().map(|(media, _)| media.size()).sum();
        let holds_unknown = kind == PartKind::Unknown;
        Self {
            kind,
            text,
            rounded_text: None,
            text_slots,
            media,
            title: Text::default(),
            tool: Tool::default(),
            path: None,
            copies: Vec::new(),
            size,
            text_size,
            holds_unknown,
            unread_tokens: 0,
            unread_text: Text::default(),
            hash,
            former: Vec::new(),
        }
    }

    /// `content` is a string, or a value that the model reads as JSON.
    pub fn text(content: &Value, slot: Slot) -> Self {
        let text = text_of(content);
        let size = Size::of_text(&text);
        let rounded_text = content.holds_raw().then(|| content.to_rounded_json().as_str().into());
        Self::new(PartKind::Text, text, size, vec![slot], Vec::new()).hashed_as(rounded_text)
    }

    fn hashed_as(mut self, rounded_text: Option<Text>) -> Self {
        if let Some(rounded) = &rounded_text {
            self.hash = content_hash(rounded, &self.media);
            self.tool.spelling = xxh3_64(self.text.as_bytes());
        }
        Self { rounded_text, ..self }
    }

    pub fn attachment(media: Media, slot: Slot) -> Self {
        Self::new(PartKind::Attachment, Text::default(), Size::default(), Vec::new(), vec![(media, slot)])
    }

    pub fn reasoning(text: &Value, signature: &Value, kind: Signature) -> Self {
        let kind = if signature.is_null() || signature.as_str() == Some("") { Signature::None } else { kind };
        Self::text(text, Slot::Fixed).of_kind(PartKind::Reasoning(kind)).signed(signature)
    }

    pub fn call(tool: Tool, arguments: &Value) -> Self {
        let tool = tool.with_arguments(arguments);
        let json = tool.canonical_arguments();
        let hash = xxh3_64_with_seed(json.as_bytes(), xxh3_64(tool.name.as_bytes()));
        Self { size: FRAME + tool.size(&json), hash, tool, ..Self::filler().of_kind(PartKind::Call) }
    }

    /// A tool's result, made of these blocks.
    pub fn result(tool: Tool, blocks: Vec<Part>) -> Self {
        let former = former_of_result(&blocks);
        let holds_unknown = blocks.iter().any(|block| block.holds_unknown);
        let unread_tokens = blocks.iter().map(|block| block.unread_tokens).sum();
        let unread_text = unread_text_of(&blocks);
        let rounded_text = rounded_text_of(&blocks);
        let (mut texts, mut slots, mut media) = (Vec::new(), Vec::new(), Vec::new());
        let (mut text_size, mut carried_size) = (Size::default(), Size::default());
        for block in blocks {
            if block.is_only_carried() {
                carried_size += block.size;
                continue;
            }
            if !block.text.is_empty() {
                texts.push(block.text);
            }
            text_size += block.text_size + BLOCK_FRAME;
            slots.extend(block.text_slots);
            media.extend(block.media);
        }
        let part = Self::new(PartKind::Result, Text::join(&texts, "\n"), text_size, slots, media);
        Self { tool, size: part.size + carried_size, holds_unknown, unread_tokens, unread_text, former, ..part }
            .hashed_as(rounded_text)
    }

    /// A document made of these blocks.
    pub fn document(blocks: Vec<Part>) -> Self {
        Self::result(Tool::default(), blocks).of_kind(PartKind::Attachment)
    }

    pub fn approval(id: &Value) -> Self {
        Self { tool: Tool::new(id, &Value::Null), ..Self::filler().of_kind(PartKind::Approval) }
    }

    pub fn filler() -> Self {
        Self::new(PartKind::Filler, Text::default(), Size::default(), Vec::new(), Vec::new())
    }

    /// A page that the model reads and we cannot. Base64 of text takes about six bytes for each token.
    pub fn encrypted(content: &str) -> Self {
        let size = Size { tokens: content.len() / ENCRYPTED_BYTES_PER_TOKEN, bytes: content.len(), images: 0 };
        Self::new(PartKind::Filler, Text::default(), size, Vec::new(), Vec::new())
    }

    /// A part that takes room and has nothing for us to read. It stays beside a stub, and goes with its step.
    pub fn carried(size: Size) -> Self {
        Self::filler().heavier_by(size)
    }

    /// A part that we do not understand. It weighs all that it holds, and its text is all the prose in it.
    pub fn unknown(value: &Value) -> Self {
        let mut texts = Vec::new();
        collect_prose("", value, &mut texts);
        let part = Self::new(PartKind::Unknown, Text::join(&texts, "\n"), whole_size(value), Vec::new(), Vec::new());
        Self { unread_tokens: part.size.tokens, ..part }.once_unknown(value)
    }

    /// A block that makes tools or files available to later steps. Only a limit takes it out of the request.
    pub fn provision(value: &Value) -> Self {
        Self { unread_tokens: 0, ..Self::unknown(value) }
    }

    /// Makes a result stay as a `provision` does.
    pub fn kept_if(self, is_kept: bool) -> Self {
        if !is_kept {
            return self;
        }
        Self { holds_unknown: true, text_slots: vec![Slot::Fixed], ..self }
    }

    /// Adds what is sent with the part, and is no part of its text.
    pub fn heavier_by(self, size: Size) -> Self {
        Self { size: self.size + size, ..self }
    }

    /// Adds a remark that the model reads with a document, and that goes when the document does.
    pub fn with_context(self, context: &Value) -> Self {
        let size = whole_size(context);
        Self { text_size: self.text_size + size, ..self.heavier_by(size) }
    }

    /// Keeps open the id that `value` had as an unknown part.
    pub fn once_unknown(self, value: &Value) -> Self {
        let mut texts = Vec::new();
        collect_texts(value, &mut texts);
        self.once(Former::Unknown(content_hash(&Text::join(&texts, "\n"), &[])))
    }

    /// Keeps open the id that `value` had as a text.
    pub fn once_read_as_text(self, value: &Value) -> Self {
        self.once(Former::Hash(content_hash(&text_of(value), &[])))
    }

    /// Keeps open the id that the content had when it was read as `other`.
    pub fn once_read_as(self, other: &Part) -> Self {
        self.once(Former::Hash(other.hash))
    }

    fn once(mut self, former: Former) -> Self {
        self.former.push(former);
        self
    }

    pub fn text_with_unread(&self) -> Text {
        if self.unread_text.is_empty() {
            return self.text.clone();
        }
        Text::join(&[self.text.clone(), self.unread_text.clone()], if self.text.is_empty() { "" } else { "\n" })
    }

    /// For most parts it is `hash`. It tells apart results that differ only in what we do not understand.
    pub fn hash_with_unread(&self) -> u64 {
        if self.unread_text.is_empty() { self.hash } else { xxh3_64_with_seed(self.unread_text.as_bytes(), self.hash) }
    }

    /// Every hash that the part has or has had.
    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        let former = self.former.iter().map(|&(Former::Hash(hash) | Former::Unknown(hash))| hash);
        [self.hash_with_unread(), self.hash].into_iter().chain(former)
    }

    /// Whether, as a block of a result, it adds only to the size.
    fn is_only_carried(&self) -> bool {
        self.holds_unknown || (self.kind == PartKind::Filler && self.text_size == Size::default())
    }

    /// What stays of a result when its text and its media are set aside.
    pub fn tokens_beside_stub(&self) -> usize {
        let media: Size = self.media.iter().map(|(media, _)| media.size()).sum();
        (self.size - self.text_size - media - FRAME).tokens
    }

    pub fn of_kind(self, kind: PartKind) -> Self {
        Self { kind, ..self }
    }

    /// Gives an attachment its file's name, which enters neither its size nor its id.
    pub fn named(mut self, name: &Value) -> Self {
        let name = name.as_text().cloned().unwrap_or_default();
        match self.media.first_mut() {
            Some((media, _)) => media.name = name,
            None => self.title = name,
        }
        self
    }

    /// Gives a recording the words that are spoken in it. They enter neither its size nor its id.
    pub fn with_transcript(mut self, transcript: &Value) -> Self {
        if let Some(text) = transcript.as_text().filter(|_| self.kind == PartKind::Attachment && self.text.is_empty()) {
            (self.text, self.tool.spelling) = (text.clone(), xxh3_64(text.as_bytes()));
        }
        self
    }

    /// Whether it is a recording whose words we have.
    pub fn is_speech(&self) -> bool {
        self.kind == PartKind::Attachment
            && !self.media.is_empty()
            && !self.text.is_empty()
            && self.text_size.tokens == 0
    }

    pub fn at(self, path: Path) -> Self {
        Self { path: Some(path), ..self }
    }

    /// A signature takes room in the request and none in the context.
    pub fn signed(mut self, signature: &Value) -> Self {
        self.size.bytes += signature.as_str().map_or(0, str::len);
        self
    }

    pub fn is_removable_reasoning(&self) -> bool {
        self.kind == PartKind::Reasoning(Signature::Removable)
    }

    /// Whether text of ours can stand in its place.
    pub fn is_rewritable(&self) -> bool {
        let mut slots = self.text_slots.iter().chain(self.media.iter().map(|(_, slot)| slot)).peekable();
        slots.peek().is_some() && slots.all(|slot| !matches!(slot, Slot::Fixed))
    }
}

fn text_of(content: &Value) -> Text {
    match content {
        Value::String(text) => text.clone(),
        Value::Null => Text::default(),
        _ => content.to_json().as_str().into(),
    }
}

fn unread_text_of(blocks: &[Part]) -> Text {
    let mut texts = Vec::new();
    for block in blocks.iter().filter(|block| block.unread_tokens > 0) {
        let text = block.text_with_unread();
        if !text.is_empty() {
            texts.push(text);
        }
    }
    Text::join(&texts, "\n")
}

/// The result's hash under each earlier reader, with every block as that reader saw it.
fn former_of_result(blocks: &[Part]) -> Vec<Former> {
    let read = blocks.iter().filter(|block| !block.is_only_carried());
    let readers = read.clone().map(|block| block.former.len()).max().unwrap_or(0);
    (0..readers).map(|reader| Former::Hash(hash_under(reader, read.clone()))).collect()
}

fn hash_under<'a>(reader: usize, read: impl Iterator<Item = &'a Part>) -> u64 {
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for block in read {
        match block.former.get(reader) {
            Some(&Former::Hash(hash)) => return hash,
            Some(Former::Unknown(_)) => continue,
            None => media.extend(block.media.iter().cloned()),
        }
        if !block.text.is_empty() {
            texts.push(block.text.clone());
        }
    }
    content_hash(&Text::join(&texts, "\n"), &media)
}

/// The text of a result as JS would have it, if that differs.
fn rounded_text_of(blocks: &[Part]) -> Option<Text> {
    blocks.iter().find(|block| block.rounded_text.is_some())?;
    let known = blocks.iter().filter(|block| !block.is_only_carried() && !block.text.is_empty());
    let texts: Vec<Text> = known.map(|block| block.rounded_text.as_ref().unwrap_or(&block.text).clone()).collect();
    Some(Text::join(&texts, "\n"))
}

fn content_hash(text: &Text, media: &[(Media, Slot)]) -> u64 {
    let mut hash = 0;
    for (_, unit) in text.lone_surrogates() {
        hash = xxh3_64_with_seed(&unit.to_le_bytes(), hash);
    }
    hash = xxh3_64_with_seed(text.as_bytes(), hash);
    for (media, _) in media {
        hash = xxh3_64_with_seed(media.source.as_bytes(), hash);
    }
    hash
}

/// The texts that the former id of an unknown part was made from.
fn collect_texts(value: &Value, texts: &mut Vec<Text>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Array(elements) => elements.iter().for_each(|element| collect_texts(element, texts)),
        Value::Object(_) => {
            collect_texts(value.get("text"), texts);
            collect_texts(value.get("content"), texts);
        }
        _ => {}
    }
}
